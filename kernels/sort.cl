// Sorts 32-bit keys a digit at a time, the lowest digit first. Each pass runs the three kernels in turn.
//   BITS    the bits of a digit, an even number
//   GROUP   the local size
//   ITEMS   the keys of a work-item

#define RADIX (1 << BITS)
#define BLOCK (GROUP * ITEMS)
#define DIGIT(key) ((key) >> shift & (RADIX - 1))
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// Returns the sum of `value` over the work-items before this one. The group's total is left in sums[GROUP - 1].
ulong sum_before(local ulong* sums, ulong value) {
  const uint id = get_local_id(0);
  ulong sum = value;
  for (uint reach = 1;; reach *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (reach >= GROUP) return sum - value;
    sum += id >= reach ? sums[id - reach] : 0;
  }
}

// counts[digit * blocks + block] becomes the number of the block's keys that have the digit.
GROUP_KERNEL count_digits(global const uint* keys, global uint* counts, uint n, uint shift) {
  local uint own[RADIX];
  for (uint digit = get_local_id(0); digit < RADIX; digit += GROUP) own[digit] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = 0; k < ITEMS; ++k) {
    const uint at = get_group_id(0) * BLOCK + k * GROUP + get_local_id(0);
    if (at < n) atomic_inc(&own[DIGIT(keys[at])]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint digit = get_local_id(0); digit < RADIX; digit += GROUP)
    counts[digit * get_num_groups(0) + get_group_id(0)] = own[digit];
}

// One group for each digit replaces its counts with the sums of those before them, and stores their total.
GROUP_KERNEL sum_counts(global uint* counts, global uint* totals, uint blocks) {
  local ulong sums[GROUP];
  global uint* row = counts + get_group_id(0) * blocks;
  uint total = 0;
  for (uint first = 0; first < blocks; first += GROUP) {
    const uint at = first + get_local_id(0);
    const uint before = sum_before(sums, at < blocks ? row[at] : 0);
    if (at < blocks) row[at] = total + before;
    total += sums[GROUP - 1];
  }
  if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
}

// Orders a block by two bits, and keeps the order of equal ones. A ulong holds the four counts, in 16 bits each.
void split(local uint* block, local ulong* sums, uint shift) {
  uint own[ITEMS];
  ulong counts = 0;
  for (uint k = 0; k < ITEMS; ++k) {
    own[k] = block[get_local_id(0) * ITEMS + k];
    counts += 1UL << 16 * (own[k] >> shift & 3);
  }
  ulong places = sum_before(sums, counts);
  places += sums[GROUP - 1] * 0x0001000100010000UL;
  for (uint k = 0; k < ITEMS; ++k) {
    const uint field = 16 * (own[k] >> shift & 3);
    block[places >> field & 0xffff] = own[k];
    places += 1UL << field;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Orders each block in local memory first, so that keys with the same digit are stored side by side.
GROUP_KERNEL place_keys(global const uint* keys, global uint* placed, global const uint* counts,
                        global const uint* totals, uint n, uint shift) {
  local uint block[BLOCK];
  local ulong sums[GROUP];
  local uint offsets[RADIX];
  const uint id = get_local_id(0);
  const uint first = get_group_id(0) * BLOCK;
  const uint size = min(n - first, (uint)BLOCK);
  // The padding has the highest digit, and so stays behind the keys.
  for (uint at = id; at < BLOCK; at += GROUP) block[at] = at < size ? keys[first + at] : UINT_MAX;

  uint lower_keys = 0;
  for (uint base = 0; base < RADIX; base += GROUP) {
    const uint digit = base + id;
    const uint before = sum_before(sums, digit < RADIX ? totals[digit] : 0);
    if (digit < RADIX) offsets[digit] = lower_keys + before + counts[digit * get_num_groups(0) + get_group_id(0)];
    lower_keys += sums[GROUP - 1];
  }

  for (uint bit = shift; bit < min(shift + BITS, 32U); bit += 2) split(block, sums, bit);
  for (uint at = id; at < size; at += GROUP) {
    if (at > 0 && DIGIT(block[at]) != DIGIT(block[at - 1])) offsets[DIGIT(block[at])] -= at;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint at = id; at < size; at += GROUP) placed[offsets[DIGIT(block[at])] + at] = block[at];
}
