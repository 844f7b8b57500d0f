// Sums x, one value for each workgroup. A second launch of one workgroup, over those values, completes the sum.
// The local size must be a power of two.
#include "share.clh"

kernel void reduce(global const float* restrict x, global float* restrict sums, local float* scratch, ulong n) {
  floatv lanes = 0.0f;
#define LOAD(v) (((global const floatv*)x)[v])
#define ADD(v, value) (lanes += (value))
  FOR_MY_VECTORS(floatv, n, LOAD, ADD)

  float parts[VECTOR];
  UNPACK(VECTOR, lanes, parts);
  float total = 0.0f;
  UNROLLED for (uint k = 0; k < VECTOR; ++k) total += parts[k];
  FOR_MY_LEFTOVERS(i, n) total += x[i];

  const uint id = get_local_id(0);
  scratch[id] = total;
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) scratch[id] += scratch[id + stride];
  }
  if (id == 0) sums[get_group_id(0)] = scratch[0];
}
