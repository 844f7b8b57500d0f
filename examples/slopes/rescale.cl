// Scales y in place to the length `length`, given the sum of its squares.
kernel void rescale(global float* y, global const float* total, float length, uint n) {
  const uint k = get_global_id(0);
  if (k < n) y[k] *= length * rsqrt(total[0]);
}
