#include "expr/array/kernels.hpp"

namespace cltune::array_expr {

template <class T>
Lanes<T> compute_select(Frame& frame, const Term& term) {
  const Lanes<Word> condition = frame.spread<Word>(term.operand(0));
  if (condition.uniform()) return frame.evaluate<T>(term.operand(condition.base != 0 ? 1 : 2));

  const Word* holds = condition.data;
  const std::size_t lanes = frame.count_selected();
  std::size_t taken = 0;
  T* out = frame.buffer<T>(term);
  {
    const Frame::Selection selection(frame, [holds](std::size_t lane) { return holds[lane] & 1; });
    taken = frame.count_selected();
    if (taken != 0 && taken != lanes) {
      // Copied at once, because the other branch may compute the same term for its own lanes.
      with_reader(frame.spread<T>(term.operand(1)), [&](auto value) { generate(out, frame.count(), value); });
    }
  }
  if (taken == 0 || taken == lanes) return frame.evaluate<T>(term.operand(taken != 0 ? 1 : 2));

  const Frame::Selection selection(frame, [holds](std::size_t lane) { return ~holds[lane] & 1; });
  with_reader(frame.spread<T>(term.operand(2)), [&](auto value) {
    update(out, frame.count(), [holds, value](T first, std::size_t lane) {
      const T second = value(lane);
      return holds[lane] != 0 ? first : second;
    });
  });
  return {out};
}

template Lanes<Word> compute_select(Frame&, const Term&);
template Lanes<double> compute_select(Frame&, const Term&);

}  // namespace cltune::array_expr
