kernel void reverse(read_only image1d_t in, write_only image1d_t out, int n) {
  const int x = get_global_id(0);
  if (x < n - WRONG) write_imageui(out, x, read_imageui(in, n - 1 - x));
}
