// Counts the values of x in 16 bins, first in local memory. No shipped kernel has an atomic to make plain.
kernel void histogram(global const uint* x, global uint* bins, uint n) {
  local uint counts[16];
  const uint id = get_local_id(0);
  if (id < 16) counts[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&counts[x[i] % 16], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 16) atomic_add(&bins[id], counts[id]);
}
