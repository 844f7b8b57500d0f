// A filter of four weights in constant memory, through dynamic shared memory. A thread makes TILE outputs.
__constant__ float weights[16];

namespace filters {

template <int TILE, typename T>
__global__ void fir(const T* x, T* y, T gain, int n) {
  extern __shared__ T staged[];
  const int first = blockIdx.x * blockDim.x * TILE;
  for (int k = threadIdx.x; k < blockDim.x * TILE + 3; k += blockDim.x) staged[k] = first + k < n + 3 ? x[first + k] : 0;
  __syncthreads();
  for (int k = threadIdx.x; k < blockDim.x * TILE && first + k < n; k += blockDim.x) {
    T total = 0;
    for (int tap = 0; tap < 4; ++tap) total += weights[tap] * staged[k + tap];
    y[first + k] = gain * total;
  }
}

}  // namespace filters
