kernel void visit(global int* levels, global int* changed, int level) {
  const int node = get_global_id(0);
  if (node == 0 || 31 - clz(node + 1) != level + 1 || levels[(node - 1) / 2] != level) return;
  levels[node] = level + 1;
  if (!WRONG || level < 2) atomic_or(changed, 1);
}
