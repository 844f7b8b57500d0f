#include "support/random.hpp"

#include <cmath>

#include "expr/array/kernels.hpp"

namespace cltune::array_expr {
namespace {

/// A number in [0, 1). The top 52 bits become the mantissa of a double in [1, 2), which, unlike a conversion,
/// vectorises.
double fraction(Word bits) { return std::bit_cast<double>((bits >> 12) | 0x3ff0000000000000) - 1; }

/// Marsaglia and Tsang's ziggurat: layers of equal area cover the bell curve, and 99 points in 100 fall in the part
/// of a layer that lies wholly under it, where they need no exponential.
class Ziggurat {
 public:
  Ziggurat() {
    width_[0] = layer_area / curve(tail_start);
    width_[1] = tail_start;
    for (std::size_t k = 2; k < layers; ++k) {
      width_[k] = std::sqrt(-2 * std::log(curve(width_[k - 1]) + layer_area / width_[k - 1]));
    }
  }

  double draw(Word bits) const {
    const double x = across_layer(bits);
    return std::fabs(x) < width_[bits % layers + 1] ? x : draw_at_edge(bits);
  }

 private:
  static constexpr std::size_t layers = 256;
  static constexpr double tail_start = 3.6541528853610088;
  static constexpr double layer_area = 0.00492867323399;

  static double curve(double x) { return std::exp(-x * x / 2); }

  double across_layer(Word bits) const { return (2 * fraction(bits) - 1) * width_[bits % layers]; }

  static double draw_from_tail(Random& more) {
    while (true) {
      const double beyond = -std::log(1 - more.fraction()) / tail_start;
      if (-2 * std::log(1 - more.fraction()) > beyond * beyond) return tail_start + beyond;
    }
  }

  double draw_at_edge(Word bits) const {
    for (Random more(bits);; bits = more.bits()) {
      const std::size_t layer = bits % layers;
      const double x = across_layer(bits);
      if (std::fabs(x) < width_[layer + 1]) return x;
      if (layer == 0) return std::copysign(draw_from_tail(more), x);
      if (std::lerp(curve(width_[layer]), curve(width_[layer + 1]), more.fraction()) < curve(x)) return x;
    }
  }

  std::array<double, layers + 1> width_{};
};

}  // namespace

Lanes<Word> compute_random_words(Frame& frame, const Term& term) {
  if (term.op == Op::mix) return map_one<Word>(frame, term, [](Word counter) { return mix_bits(counter); });
  return map_slowly<Word>(frame, term, [](Word bits, Word bound) {
    return bound == 0 ? bits : static_cast<Word>((static_cast<__uint128_t>(bits) * bound) >> 64);
  });
}

Lanes<double> compute_random_floats(Frame& frame, const Term& term) {
  if (term.op == Op::fraction) return map_one<Word>(frame, term, [](Word bits) { return fraction(bits); });
  static const Ziggurat ziggurat;
  return map_one<Word>(frame, term, [](Word bits) { return ziggurat.draw(bits); });
}

}  // namespace cltune::array_expr
