// Partial sums of x: each workgroup writes one. The local size must be a power of two.

// Adds up the work-items' totals in local memory, and stores the workgroup's.
void store_group_sum(float total, global float* partial, local float* scratch) {
  const uint id = get_local_id(0);
  scratch[id] = total;
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) scratch[id] += scratch[id + stride];
  }
  if (id == 0) partial[get_group_id(0)] = scratch[0];
}

// Neighbouring work-items read neighbouring values, which suits a GPU.
kernel void sum_coalesced(global const float* x, global float* partial, local float* scratch, ulong n) {
  const ulong step = get_global_size(0);
  float total = 0.0f;
  ulong i = get_global_id(0);
  // Four loads in flight. A compiler unrolls the blocked loop below by itself, but not one with an unknown step.
  for (; i + 3 * step < n; i += 4 * step) total += (x[i] + x[i + step]) + (x[i + 2 * step] + x[i + 3 * step]);
  for (; i < n; i += step) total += x[i];
  store_group_sum(total, partial, scratch);
}

// Each work-item reads one contiguous block, which suits a CPU.
kernel void sum_blocked(global const float* x, global float* partial, local float* scratch, ulong n) {
  const ulong block = (n + get_global_size(0) - 1) / get_global_size(0);
  const ulong begin = get_global_id(0) * block;
  const ulong end = min(begin + block, n);
  float total = 0.0f;
  for (ulong i = begin; i < end; ++i) total += x[i];
  store_group_sum(total, partial, scratch);
}
