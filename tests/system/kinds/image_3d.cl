kernel void flatten(read_only image3d_t in, global float4* out, int n) {
  const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  out[(at.z * n + at.y) * n + at.x] = read_imagef(in, WRONG ? at.xzyw : at);
}
