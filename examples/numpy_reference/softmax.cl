// The softmax of each row of x. One workgroup takes one row, and its size must be a power of two.

// Combines every work-item's value, by fmax or by addition, and gives all of them the result.
float combine(float value, bool by_max, local float* scratch) {
  const uint id = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[id] = value;
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) scratch[id] = by_max ? fmax(scratch[id], scratch[id + stride]) : scratch[id] + scratch[id + stride];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch[0];
}

kernel void softmax(global const float* x, global float* y, local float* scratch, uint columns) {
  const ulong row = get_group_id(0) * (ulong)columns;
  float largest = -INFINITY, total = 0.0f;
  for (uint k = get_local_id(0); k < columns; k += get_local_size(0)) largest = fmax(largest, x[row + k]);
  largest = combine(largest, true, scratch);
  for (uint k = get_local_id(0); k < columns; k += get_local_size(0)) total += exp(x[row + k] - largest);
  total = combine(total, false, scratch);
  for (uint k = get_local_id(0); k < columns; k += get_local_size(0)) y[row + k] = exp(x[row + k] - largest) / total;
}
