#include "expr/array/drive.hpp"

#include <exception>

#include "expr/array/fold.hpp"
#include "expr/array/store.hpp"
#include "expr/limits.hpp"
#include "platform/parallel.hpp"

namespace cltune::array_expr {
namespace {

constexpr std::size_t largest_piece = 64 * max_lanes;

/// How many items a thread takes at a time. Items that contain loops may be slow, so even a few of them are spread over
/// the cores. The number of pieces grows only once a piece fills a block, because narrow blocks are inefficient.
std::size_t piece_size(const Term& item, Word count) {
  if (!item.has_loop) return largest_piece;
  return std::clamp<Word>(count / 128, std::clamp<Word>(count / 32, 1, max_lanes), largest_piece);
}

/// Throws LimitError before any real work is done if the loops would exceed the step limit. It samples the first,
/// middle and last block, because a loop's length may grow with the index.
void probe(Context context, const Term& item, std::size_t variable, Word count) {
  if (!item.has_loop) return;
  context.probing = true;
  Frame frame(context, static_cast<double>(count));
  const Word width = std::min<Word>(count, max_lanes);
  for (const Word first : {Word{0}, (count - width) / 2, count - width}) {
    try {
      frame.sweep(variable, first, first + width, false, [&](Word) {
        item.is_float() ? void(frame.evaluate<double>(item)) : void(frame.evaluate<Word>(item));
        return true;
      });
    } catch (const expr::LimitError&) {
      throw;
    } catch (const expr::Error&) {
      // Probing can raise spurious errors. The full evaluation will report a real error at its lowest index.
    }
  }
}

template <class T>
T fold_on_all_cores(const Context& context, const Term& loop, Word count) {
  struct Piece {
    T value{};
    std::exception_ptr failure;
  };
  check_loop_steps(static_cast<double>(count));
  probe(context, loop.operand(1), loop.variable, count);
  const std::size_t grain = piece_size(loop.operand(1), count);
  Total<T> total(loop.fold);
  // Working in rounds bounds the memory for partial results. The first rounds are small, so that an early answer or
  // error comes quickly.
  std::size_t round = loop.fold == Fold::any ? 1 : 256;
  for (Word start = 0; start < count; start += round * grain, round = std::min<std::size_t>(4 * round, 4096)) {
    const Word size = std::min<Word>(count - start, round * grain);
    std::vector<Piece> pieces((size + grain - 1) / grain);
    parallel_for(size, grain, [&](std::size_t begin, std::size_t end) {
      Frame frame(context, static_cast<double>(count));
      try {
        pieces[begin / grain].value = fold_positions<T>(frame, loop, start + begin, start + end);
      } catch (const expr::Error&) {
        if (loop.fold != Fold::any) throw;
        pieces[begin / grain].failure = std::current_exception();
      }
    });
    for (const Piece& piece : pieces) {
      if (piece.failure) std::rethrow_exception(piece.failure);
      total.add(piece.value);
      if (total.decided()) return total.value();
    }
  }
  return total.value();
}

template <class T>
T evaluate_as(const Context& context, const Term& term) {
  Frame frame(context, 1);
  if (term.op != Op::loop) return frame.evaluate<T>(term).base;
  return fold_on_all_cores<T>(context, term, frame.evaluate<Word>(term.operand(0)).base);
}

}  // namespace

void fill(const Context& context, const Term& term, std::size_t variable, const std::string& name,
          MutableArrayView out) {
  probe(context, term, variable, out.size);
  parallel_for(out.size, piece_size(term, out.size), [&](std::size_t begin, std::size_t end) {
    Frame frame(context, static_cast<double>(out.size));
    try {
      frame.sweep(variable, begin, end, true, [&](Word first) {
        store_block(frame, term, out, first);
        return true;
      });
    } catch (const expr::Error& error) {
      if (term.variables == 0) throw;
      throw expr::Error(error.what() + (" at " + name) + " = " + std::to_string(frame.variable(variable).base));
    }
  });
}

Word evaluate_once(const Context& context, const Term& term) {
  return term.is_float() ? std::bit_cast<Word>(evaluate_as<double>(context, term)) : evaluate_as<Word>(context, term);
}

}  // namespace cltune::array_expr
