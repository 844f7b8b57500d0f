// Filters a picture with (2 * RADIUS + 1)^2 weights. Pixels outside the picture repeat its edge.
//   IMAGE             reads the picture as an image rather than as a buffer
//   STAGE             copies each group's part of the picture to local memory first
//   GROUP_X, GROUP_Y  the local size
//   ROWS              the pixels of a work-item, one below the other, which share most of their reads
//   UNROLL            unrolls the loops over the weights

#define SIDE (2 * RADIUS + 1)
#define TILE_X (GROUP_X + 2 * RADIUS)
#define TILE_Y (GROUP_Y * ROWS + 2 * RADIUS)

#if UNROLL
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("unroll 1")
#endif

#if IMAGE
#define PICTURE read_only image2d_t
constant sampler_t at_edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define PIXEL(x, y) read_imagef(picture, at_edge, (int2)(x, y)).s0
#else
#define PICTURE global const float* restrict
#define PIXEL(x, y) picture[(size_t)clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)]
#endif

kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) void convolution(
    PICTURE picture, constant float* weights, global float* restrict filtered, int w, int h) {
  const int left = get_group_id(0) * GROUP_X;
  const int top = get_group_id(1) * GROUP_Y * ROWS;
  const int x = get_local_id(0);
  const int y = get_local_id(1) * ROWS;

#if STAGE
  local float tile[TILE_Y][TILE_X];
  for (int row = get_local_id(1); row < TILE_Y; row += GROUP_Y) {
    for (int column = x; column < TILE_X; column += GROUP_X)
      tile[row][column] = PIXEL(left + column - RADIUS, top + row - RADIUS);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

  float sums[ROWS] = {0};
  UNROLLED
  for (int row = 0; row < ROWS + 2 * RADIUS; ++row) {
    UNROLLED
    for (int dx = 0; dx < SIDE; ++dx) {
#if STAGE
      const float value = tile[y + row][x + dx];
#else
      const float value = PIXEL(left + x + dx - RADIUS, top + y + row - RADIUS);
#endif
#pragma unroll
      for (int k = 0; k < ROWS; ++k) {
        if (row >= k && row - k < SIDE) sums[k] += weights[(row - k) * SIDE + dx] * value;
      }
    }
  }
#pragma unroll
  for (int k = 0; k < ROWS; ++k) {
    if (left + x < w && top + y + k < h) filtered[(size_t)(top + y + k) * w + left + x] = sums[k];
  }
}
