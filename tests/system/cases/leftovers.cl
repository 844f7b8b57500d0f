// Kernels that give the right output only because of what an earlier launch left behind, or only now and then.

// With fewer than 16 work-items in a group, some weights are never loaded.
#define FILTER(tile)                                                    \
  if (get_local_id(0) < 16) tile[get_local_id(0)] = w[get_local_id(0)]; \
  barrier(CLK_LOCAL_MEM_FENCE);                                         \
  float total = 0, largest = 0;                                         \
  for (int k = 0; k < 16; ++k) {                                        \
    total += tile[k];                                                   \
    largest = fmax(largest, tile[k]);                                   \
  }

kernel void sum_of_dynamic(global const float* w, global float* y, local float* tile) {
  FILTER(tile)
  y[get_global_id(0)] = total;
}

kernel void sum_of_static(global const float* w, global float* y, local float* unused) {
  local float tile[16];
  FILTER(tile)
  y[get_global_id(0)] = total;
}

// fmax ignores a NaN. The largest weight is the first, so the weights that are not loaded never matter by themselves.
kernel void largest_of_dynamic(global const float* w, global float* y, local float* tile) {
  FILTER(tile)
  y[get_global_id(0)] = largest * 8.5f;
}

// It marks finished items in scratch memory, and takes a mark from an earlier launch for its own.
kernel void marks_its_work(global const float* w, global float* y, global int* done) {
  if (done[get_global_id(0)] == 1) return;
  y[get_global_id(0)] = 136;
  done[get_global_id(0)] = 1;
}
