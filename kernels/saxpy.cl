// y += alpha * x, in place
#include "share.clh"

kernel void saxpy(float alpha, global const float* restrict x, global float* restrict y, ulong n) {
#define LOAD(v) (alpha * ((global const floatv*)x)[v] + ((global floatv*)y)[v])
#define STORE(v, value) (((global floatv*)y)[v] = (value))
  FOR_MY_VECTORS(floatv, n, LOAD, STORE)
  FOR_MY_LEFTOVERS(i, n) y[i] += alpha * x[i];
}
