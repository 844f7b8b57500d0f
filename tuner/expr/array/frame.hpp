#pragma once

#include <bit>
#include <memory>
#include <tuple>
#include <vector>

#include "expr/array/lanes.hpp"
#include "expr/value.hpp"
#include "support/stop.hpp"

namespace cltune::array_expr {

/// What all the frames of one evaluation share.
struct Context {
  std::size_t registers = 0;
  Stop stop;
  bool probing = false;  ///< Loops run only their last position, to estimate the work. The results are meaningless.
};

/// One thread's state while it evaluates terms over a block. A block is up to max_lanes consecutive values of one
/// variable, each in its own lane. All other variables are uniform: they have the same value in every lane.
///
/// A term's value is cached until its innermost variable changes, or the Selection under which it was computed ends.
/// This hoists invariants out of loops, and ensures that a shared term's value is not overwritten while it is in use.
class Frame {
 public:
  /// `evaluations` is the total number of lanes that the caller will evaluate, across all frames.
  Frame(const Context& context, double evaluations);

  const Context& context() const { return context_; }

  /// The term's values in the selected lanes. Other lanes hold anything. T is double for floats, else Word.
  template <class T>
  Lanes<T> evaluate(const Term& term) {
    if (term.op == Op::constant) return uniform(std::bit_cast<T>(term.bits));
    Register& kept = registers_[term.id];
    const Word stamp = stamps_[std::bit_width(term.variables)];
    if (kept.stamp != stamp || kept.depth > depth_ || masks_[kept.depth].stamp != kept.mask_stamp) {
      compute(term, std::get<Lanes<T>>(kept.lanes));
      kept.stamp = stamp;
      kept.depth = depth_;
      kept.mask_stamp = masks_[depth_].stamp;
    }
    return std::get<Lanes<T>>(kept.lanes);
  }

  /// Like evaluate, but strided lanes are written out to memory, so the result has no stride.
  template <class T>
  Lanes<T> spread(const Term& term) {
    const Lanes<T> lanes = evaluate<T>(term);
    if constexpr (std::is_same_v<T, Word>) {
      if (lanes.stride != 0) return write_out(term, lanes);
    }
    return lanes;
  }

  /// The memory in which the term stores its lanes.
  template <class T>
  T* buffer(const Term& term) {
    auto& block = std::get<std::unique_ptr<Block<T>>>(registers_[term.id].blocks);
    if (!block) block = std::make_unique<Block<T>>();
    return block->lanes.data();
  }

  /// The number of lanes in the block. Evaluating any term may reduce it: see cut().
  std::size_t count() const { return count_; }

  /// Shortens the block to `count` lanes, and limits later blocks to `width` lanes. Lanes are independent, so the
  /// values already computed for the remaining lanes stay valid.
  void cut(std::size_t count, std::size_t width);

  /// Calls `work(first)` for consecutive blocks of `variable` in [first, last), until `work` returns false. With
  /// `narrow`, a block that throws is halved and retried, so the Error that escapes is that of the lowest failing lane.
  template <class Work>
  void sweep(std::size_t variable, Word first, Word last, bool narrow, Work work) {
    for (width_ = max_lanes; first < last;) {
      start_block(variable, first, last);
      try {
        if (!work(first)) return;
        first += count_;
      } catch (const expr::Error&) {
        if (!narrow || count_ == 1) throw;
        width_ = count_ / 2;
      }
    }
  }

  /// The variable that runs over the lanes.
  std::size_t lane_variable() const { return lane_variable_; }

  /// The values of a variable.
  Lanes<Word> variable(std::size_t which) const { return {nullptr, values_[which], which == lane_variable_ ? 1U : 0U}; }

  /// Gives a variable a new value.
  void bind(std::size_t which, Word value) {
    values_[which] = value;
    stamps_[which + 1] = ++clock_;
  }

  /// A nested frame in which `variables` are uniform, with the values that they have in `lane` of this frame.
  Frame& inside_lane(std::size_t lane, Variables variables);

  /// 1 in each selected lane and 0 in the others, or null if all are selected.
  const Word* mask() const { return depth_ == 0 ? nullptr : masks_[depth_].block->lanes.data(); }

  bool selected(std::size_t lane) const { return depth_ == 0 || mask()[lane] != 0; }
  std::size_t count_selected() const;

  /// Restricts the selected lanes until it is destroyed.
  class Selection {
   public:
    /// Keeps the lanes for which `wanted(lane)` is 1 rather than 0.
    template <class Wanted>
    Selection(Frame& frame, Wanted wanted) : frame_(frame) {
      const Word* outer = frame.mask();
      Word* mask = frame.push_mask();
      generate(mask, frame.count(), wanted);
      if (outer != nullptr)
        update(mask, frame.count(), [outer](Word own, std::size_t lane) { return own & outer[lane]; });
    }
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;
    ~Selection() { --frame_.depth_; }

   private:
    Frame& frame_;
  };

  /// An estimate of the current term's total evaluations, assuming that every block resembles this block.
  double expected_evaluations;

  /// Counts the loads that could not read memory sequentially.
  std::size_t gathers = 0;

 private:
  template <class T>
  struct alignas(64) Block {
    std::array<T, max_lanes> lanes;
  };

  struct Register {
    Word stamp = 0;
    std::size_t depth = 0;
    Word mask_stamp = 0;
    std::tuple<Lanes<Word>, Lanes<double>> lanes;
    std::tuple<std::unique_ptr<Block<Word>>, std::unique_ptr<Block<double>>> blocks;
  };

  struct Mask {
    Word stamp = 0;
    std::unique_ptr<Block<Word>> block;
  };

  void compute(const Term& term, Lanes<Word>& result);
  void compute(const Term& term, Lanes<double>& result);
  template <class T>
  Lanes<T> dispatch(const Term& term);
  Lanes<Word> write_out(const Term& term, Lanes<Word> lanes);
  void start_block(std::size_t variable, Word first, Word last);
  Word* push_mask();

  Context context_;
  std::vector<Register> registers_;
  std::vector<Mask> masks_;
  std::size_t depth_ = 0;
  std::size_t count_ = 1;
  std::size_t width_ = max_lanes;
  std::size_t lane_variable_ = max_variables;
  std::array<Word, max_variables> values_{};
  /// Entry k + 1 is when variable k last changed; entry 0 is for terms without variables.
  std::array<Word, max_variables + 1> stamps_{1};
  Word clock_ = 1;
  std::unique_ptr<Frame> inner_;
};

}  // namespace cltune::array_expr
