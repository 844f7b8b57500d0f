// Divides an array among the work-items of a launch of any size.
//
// VECTOR   scalars in each load and store
// WORK     vectors that a work-item loads before it uses any, so that their latencies overlap
// PATTERN  coalesced: neighbouring work-items take neighbouring vectors, which suits a GPU;
//          blocked: each work-item takes one contiguous block, which suits a CPU
#pragma once

#include "vectors.h"

#define coalesced 1
#define blocked 2

typedef VECTOR_OF(float, VECTOR) floatv;
typedef VECTOR_OF(uint, VECTOR) uintv;

// A work-item takes the vectors first + pass * step + k * gap that are below end, for k below WORK.
typedef struct {
  ulong first, end, step;
  uint gap;
} Share;

Share share_of(ulong vectors) {
  Share share;
#if PATTERN == coalesced
  share.first = (ulong)get_group_id(0) * get_local_size(0) * WORK + get_local_id(0);
  share.end = vectors;
  share.step = (ulong)get_global_size(0) * WORK;
  share.gap = get_local_size(0);
#else
  const ulong block = (vectors + get_global_size(0) - 1) / get_global_size(0);
  share.first = get_global_id(0) * block;
  share.end = min(share.first + block, vectors);
  share.step = WORK;
  share.gap = 1;
#endif
  return share;
}

// Calls use(v, load(v)) for each of this work-item's vectors v of an array of n scalars.
#define FOR_MY_VECTORS(type, n, load, use)                                         \
  {                                                                                \
    const Share share = share_of((n) / VECTOR);                                    \
    ulong v = share.first;                                                         \
    for (; v + (WORK - 1) * share.gap < share.end; v += share.step) {              \
      type loaded[WORK];                                                           \
      UNROLLED for (uint k = 0; k < WORK; ++k) loaded[k] = load(v + k * share.gap); \
      UNROLLED for (uint k = 0; k < WORK; ++k) use(v + k * share.gap, loaded[k]);  \
    }                                                                              \
    if (WORK > 1)                                                                  \
      for (; v < share.end; v += share.gap) use(v, load(v));                       \
  }

// Runs over this work-item's part of the last n % VECTOR scalars.
#define FOR_MY_LEFTOVERS(i, n) for (ulong i = (n) / VECTOR * VECTOR + get_global_id(0); i < (n); i += get_global_size(0))
