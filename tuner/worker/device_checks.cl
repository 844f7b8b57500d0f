// cltune's own kernels, for both languages. The comparison takes as long to build as the rest and is not always needed,
// so it is built separately, with -D COMPARING.

#ifdef __CUDACC__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned short half;
#define KERNEL __global__
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_ARGUMENT
#define LOCAL_WORDS extern __shared__ volatile uint words[];
#define HAS_DOUBLE
#define get_local_id(axis) threadIdx.x
#define get_local_size(axis) blockDim.x
#define get_global_id(axis) ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define get_global_size(axis) ((size_t)gridDim.x * blockDim.x)
#define barrier(fence) __syncthreads()
#define atomic_inc(word) atomicAdd((uint*)(word), 1)
#define atomic_add(word, value) atomicAdd((uint*)(word), value)
#define atomic_or(word, value) atomicOr((uint*)(word), value)
#define atomic_max(word, value) atomicMax((uint*)(word), value)
#define as_uint __float_as_uint
#define as_float __uint_as_float
float vload_half(size_t index, const half* halves) {
  float number;
  asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(halves[index]));
  return number;
}
#else
#define KERNEL kernel
#define GLOBAL global
#define LOCAL local
#define LOCAL_ARGUMENT volatile local uint* words,
#define LOCAL_WORDS
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
#endif

// An embedded device may have no 64-bit integers, so sizes are size_t, which is as wide as the device's addresses. No
// argument can have that type, so a size arrives as its low and its high 32 bits.
size_t whole_size(uint2 halves) { return (size_t)halves.y << 16 << 16 | halves.x; }

// A grid-stride loop, which works for any launch size. Unrolling would only lengthen the build.
#define EACH(index, count) \
  _Pragma("unroll 1") for (size_t index = get_global_id(0); index < (count); index += get_global_size(0))

#ifndef COMPARING

// Reads a buffer larger than every cache, which pushes all else out and leaves no dirty line for the next kernel to
// write back. The buffer holds zeros, but the compiler cannot know that.
KERNEL void sweep(GLOBAL const uint4* zeros, uint stride, GLOBAL uint* never) {
  const uint4 value = zeros[get_global_id(0) * stride];
  if ((value.x | value.y | value.z | value.w) != 0) *never = 1;
}

// Overwrites local memory with pairs of words that spoil a result in any type: a NaN, and a very large number of each
// sign, since min and max ignore a NaN. A group waits briefly until `awaited` groups have started. Once one group has
// waited in vain, no other waits.
KERNEL void poison_local(LOCAL_ARGUMENT uint count, uint salt, uint awaited,
                         volatile GLOBAL uint* started) {
  LOCAL_WORDS
  if (get_local_id(0) == 0 && awaited > 1) {
    atomic_inc(started);
    for (uint tries = 0; tries < 1 << 20 && atomic_or(started, 0u) < awaited; ++tries) continue;
    atomic_max(started, awaited);
  }
  for (uint k = get_local_id(0); k < count; k += get_local_size(0)) {
    const uint kind = (k / 2 + salt) % 3;
    words[k] = kind == 0 ? 0x7ffd7ffdu : kind == 1 ? 0x7b7b7b7bu : 0xfbfbfbfbu;
  }
}

#ifdef __CUDACC__
KERNEL void wait_for_host(const volatile uint* released, uint number, uint* unused) {
  for (const long long start = clock64(); (int)(*released - number) < 0 && clock64() - start < 10000000;) continue;
}
#endif

// One-to-one in `word`, so that changing any single word changes the sum.
uint scramble(uint word, size_t place) {
  word ^= (uint)place * 0x9e3779b1u;
  word = (word ^ (word >> 16)) * 0x7feb352du;
  word = (word ^ (word >> 15)) * 0x846ca68bu;
  return word ^ (word >> 16);
}

KERNEL void checksum(GLOBAL const uint4* data, uint2 size, GLOBAL uint* result) {
  const size_t bytes = whole_size(size);
  LOCAL uint total;
  if (get_local_id(0) == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  EACH(k, bytes / 16) {
    const uint4 words = data[k];
    sum += scramble(words.x, 4 * k) + scramble(words.y, 4 * k + 1) + scramble(words.z, 4 * k + 2) +
           scramble(words.w, 4 * k + 3);
  }
  EACH(k, bytes % 16) sum += scramble(((GLOBAL const uchar*)data)[bytes - 1 - k], ~k);
  atomic_add(&total, sum);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(result, total);
}

#else

float float_at(GLOBAL const uchar* data, size_t index, uint kind) {
  return kind == 4 ? ((GLOBAL const float*)data)[index] : as_float((uint)((GLOBAL const ushort*)data)[index] << 16);
}

// Sets all bits of `result` if any scalar might fail the host's comparison, and otherwise gives it the bits of the
// largest difference, as a float. Only finite numbers well inside the tolerance pass here; the host decides the rest.
// `kind` is 0 for bytes that must be equal, 3 for bfloat16, else the size of a float type.
KERNEL void compare(GLOBAL const uchar* actual, GLOBAL const uchar* expected, uint2 size, uint kind, float rtol,
                    float atol, volatile GLOBAL uint* result) {
  const size_t bytes = whole_size(size);
  int sure = 1;
  float largest = 0;
  if (kind == 0) {
    EACH(k, bytes / 16) {
      const uint4 a = ((GLOBAL const uint4*)actual)[k], b = ((GLOBAL const uint4*)expected)[k];
      sure &= ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w)) == 0;
    }
    EACH(k, bytes % 16) sure &= actual[bytes - 1 - k] == expected[bytes - 1 - k];
  } else if (kind == 2) {
    EACH(k, bytes / 2) {
      const float a = vload_half(k, (GLOBAL const half*)actual), b = vload_half(k, (GLOBAL const half*)expected);
      largest = fmax(largest, fabs(a - b));
      // An embedded device may load a subnormal half as zero, and need not know infinities or NaNs.
      const uint x = ((GLOBAL const ushort*)actual)[k], y = ((GLOBAL const ushort*)expected)[k];
      const uint least = min(x & 0x7c00, y & 0x7c00), most = max(x & 0x7c00, y & 0x7c00);
      sure &= (most != 0x7c00) & ((x == y) | ((least != 0) & (fabs(a - b) <= atol + rtol * fabs(b))));
    }
  } else if (kind <= 4) {
    EACH(k, kind == 4 ? bytes / 4 : bytes / 2) {
      const float a = float_at(actual, k, kind), b = float_at(expected, k, kind);
      largest = fmax(largest, fabs(a - b));
      // A device may flush tiny differences to zero, so those count only if the bits agree, or both numbers are zero.
      const int same = (as_uint(a) == as_uint(b)) | ((as_uint(a) | as_uint(b)) << 1 == 0);
      const int finite = max(as_uint(a) << 1, as_uint(b) << 1) < 0xff000000u;
      sure &= finite & isfinite(a - b) & (same | (fmax(fabs(a - b), 1e-30f) <= atol + rtol * fabs(b)));
    }
  } else {
#ifdef HAS_DOUBLE
    EACH(k, bytes / 8) {
      const double a = ((GLOBAL const double*)actual)[k], b = ((GLOBAL const double*)expected)[k];
      largest = fmax(largest, (float)fabs(a - b));
      sure &= isfinite(a - b) & (fabs(a - b) <= atol + rtol * fabs(b));
    }
#else
    sure = 0;
#endif
  }
  const uint verdict = sure && isfinite(largest) ? as_uint(largest) : ~0u;
  if (verdict > *result) atomic_max(result, verdict);
}

#endif
