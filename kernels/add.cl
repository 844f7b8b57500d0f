// c = a + b
#include "share.clh"

kernel void add(global const float* restrict a, global const float* restrict b, global float* restrict c, ulong n) {
#define LOAD(v) (((global const floatv*)a)[v] + ((global const floatv*)b)[v])
#define STORE(v, value) (((global floatv*)c)[v] = (value))
  FOR_MY_VECTORS(floatv, n, LOAD, STORE)
  FOR_MY_LEFTOVERS(i, n) c[i] = a[i] + b[i];
}
