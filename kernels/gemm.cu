// c = a b for n x n matrices in row order.
//
//   TILE_M, TILE_N  The rows and the columns of c that a block computes.
//   TILE_K          How much of the common dimension it holds in shared memory at a time.
//   ITEM_M, ITEM_N  The rows and the columns that a thread computes, in squares of 4 x 4 that lie evenly over the tile.
//   RESIDENT        The blocks that a multiprocessor should hold at once, which limits the registers.
//
// While a block multiplies one pair of tiles, its threads hold the next pair in registers.

constexpr int ACROSS = TILE_N / ITEM_N;
constexpr int DOWN = TILE_M / ITEM_M;
constexpr int THREADS = ACROSS * DOWN;
constexpr int LOADS_A = TILE_M * TILE_K / 4 / THREADS;
constexpr int LOADS_B = TILE_N * TILE_K / 4 / THREADS;

// Four neighbours in a row, with zeros beyond the matrix.
template <bool INSIDE>
__device__ __forceinline__ float4 load_four(const float* matrix, unsigned row, unsigned column, unsigned n) {
  const float* first = matrix + (size_t)row * n + column;
  if (INSIDE) return *reinterpret_cast<const float4*>(first);
  const auto at = [&](unsigned k) { return row < n && column + k < n ? first[k] : 0.0f; };
  return make_float4(at(0), at(1), at(2), at(3));
}

struct __align__(16) Tiles {
  float a[TILE_K][TILE_M + 4];  // Transposed, and padded so that its columns start in different banks.
  float b[TILE_K][TILE_N];
};

// With INSIDE, every tile lies within the matrices, and every row starts at a multiple of 16 bytes.
template <bool INSIDE>
__device__ __forceinline__ void multiply(const float* a, const float* b, float* c, unsigned n, Tiles* tiles) {
  const unsigned top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  const unsigned across = threadIdx.x % ACROSS, down = threadIdx.x / ACROSS;
  float4 next_a[LOADS_A], next_b[LOADS_B];

  const auto fetch = [&](unsigned depth) {
#pragma unroll
    for (int k = 0; k < LOADS_A; ++k) {
      const unsigned at = 4 * (threadIdx.x + k * THREADS);
      next_a[k] = load_four<INSIDE>(a, top + at / TILE_K, depth + at % TILE_K, n);
    }
#pragma unroll
    for (int k = 0; k < LOADS_B; ++k) {
      const unsigned at = 4 * (threadIdx.x + k * THREADS);
      next_b[k] = load_four<INSIDE>(b, depth + at / TILE_N, left + at % TILE_N, n);
    }
  };
  const auto stage = [&](Tiles& into) {
#pragma unroll
    for (int k = 0; k < LOADS_A; ++k) {
      const unsigned at = 4 * (threadIdx.x + k * THREADS);
      into.a[at % TILE_K][at / TILE_K] = next_a[k].x;
      into.a[at % TILE_K + 1][at / TILE_K] = next_a[k].y;
      into.a[at % TILE_K + 2][at / TILE_K] = next_a[k].z;
      into.a[at % TILE_K + 3][at / TILE_K] = next_a[k].w;
    }
#pragma unroll
    for (int k = 0; k < LOADS_B; ++k) reinterpret_cast<float4*>(into.b)[threadIdx.x + k * THREADS] = next_b[k];
  };

  float totals[ITEM_M][ITEM_N] = {};
  fetch(0);
  for (unsigned depth = 0, turn = 0; depth < n; depth += TILE_K, turn ^= 1) {
    stage(tiles[turn]);
    __syncthreads();
    if (depth + TILE_K < n) fetch(depth + TILE_K);
#pragma unroll
    for (int k = 0; k < TILE_K; ++k) {
      __align__(16) float of_a[ITEM_M], of_b[ITEM_N];
#pragma unroll
      for (int i = 0; i < ITEM_M / 4; ++i)
        reinterpret_cast<float4*>(of_a)[i] = reinterpret_cast<const float4*>(tiles[turn].a[k])[i * DOWN + down];
#pragma unroll
      for (int j = 0; j < ITEM_N / 4; ++j)
        reinterpret_cast<float4*>(of_b)[j] = reinterpret_cast<const float4*>(tiles[turn].b[k])[j * ACROSS + across];
#pragma unroll
      for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
        for (int j = 0; j < ITEM_N; ++j) totals[i][j] += of_a[i] * of_b[j];
      }
    }
  }

#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    const unsigned row = top + 4 * (i / 4 * DOWN + down) + i % 4;
#pragma unroll
    for (int j = 0; j < ITEM_N; j += 4) {
      const unsigned column = left + j * ACROSS + 4 * across;
      float* first = c + (size_t)row * n + column;
      const float* four = &totals[i][j];
      if (INSIDE) *reinterpret_cast<float4*>(first) = make_float4(four[0], four[1], four[2], four[3]);
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (!INSIDE && row < n && column + k < n) first[k] = four[k];
      }
    }
  }
}

__global__ void __launch_bounds__(THREADS, RESIDENT)
    gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, unsigned n) {
  __shared__ Tiles tiles[2];
  const bool inside = n % TILE_K == 0 && (blockIdx.y + 1) * TILE_M <= n && (blockIdx.x + 1) * TILE_N <= n;
  inside ? multiply<true>(a, b, c, n, tiles) : multiply<false>(a, b, c, n, tiles);
}
