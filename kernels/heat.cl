// Heat spreading over a square plate whose edge keeps its temperature.
//   DEPTH             the time steps of one launch. A group loads DEPTH more cells on each side than it stores.
//   TILE_X, TILE_Y    the cells that a group loads
//   GROUP_Y           the local size is TILE_X by GROUP_Y. A work-item keeps a run of cells of one column in registers.

#define ROWS (TILE_Y / GROUP_Y)
#define NEXT(centre, west, east, north, south) (0.2f * ((centre) + ((west) + (east)) + ((north) + (south))))

// Makes `depth` time steps, which is at most DEPTH.
kernel __attribute__((reqd_work_group_size(TILE_X, GROUP_Y, 1))) void heat(
    global const float* restrict before, global float* restrict after, int n, int depth) {
  // Time steps use the two tiles in turn, so each needs only one barrier.
  local float tiles[2][TILE_Y][TILE_X];
  const int column = get_local_id(0);
  const int first_row = get_local_id(1) * ROWS;
  const int x = get_group_id(0) * (TILE_X - 2 * DEPTH) - DEPTH + column;
  const int first_y = get_group_id(1) * (TILE_Y - 2 * DEPTH) - DEPTH + first_row;

  float cells[ROWS];
#pragma unroll
  for (int k = 0; k < ROWS; ++k) cells[k] = before[(size_t)clamp(first_y + k, 0, n - 1) * n + clamp(x, 0, n - 1)];

  // With each step one more ring of cells at the tile's border goes stale. Those are not stored.
  const int west = max(column - 1, 0);
  const int east = min(column + 1, TILE_X - 1);
  for (int step = 0; step < depth; ++step) {
    const int turn = step & 1;
#pragma unroll
    for (int k = 0; k < ROWS; ++k) tiles[turn][first_row + k][column] = cells[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    float north = tiles[turn][max(first_row - 1, 0)][column];
    const float below = tiles[turn][min(first_row + ROWS, TILE_Y - 1)][column];
#pragma unroll
    for (int k = 0; k < ROWS; ++k) {
      const float centre = cells[k];
      const float south = k + 1 < ROWS ? cells[min(k + 1, ROWS - 1)] : below;
      const float next = NEXT(centre, tiles[turn][first_row + k][west], tiles[turn][first_row + k][east], north, south);
      cells[k] = x > 0 && x < n - 1 && first_y + k > 0 && first_y + k < n - 1 ? next : centre;
      north = centre;
    }
  }

  const bool is_own_column = column >= DEPTH && column < TILE_X - DEPTH && x < n;
#pragma unroll
  for (int k = 0; k < ROWS; ++k) {
    if (is_own_column && first_row + k >= DEPTH && first_row + k < TILE_Y - DEPTH && first_y + k < n)
      after[(size_t)(first_y + k) * n + x] = cells[k];
  }
}

// The reference: one time step, with one work-item for each cell.
kernel void plain_heat(global const float* before, global float* after, int n) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const size_t at = (size_t)y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    after[at] = before[at];
  } else {
    after[at] = (before[at] + before[at - 1] + before[at + 1] + before[at - n] + before[at + n]) / 5;
  }
}
