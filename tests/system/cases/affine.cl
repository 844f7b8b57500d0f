// y = 2x + 1, in right and wrong ways. They share one program, so that the tests share one build.
// `tag` changes nothing: it only tells configurations apart.
#define VARIANT(name) kernel void name(global float* x, global float* y, uint n, int tag)
#define I get_global_id(0)

VARIANT(right) {
  if (I < n) y[I] = 2 * x[I] + 1;
}

// As right as the one above, but the driver stub singles it out by name.
VARIANT(marked) {
  if (I < n) y[I] = 2 * x[I] + 1;
}

VARIANT(wrong) {
  if (I < n) y[I] = 2 * x[I] + (I % 10 == 5 ? 2 : 1);
}

VARIANT(idle) {}

VARIANT(unbounded) { y[I] = I < n ? 2 * x[I] + 1 : 0; }

VARIANT(underrun) {
  if (I < n) y[I] = 2 * x[I] + 1;
  if (I == 0) y[-2] = 0;
}

VARIANT(whole_groups) {
  if (I < n / 64 * 64) y[I] = 2 * x[I] + 1;
}

VARIANT(endless) {
  while (I == 0 && *(volatile global float*)x >= 0) y[0] = 0;
}
