// y[i] = 0.25 x[i - 1] + 0.5 x[i] + 0.25 x[i + 1], with the edges clamped
#include "share.clh"

// One vector load, and a scalar on either side, which the cache already holds for a neighbour.
floatv smooth_vector(global const float* restrict x, ulong v, ulong n) {
  const ulong i = v * VECTOR;
  const floatv middle = ((global const floatv*)x)[v];
  float window[VECTOR + 2];
  window[0] = x[i > 0 ? i - 1 : 0];
  UNPACK(VECTOR, middle, window + 1);
  window[VECTOR + 1] = x[min(i + VECTOR, n - 1)];
  return 0.25f * PACK(VECTOR, window) + 0.5f * middle + 0.25f * PACK(VECTOR, window + 2);
}

void smooth_row(global const float* restrict x, global float* restrict y, ulong n) {
#define LOAD(v) smooth_vector(x, v, n)
#define STORE(v, value) (((global floatv*)y)[v] = (value))
  FOR_MY_VECTORS(floatv, n, LOAD, STORE)
  FOR_MY_LEFTOVERS(i, n) y[i] = 0.25f * x[i > 0 ? i - 1 : 0] + 0.5f * x[i] + 0.25f * x[min(i + 1, n - 1)];
}

kernel void smooth(global const float* restrict x, global float* restrict y, ulong n) { smooth_row(x, y, n); }

// Smooths rows of n values apart from each other. The second dimension counts them. VECTOR must divide n.
kernel void smooth_rows(global const float* restrict x, global float* restrict y, ulong n) {
  smooth_row(x + get_global_id(1) * n, y + get_global_id(1) * n, n);
}
