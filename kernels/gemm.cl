// c = a b, for n x n matrices of floats, stored by rows. Every size below is a power of two.
//
// TILE_M x TILE_N     the part of c that a workgroup computes
// TILE_K              how much of the inner dimension is in local memory at a time
// ITEM_M x ITEM_N     the part that a work-item keeps in registers
// VECTOR_A, VECTOR_B  the widths of loads from a and b
// VECTOR_C            the width of reads from local memory, and of stores to c
// STAGES              tiles in local memory: with 2, the next is written while this one is read
// PADDING             floats added to each local row of a, against bank conflicts when it is transposed
// STRIP               work-items side by side before the next rows begin; it shapes what a warp reads
#include "vectors.clh"

#define DOWN (TILE_M / ITEM_M)
#define ACROSS (TILE_N / ITEM_N)
#define ITEMS (DOWN * ACROSS)
#define PITCH_A (TILE_M + PADDING)
#define LOADS_A (TILE_M * TILE_K / VECTOR_A / ITEMS)
#define LOADS_B (TILE_K * TILE_N / VECTOR_B / ITEMS)

typedef VECTOR_OF(float, VECTOR_A) vector_a;
typedef VECTOR_OF(float, VECTOR_B) vector_b;
typedef VECTOR_OF(float, VECTOR_C) vector_c;

// Where this work-item's load j lies in a tile with rows of `length` floats. The terms in j are constants.
#define ROW_OF(j, length, width) (id / ((length) / (width)) + (j)*ITEMS / ((length) / (width)))
#define COLUMN_OF(j, length, width) ((id % ((length) / (width)) + (j)*ITEMS % ((length) / (width))) * (width))

// Loads this work-item's part of the tile at (top, left) into registers. Beyond the matrix there are zeros.
#define FETCH(into, matrix, top, left, length, width, loads, whole)                                          \
  if (whole) {                                                                                               \
    global const float* mine = matrix + (ulong)(top + ROW_OF(0, length, width)) * n + (left + COLUMN_OF(0, length, width)); \
    UNROLLED for (uint j = 0; j < loads; ++j) {                                                              \
      const uint offset = j * ITEMS / (length / width) * n + j * ITEMS % (length / width) * width;           \
      UNPACK(width, *(global const VECTOR_OF(float, width)*)(mine + offset), into[j]);                       \
    }                                                                                                        \
  } else {                                                                                                   \
    UNROLLED for (uint j = 0; j < loads; ++j) UNROLLED for (uint e = 0; e < width; ++e) {                    \
      const uint r = top + ROW_OF(j, length, width), s = left + COLUMN_OF(j, length, width) + e;             \
      into[j][e] = r < n && s < n ? matrix[(ulong)r * n + s] : 0.0f;                                         \
    }                                                                                                        \
  }

#define FETCH_TILES(depth)                                                                  \
  {                                                                                         \
    const bool whole = inside && depth + TILE_K <= n;                                       \
    FETCH(fetched_a, a, tile_row, depth, TILE_K, VECTOR_A, LOADS_A, whole)                  \
    FETCH(fetched_b, b, depth, tile_column, TILE_N, VECTOR_B, LOADS_B, whole)               \
  }

// Moves the fetched values to local memory. The tile of a is transposed, so that both are read along rows.
#define STASH_TILES                                                                                            \
  UNROLLED for (uint j = 0; j < LOADS_A; ++j) UNROLLED for (uint e = 0; e < VECTOR_A; ++e)                     \
    local_a[stage][COLUMN_OF(j, TILE_K, VECTOR_A) + e][ROW_OF(j, TILE_K, VECTOR_A)] = fetched_a[j][e];         \
  UNROLLED for (uint j = 0; j < LOADS_B; ++j)                                                                  \
    *(local vector_b*)&local_b[stage][ROW_OF(j, TILE_N, VECTOR_B)][COLUMN_OF(j, TILE_N, VECTOR_B)] =           \
        PACK(VECTOR_B, fetched_b[j]);

// Reads step k's factors. A work-item's rows and columns are interleaved with its neighbours' a vector at a time.
#define READ_FACTORS(k)                                                                                    \
  UNROLLED for (uint m = 0; m < ITEM_M; m += VECTOR_C)                                                     \
    UNPACK(VECTOR_C, *(local const vector_c*)&local_a[stage][k][m * DOWN + row], factor_a[(k) % 2] + m);   \
  UNROLLED for (uint p = 0; p < ITEM_N; p += VECTOR_C)                                                     \
    UNPACK(VECTOR_C, *(local const vector_c*)&local_b[stage][k][p * ACROSS + column], factor_b[(k) % 2] + p);

#define MULTIPLY(k)                                                                     \
  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; ++p) \
    sum[m][p] += factor_a[(k) % 2][m] * factor_b[(k) % 2][p];

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void gemm(global const float* restrict a, global const float* restrict b, global float* restrict c, uint n) {
  local float local_a[STAGES][TILE_K][PITCH_A] __attribute__((aligned(16)));
  local float local_b[STAGES][TILE_K][TILE_N] __attribute__((aligned(16)));

  const uint id = get_local_id(0) % ITEMS;  // The remainder changes nothing, but tells the compiler the range.
  const uint tile_row = get_group_id(1) * TILE_M, tile_column = get_group_id(0) * TILE_N;
  const bool inside = n % 4 == 0 && tile_row + TILE_M <= n && tile_column + TILE_N <= n;
  // Neighbouring work-items share their column in pairs, so that local memory serves both with one read.
  const uint row = (id % 2 + id / (2 * STRIP) % (DOWN / 2) * 2) * VECTOR_C;
  const uint column = (id / 2 % STRIP + id / (STRIP * DOWN) * STRIP) * VECTOR_C;

  float fetched_a[LOADS_A][VECTOR_A], fetched_b[LOADS_B][VECTOR_B];
  float factor_a[2][ITEM_M], factor_b[2][ITEM_N];
  float sum[ITEM_M][ITEM_N];
  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; ++p) sum[m][p] = 0.0f;

  uint stage = 0;
  FETCH_TILES(0)
  STASH_TILES
  barrier(CLK_LOCAL_MEM_FENCE);
  READ_FACTORS(0)

  // Two pipelines hide the latencies: the next tile is fetched during this one's steps, and each step's factors are
  // read during the step before it.
  for (uint next = TILE_K; next < n + TILE_K; next += TILE_K) {
    if (next < n) FETCH_TILES(next)
    UNROLLED for (uint k = 0; k < TILE_K - 1; ++k) {
      READ_FACTORS(k + 1)
      MULTIPLY(k)
    }
#if STAGES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    stage ^= 1;
#endif
    STASH_TILES
    barrier(CLK_LOCAL_MEM_FENCE);
    READ_FACTORS(0)
    MULTIPLY(TILE_K - 1)
  }

  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; p += VECTOR_C) {
    const uint r = tile_row + m / VECTOR_C * VECTOR_C * DOWN + row + m % VECTOR_C;
    const uint s = tile_column + p * ACROSS + column;
    global float* out = c + (ulong)r * n + s;
    if (inside) {
      *(global vector_c*)out = PACK(VECTOR_C, sum[m] + p);
    } else if (r < n) {
      UNROLLED for (uint e = 0; e < VECTOR_C; ++e) if (s + e < n) out[e] = sum[m][p + e];
    }
  }
}
