// kernels/sum.cl with the pattern and the local size as macros, since Kernel Tuner has one kernel name and no __local
// arguments.
kernel void partial_sums(global const float* x, global float* partial, ulong n) {
  local float scratch[block_size_x];
  float total = 0.0f;
#if BLOCKED
  const ulong block = (n + get_global_size(0) - 1) / get_global_size(0);
  const ulong begin = get_global_id(0) * block;
  const ulong end = min(begin + block, n);
  for (ulong i = begin; i < end; ++i) total += x[i];
#else
  const ulong step = get_global_size(0);
  ulong i = get_global_id(0);
  for (; i + 3 * step < n; i += 4 * step) total += (x[i] + x[i + step]) + (x[i + 2 * step] + x[i + 3 * step]);
  for (; i < n; i += step) total += x[i];
#endif
  const uint id = get_local_id(0);
  scratch[id] = total;
  for (uint stride = block_size_x / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) scratch[id] += scratch[id + stride];
  }
  if (id == 0) partial[get_group_id(0)] = scratch[0];
}
