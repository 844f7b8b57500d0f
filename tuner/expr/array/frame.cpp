#include "expr/array/frame.hpp"

#include "expr/array/kernels.hpp"

namespace cltune::array_expr {
namespace {

Word count_ones(const Word* mask, std::size_t count) {
  Word ones = 0;
  for (std::size_t lane = 0; lane < count; ++lane) ones += mask[lane];
  return ones;
}

void write_line(Word* out, std::size_t count, Word value, Word stride) {
  for (std::size_t lane = 0; lane < count; ++lane, value += stride) out[lane] = value;
}

}  // namespace

Frame::Frame(const Context& context, double evaluations)
    : expected_evaluations(evaluations), context_(context), registers_(context.registers), masks_(1) {}

template <class T>
Lanes<T> Frame::dispatch(const Term& term) {
  switch (term.op) {
    case Op::load: return compute_load<T>(*this, term);
    case Op::select: return compute_select<T>(*this, term);
    case Op::loop: return compute_loop<T>(*this, term);
    case Op::fail:
      // Frame::cut may have removed all the lanes that chose this branch.
      if (count_selected() > 0) throw expr::Error(term.text);
      return {};
    default: break;
  }
  if constexpr (std::is_same_v<T, double>) {
    return term.op >= Op::mix ? compute_random_floats(*this, term) : compute_floats(*this, term);
  } else {
    if (term.op == Op::variable) return variable(term.variable);
    if (term.op >= Op::mix) return compute_random_words(*this, term);
    return term.operand(0).is_float() ? compute_from_floats(*this, term) : compute_from_words(*this, term);
  }
}

void Frame::compute(const Term& term, Lanes<Word>& result) { result = dispatch<Word>(term); }

void Frame::compute(const Term& term, Lanes<double>& result) { result = dispatch<double>(term); }

Lanes<Word> Frame::write_out(const Term& term, Lanes<Word> lanes) {
  Word* out = buffer<Word>(term);
  vectorised<write_line>(out, count_, lanes.base, lanes.stride);
  return {out};
}

void Frame::cut(std::size_t count, std::size_t width) {
  count_ = count;
  width_ = std::min(width_, width);
}

void Frame::start_block(std::size_t variable, Word first, Word last) {
  context_.stop.check();
  lane_variable_ = variable;
  count_ = std::min<Word>(width_, last - first);
  bind(variable, first);
}

Frame& Frame::inside_lane(std::size_t lane, Variables variables) {
  if (!inner_) inner_ = std::make_unique<Frame>(context_, 0);
  inner_->expected_evaluations = expected_evaluations;
  for (; variables != 0; variables &= variables - 1) {
    const auto which = static_cast<std::size_t>(std::countr_zero(variables));
    inner_->bind(which, variable(which)[lane]);
  }
  return *inner_;
}

std::size_t Frame::count_selected() const { return depth_ == 0 ? count_ : vectorised<count_ones>(mask(), count_); }

Word* Frame::push_mask() {
  if (depth_ + 1 == masks_.size()) masks_.push_back({0, std::make_unique<Block<Word>>()});
  masks_[++depth_].stamp = ++clock_;
  return masks_[depth_].block->lanes.data();
}

}  // namespace cltune::array_expr
