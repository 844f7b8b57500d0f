// The product of a sparse matrix and a vector, in two formats.
//   CSR  holds the rows' entries one row after the other. Row r has those from starts[r] up to starts[r + 1].
//   ELL  pads every row to `width` entries, and holds all the first entries, then all the second, and so on.
//   LANES  the work-items that share a row of CSR, a power of two

kernel void csr_product(global const uint* starts, global const uint* columns, global const float* values,
                        global const float* x, global float* y, local float* sums, uint n) {
  const size_t row = get_global_id(0) / LANES;
  const uint id = get_local_id(0);
  float sum = 0;
  if (row < n) {
    for (uint k = starts[row] + id % LANES; k < starts[row + 1]; k += LANES) sum += values[k] * x[columns[k]];
  }
  for (uint reach = LANES / 2; reach > 0; reach /= 2) {
    if (id % LANES < 2 * reach) sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id % LANES < reach) sum += sums[id + reach];
  }
  if (row < n && id % LANES == 0) y[row] = sum;
}

kernel void csr_to_ell(global const uint* starts, global const uint* columns, global const float* values,
                       global uint* ell_columns, global float* ell_values, uint n, uint width) {
  const uint row = get_global_id(0);
  for (uint k = 0; k < width; ++k) {
    const uint entry = starts[row] + k;
    const bool is_padding = entry >= starts[row + 1];
    ell_columns[(size_t)k * n + row] = is_padding ? row : columns[entry];
    ell_values[(size_t)k * n + row] = is_padding ? 0 : values[entry];
  }
}

kernel void ell_product(global const uint* columns, global const float* values, global const float* x, global float* y,
                        uint n, uint width) {
  const size_t row = get_global_id(0);
  if (row >= n) return;
  float sum = 0;
  for (uint k = 0; k < width; ++k) sum += values[(size_t)k * n + row] * x[columns[(size_t)k * n + row]];
  y[row] = sum;
}
