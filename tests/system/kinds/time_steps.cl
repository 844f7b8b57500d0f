kernel void advance(global const uint* before, global uint* after, int count) {
  after[get_global_id(0)] = before[(get_global_id(0) + count) % get_global_size(0)] + count;
}
