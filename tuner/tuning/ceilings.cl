// The kernels that measure a device's ceilings, for both languages. A work-item takes RUN vectors in a row. REALS is as
// wide as the device's arithmetic.

#ifdef __CUDACC__
#define KERNEL __global__
#define GLOBAL
#define ID ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#else
#define KERNEL kernel
#define GLOBAL global
#define ID get_global_id(0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif

KERNEL void nothing(GLOBAL uint4* x) {}

KERNEL void copy_all(GLOBAL const uint4* x, GLOBAL uint4* y) {
  for (int k = 0; k < RUN; ++k) y[ID * RUN + k] = x[ID * RUN + k];
}

// No word is 1, but the compiler cannot know that.
KERNEL void read_all(GLOBAL uint4* x) {
  uint4 bits = x[ID * RUN];
  for (int k = 1; k < RUN; ++k) {
    const uint4 next = x[ID * RUN + k];
    bits.x |= next.x, bits.y |= next.y, bits.z |= next.z, bits.w |= next.w;
  }
  if ((bits.x | bits.y | bits.z | bits.w) == 1) x[0] = bits;
}

// A round is 96 multiply-adds, in enough chains that none waits for the one before it.
#define EACH_CHAIN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define START(k) REALS chain##k = (REALS)((REAL)(ID + k));
#define STEP(k) chain##k = chain##k * factor + factor;
#define TWO_STEPS EACH_CHAIN(STEP) EACH_CHAIN(STEP)
#define ADD(k) +chain##k

KERNEL void multiply_add(GLOBAL uint4* x, REAL factor, int rounds) {
  EACH_CHAIN(START)
  for (int round = 0; round < rounds; ++round) {
    TWO_STEPS TWO_STEPS TWO_STEPS TWO_STEPS
  }
  ((GLOBAL REALS*)x)[ID] = EACH_CHAIN(ADD);
}
