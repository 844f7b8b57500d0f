// Transposes a matrix of `height` rows of `width` floats. Each work-item moves ROWS values of one column.
kernel void transpose(global const float* src, global float* out, uint width, uint height) {
  const uint x = get_global_id(0), top = get_global_id(1) * ROWS;
  if (x >= width) return;
  for (uint y = top; y < min(top + ROWS, height); ++y) out[x * height + y] = src[y * width + x];
}
