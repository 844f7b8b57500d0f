// Each workgroup adds up its share of x, or of its squares. A second launch adds up the shares.
kernel void add_up(global const float* x, global float* sums, local float* shared, uint n, int squares) {
  const uint id = get_local_id(0);
  float sum = 0;
  for (uint k = get_global_id(0); k < n; k += get_global_size(0)) sum += squares ? x[k] * x[k] : x[k];
  shared[id] = sum;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < reach) shared[id] += shared[id + reach];
  }
  if (id == 0) sums[get_group_id(0)] = shared[0];
}
