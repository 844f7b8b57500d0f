// The difference of each sample from the one before it. Each work-item takes WORK samples.
kernel void slope(global const float* x, global float* y, uint n) {
  for (uint k = get_global_id(0) * WORK, end = min(k + WORK, n); k < end; ++k) y[k] = k > 0 ? x[k] - x[k - 1] : 0;
}
