#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>

#include "expr/array/term.hpp"
#include "platform/vectorised.hpp"

namespace cltune::array_expr {

/// The lanes in a full block: enough to amortise walking the terms, and few enough to stay in the L1 cache.
constexpr std::size_t max_lanes = 1024;

/// A term's values over a block, as Word or double. If `data` is null, the values are base + stride * lane, which costs
/// nothing per lane and lets a load read memory sequentially. Floats have no stride.
template <class T>
struct Lanes {
  const T* data = nullptr;
  T base{};
  T stride{};

  /// Whether all lanes are known to hold `base`.
  bool uniform() const { return data == nullptr && stride == 0; }

  T operator[](std::size_t lane) const {
    if (data != nullptr) return data[lane];
    if constexpr (std::is_same_v<T, Word>) return base + stride * lane;
    return base;
  }
};

/// The same value in every lane.
template <class T>
Lanes<T> uniform(T value) {
  return {nullptr, value};
}

/// The first and last values, as signed integers, of lanes of the form base + stride * lane.
struct Ends {
  std::int64_t first;
  std::int64_t last;
};

/// Returns nullopt unless the lanes have the form base + stride * lane and cannot wrap within the block.
inline std::optional<Ends> ends_of(Lanes<Word> lanes, std::size_t count) {
  const auto within = [](Word word, int bits) { return word + (Word{1} << bits) < (Word{2} << bits); };
  if (lanes.data != nullptr || (lanes.stride != 0 && !(within(lanes.base, 62) && within(lanes.stride, 50)))) {
    return std::nullopt;
  }
  return Ends{as_signed(lanes.base), as_signed(lanes[count - 1])};
}

template <class T, class Function>
void update_loop(T* __restrict out, std::size_t count, Function function) {
  for (std::size_t lane = 0; lane < count; ++lane) out[lane] = function(out[lane], lane);
}

template <class T, class Function>
void generate_loop(T* __restrict out, std::size_t count, Function function) {
  for (std::size_t lane = 0; lane < count; ++lane) out[lane] = function(lane);
}

/// out[lane] = function(lane).
template <class T, class Function>
void generate(T* out, std::size_t count, Function function) {
  vectorised<generate_loop<T, Function>>(out, count, function);
}

/// out[lane] = function(out[lane], lane).
template <class T, class Function>
void update(T* out, std::size_t count, Function function) {
  vectorised<update_loop<T, Function>>(out, count, function);
}

/// Calls `use` with a function from lane to value. Unlike operator[], it has no branch to keep a loop from being
/// vectorised. The lanes must have no stride.
template <class T, class Use>
void with_reader(Lanes<T> lanes, Use use) {
  if (lanes.data != nullptr) {
    use([data = lanes.data](std::size_t lane) { return data[lane]; });
  } else {
    use([value = lanes.base](std::size_t) { return value; });
  }
}

/// Like with_reader, for two operands of which at least one has `data`.
template <class T, class Use>
void with_readers(Lanes<T> a, Lanes<T> b, Use use) {
  const auto stored = [](const T* data) { return [data](std::size_t lane) { return data[lane]; }; };
  const auto same = [](T value) { return [value](std::size_t) { return value; }; };
  if (a.data == nullptr) {
    use(same(a.base), stored(b.data));
  } else if (b.data == nullptr) {
    use(stored(a.data), same(b.base));
  } else {
    use(stored(a.data), stored(b.data));
  }
}

}  // namespace cltune::array_expr
