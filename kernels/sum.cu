// Partial sums of x: each block of THREADS writes one. Every thread keeps LOADS loads of four floats in flight.

__device__ float warp_sum(float total) {
  for (int distance = 16; distance > 0; distance /= 2) total += __shfl_down_sync(0xffffffff, total, distance);
  return total;
}

template <int THREADS, int LOADS>
__global__ void __launch_bounds__(THREADS) sum(const float* __restrict__ x, float* __restrict__ partial, size_t n) {
  const float4* fours = reinterpret_cast<const float4*>(x);
  const size_t count = n / 4;
  const size_t step = (size_t)gridDim.x * THREADS;
  const size_t first = (size_t)blockIdx.x * THREADS + threadIdx.x;
  float total = 4 * count + first < n ? x[4 * count + first] : 0.0f;
  for (size_t i = first; i < count; i += LOADS * step) {
    float4 loaded[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) loaded[k] = i + k * step < count ? fours[i + k * step] : make_float4(0, 0, 0, 0);
#pragma unroll
    for (int k = 0; k < LOADS; ++k) total += (loaded[k].x + loaded[k].y) + (loaded[k].z + loaded[k].w);
  }

  __shared__ float of_warps[THREADS / 32];
  total = warp_sum(total);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  total = warp_sum(threadIdx.x < THREADS / 32 ? of_warps[threadIdx.x] : 0.0f);
  if (threadIdx.x == 0) partial[blockIdx.x] = total;
}
