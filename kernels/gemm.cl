// c = a b, for n x n matrices of floats, stored by rows. Every size below is a power of two.
//
// TILE_M x TILE_N     the part of c that a workgroup computes
// TILE_K              how much of the inner dimension is in local memory at a time
// ITEM_M x ITEM_N     the part that a work-item keeps in registers
// VECTOR_A, VECTOR_B  the widths of loads from a and b
// VECTOR_C            the width of reads from local memory
// STAGES              tiles in local memory: with 2, the next is written while this one is read
// STRIP               work-items side by side before the next rows begin; it shapes what a warp reads
// BY_COLUMNS          a work-item goes through its sums a column at a time, rather than a row
#include "vectors.clh"

#define DOWN (TILE_M / ITEM_M)
#define ACROSS (TILE_N / ITEM_N)
#define ITEMS (DOWN * ACROSS)
#define PITCH_A (TILE_M + 4)  // Padded against bank conflicts, since a is transposed as it is stored.
#define LOADS_A (TILE_M * TILE_K / VECTOR_A / ITEMS)
#define LOADS_B (TILE_K * TILE_N / VECTOR_B / ITEMS)

typedef VECTOR_OF(float, VECTOR_B) vector_b;
typedef VECTOR_OF(float, VECTOR_C) vector_c;

// Where this work-item's load j lies in a tile with rows of `length` floats. The terms in j are constants.
#define ROW_OF(j, length, width) (id / ((length) / (width)) + (j)*ITEMS / ((length) / (width)))
#define COLUMN_OF(j, length, width) ((id % ((length) / (width)) + (j)*ITEMS % ((length) / (width))) * (width))

// Loads this work-item's part of the tile at (top, left) into registers. Beyond the matrix there are zeros.
#define FETCH_CHECKED(into, matrix, top, left, length, width, loads)                            \
  UNROLLED for (uint j = 0; j < loads; ++j) UNROLLED for (uint e = 0; e < width; ++e) {         \
    const uint r = top + ROW_OF(j, length, width), s = left + COLUMN_OF(j, length, width) + e;  \
    into[j][e] = r < n && s < n ? matrix[(ulong)r * n + s] : 0.0f;                              \
  }

// The same without checks, through pointers that then move on to the next tile.
#define FETCH(into, from, width, loads, step, aligned)                                    \
  UNROLLED for (uint j = 0; j < loads; ++j) {                                             \
    if (aligned) UNPACK(width, *(global const VECTOR_OF(float, width)*)from[j], into[j]); \
    else UNPACK(width, PACK(width, from[j]), into[j]);                                    \
    from[j] += step;                                                                      \
  }

// These move the fetched values to local memory. The tile of a is transposed, so that both are read along rows.
#define STASH_A(stage)                                                                                 \
  UNROLLED for (uint j = 0; j < LOADS_A; ++j) UNROLLED for (uint e = 0; e < VECTOR_A; ++e)             \
    local_a[stage][COLUMN_OF(j, TILE_K, VECTOR_A) + e][ROW_OF(j, TILE_K, VECTOR_A)] = fetched_a[j][e];
#define STASH_B(stage)                                                                                 \
  UNROLLED for (uint j = 0; j < LOADS_B; ++j)                                                          \
    *(local vector_b*)&local_b[stage][ROW_OF(j, TILE_N, VECTOR_B)][COLUMN_OF(j, TILE_N, VECTOR_B)] =   \
        PACK(VECTOR_B, fetched_b[j]);

// Reads step k's factors into one of two sets of registers. A work-item's rows and columns are interleaved with its
// neighbours' a vector at a time.
#define READ_FACTORS(k, set)                                                                           \
  UNROLLED for (uint m = 0; m < ITEM_M; m += VECTOR_C)                                                 \
    UNPACK(VECTOR_C, *(local const vector_c*)&local_a[stage][k][m * DOWN + row], factor_a[set] + m);   \
  UNROLLED for (uint p = 0; p < ITEM_N; p += VECTOR_C)                                                 \
    UNPACK(VECTOR_C, *(local const vector_c*)&local_b[stage][k][p * ACROSS + column], factor_b[set] + p);

// Goes to and fro, so that each product shares a factor with the one before it, which a GPU need not read again.
#define ADD_PRODUCT(set, m, p) sum[m][p] += factor_a[set][m] * factor_b[set][p];
#if BY_COLUMNS
#define MULTIPLY(set)                                                                   \
  UNROLLED for (uint p = 0; p < ITEM_N; ++p) UNROLLED for (uint m = 0; m < ITEM_M; ++m) \
    ADD_PRODUCT(set, p % 2 ? ITEM_M - 1 - m : m, p)
#else
#define MULTIPLY(set)                                                                   \
  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; ++p) \
    ADD_PRODUCT(set, m, m % 2 ? ITEM_N - 1 - p : p)
#endif

// Multiplies every tile but the one that is fetched last. Two pipelines hide the latencies: the next tile is fetched
// during this one's steps, and each step's factors are read during the step before it.
#define MULTIPLY_TILES(aligned)                                                 \
  _Pragma("unroll 1") for (uint to_go = whole_tiles; to_go > 0; --to_go) {      \
    const uint next = stage ^ (STAGES - 1);                                     \
    FETCH(fetched_a, from_a, VECTOR_A, LOADS_A, TILE_K, aligned)                \
    FETCH(fetched_b, from_b, VECTOR_B, LOADS_B, (ulong)TILE_K * n, aligned)     \
    UNROLLED for (uint k = 0; k < TILE_K - 1; ++k) {                            \
      READ_FACTORS(k + 1, (k + 1) % 2)                                          \
      if (STAGES == 2 && k == TILE_K - 3) STASH_A(next)                         \
      if (STAGES == 2 && k == TILE_K - 2) STASH_B(next)                         \
      MULTIPLY(k % 2)                                                           \
    }                                                                           \
    if (STAGES == 1) {                                                          \
      barrier(CLK_LOCAL_MEM_FENCE);                                             \
      STASH_A(next)                                                             \
      STASH_B(next)                                                             \
    }                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    stage = next;                                                               \
    READ_FACTORS(0, 0)                                                          \
    MULTIPLY(1)                                                                 \
  }

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void gemm(global const float* restrict a, global const float* restrict b, global float* restrict c, uint n) {
  local float local_a[STAGES][TILE_K][PITCH_A] __attribute__((aligned(16)));
  local float local_b[STAGES][TILE_K][TILE_N] __attribute__((aligned(16)));

  const uint id = get_local_id(0) % ITEMS;  // The remainder changes nothing, but tells the compiler the range.
  const uint tile_row = get_group_id(1) * TILE_M, tile_column = get_group_id(0) * TILE_N;
  // Neighbouring work-items share their column in pairs, so that local memory serves both with one read.
  const uint row = (id % 2 + id / (2 * STRIP) % (DOWN / 2) * 2) * VECTOR_C;
  const uint column = (id / 2 % STRIP + id / (STRIP * DOWN) * STRIP) * VECTOR_C;

  float fetched_a[LOADS_A][VECTOR_A], fetched_b[LOADS_B][VECTOR_B];
  float factor_a[2][ITEM_M], factor_b[2][ITEM_N];
  float sum[ITEM_M][ITEM_N];
  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; ++p) sum[m][p] = 0.0f;

  // Rows and columns beyond the matrix read its edge instead, into sums that are never stored. A vector of b may reach
  // into the next row, which exists, since the last row is not read through these pointers.
  global const float* from_a[LOADS_A];
  global const float* from_b[LOADS_B];
  UNROLLED for (uint j = 0; j < LOADS_A; ++j)
    from_a[j] = a + (ulong)min(tile_row + ROW_OF(j, TILE_K, VECTOR_A), n - 1) * n + COLUMN_OF(j, TILE_K, VECTOR_A);
  UNROLLED for (uint j = 0; j < LOADS_B; ++j)
    from_b[j] = b + (ulong)ROW_OF(j, TILE_N, VECTOR_B) * n +
                min(tile_column + COLUMN_OF(j, TILE_N, VECTOR_B), (n - 1) / VECTOR_B * VECTOR_B);

  // The inner dimension's last tile may be short. It goes first, so that the loop needs no bounds checks.
  const uint whole_tiles = (n - 1) / TILE_K;
  uint stage = 0;
  FETCH_CHECKED(fetched_a, a, tile_row, whole_tiles * TILE_K, TILE_K, VECTOR_A, LOADS_A)
  FETCH_CHECKED(fetched_b, b, whole_tiles * TILE_K, tile_column, TILE_N, VECTOR_B, LOADS_B)
  STASH_A(stage)
  STASH_B(stage)
  barrier(CLK_LOCAL_MEM_FENCE);
  READ_FACTORS(0, 0)

  if (n % VECTOR_A == 0 && n % VECTOR_B == 0) {
    MULTIPLY_TILES(true)
  } else {
    MULTIPLY_TILES(false)
  }
  _Pragma("unroll 1") for (uint k = 0; k < TILE_K; k += 2) {
    READ_FACTORS(k, 0)
    READ_FACTORS(k + 1, 1)
    MULTIPLY(0)
    MULTIPLY(1)
  }

  // Vector stores would tie the sums to neighbouring registers, which slows the loop by more than they save.
  UNROLLED for (uint m = 0; m < ITEM_M; ++m) UNROLLED for (uint p = 0; p < ITEM_N; p += VECTOR_C) {
    const uint r = tile_row + m / VECTOR_C * VECTOR_C * DOWN + row + m % VECTOR_C;
    const uint s = tile_column + p * ACROSS + column;
    global float* out = c + (ulong)r * n + s;
    if (r < n) UNROLLED for (uint e = 0; e < VECTOR_C; ++e) if (s + e < n) out[e] = sum[m][p + e];
  }
}
