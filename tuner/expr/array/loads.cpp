#include <string>

#include "expr/array/kernels.hpp"
#include "support/text.hpp"

namespace cltune::array_expr {
namespace {

/// The position that an index refers to; a negative index counts from the end. The result is at least the array's size
/// if the index is out of range.
Word place_of(const Term& term, Word index) {
  return as_signed(index) < 0 && !term.operand(0).is_unsigned() ? index + term.array.size : index;
}

void check_selected_lanes(const Frame& frame, const Term& term, Lanes<Word> index) {
  for (std::size_t lane = 0; lane < frame.count(); ++lane) {
    if (!frame.selected(lane) || place_of(term, index[lane]) < term.array.size) continue;
    const std::string shown =
        term.operand(0).is_unsigned() ? std::to_string(index[lane]) : std::to_string(as_signed(index[lane]));
    throw expr::Error("index " + shown + " is out of range for " + term.text + " (" +
                      count_of(term.array.size, "element") + ")");
  }
}

template <class T, class Stored>
Lanes<T> gather(Frame& frame, const Term& term, const Stored* data, Lanes<Word> index) {
  T* out = frame.buffer<T>(term);
  const std::size_t size = term.array.size;
  const std::size_t count = index.uniform() ? 1 : frame.count();
  bool outside = false;
  for (std::size_t lane = 0; lane < count; ++lane) {
    Word place = index[lane];
    if (place >= size) place = place_of(term, place);
    outside |= place >= size;
    out[lane] = place < size ? static_cast<T>(widened(data[place])) : T{};
  }
  if (outside) check_selected_lanes(frame, term, index);
  return index.uniform() ? uniform(out[0]) : Lanes<T>{out};
}

template <class T, class Stored>
Lanes<T> load(Frame& frame, const Term& term, Lanes<Word> index) {
  const auto* data = static_cast<const Stored*>(term.array.data);
  const std::size_t count = frame.count();
  if (index.data != nullptr || index.stride + 1 > 2) ++frame.gathers;

  const std::optional<Ends> ends = ends_of(index, count);
  const auto inside = [&](std::int64_t place) { return static_cast<Word>(place) < term.array.size; };
  if (!ends || !inside(ends->first) || !inside(ends->last)) return gather<T>(frame, term, data, index);

  const Stored* first = data + index.base;
  if (index.stride == 0) return uniform(static_cast<T>(widened(*first)));
  if constexpr (std::is_same_v<T, Stored>) {
    if (index.stride == 1) return {first};
  }
  T* out = frame.buffer<T>(term);
  if (index.stride == 1) {
    generate(out, count, [first](std::size_t lane) { return static_cast<T>(widened(first[lane])); });
  } else {
    for (std::size_t lane = 0; lane < count; ++lane)
      out[lane] = static_cast<T>(widened(first[as_signed(index.stride * lane)]));
  }
  return {out};
}

}  // namespace

template <class T>
Lanes<T> compute_load(Frame& frame, const Term& term) {
  const Lanes<Word> index = frame.evaluate<Word>(term.operand(0));
  Lanes<T> result;
  visit_type(term.array.type, [&](auto zero) {
    if constexpr (std::is_same_v<T, Word> == std::is_integral_v<decltype(zero)>)
      result = load<T, decltype(zero)>(frame, term, index);
  });
  return result;
}

template Lanes<Word> compute_load(Frame&, const Term&);
template Lanes<double> compute_load(Frame&, const Term&);

}  // namespace cltune::array_expr
