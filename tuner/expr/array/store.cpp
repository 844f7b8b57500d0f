#include "expr/array/store.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace cltune::array_expr {
namespace {

Word whole_number(double number, ScalarType type) {
  if (number >= 0x1p63 && number < 0x1p64) return static_cast<Word>(number);
  const bool fits = std::fabs(number) <= 0x1p63;
  if (fits && static_cast<double>(static_cast<std::int64_t>(number)) == number) {
    return static_cast<Word>(static_cast<std::int64_t>(number));
  }
  const char* why = fits ? "it is not whole; use '//', int() or round()" : "it is not a 64-bit integer";
  throw expr::Error("cannot store " + format_float(number) + " as " + std::string(name_of(type)) + " (" + why + ")");
}

/// Reads each lane as a Number.
template <class Number, class Stored, class T>
void write(Stored* out, Lanes<T> lanes, std::size_t count) {
  if (lanes.uniform()) {
    std::fill_n(out, count, narrowed<Stored>(static_cast<Number>(lanes.base)));
  } else {
    generate(out, count,
             [data = lanes.data](std::size_t lane) { return narrowed<Stored>(static_cast<Number>(data[lane])); });
  }
}

}  // namespace

void store_block(Frame& frame, const Term& term, MutableArrayView out, std::size_t first) {
  const Lanes<double> floats = term.is_float() ? frame.spread<double>(term) : Lanes<double>{};
  const Lanes<Word> words = term.is_float() ? Lanes<Word>{} : frame.spread<Word>(term);
  const std::size_t count = frame.count();
  visit_type(out.type, [&]<class Stored>(Stored) {
    Stored* place = static_cast<Stored*>(out.data) + first;
    if constexpr (std::is_integral_v<Stored>) {
      if (!term.is_float()) return write<Word>(place, words, count);
      for (std::size_t lane = 0; lane < count; ++lane)
        place[lane] = narrowed<Stored>(whole_number(floats[lane], out.type));
    } else {
      if (term.is_float()) return write<double>(place, floats, count);
      if (term.is_unsigned()) return write<Word>(place, words, count);
      write<std::int64_t>(place, words, count);
    }
  });
}

}  // namespace cltune::array_expr
