// y = x, bit for bit
#include "share.clh"

kernel void copy(global const uint* restrict x, global uint* restrict y, ulong n) {
#define LOAD(v) (((global const uintv*)x)[v])
#define STORE(v, value) (((global uintv*)y)[v] = (value))
  FOR_MY_VECTORS(uintv, n, LOAD, STORE)
  FOR_MY_LEFTOVERS(i, n) y[i] = x[i];
}
