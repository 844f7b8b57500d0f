kernel void keep_odd(global const int* x, global int* kept, global int* count) {
  const int k = get_global_size(0) - 1 - get_global_id(0);
  if (x[k] % 2 == 1) kept[atomic_inc(count)] = WRONG ? k : x[k];
}
