#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

/// The one rule for sampling: a sample is worth taking only while it can still change the choice.
///
/// The samples of a configuration, divided by the best time, say how many times slower it is likely to be. From that
/// follows its *expected gain*: the share of the best time that choosing it would save, averaged over all that its true
/// time may be. Screening samples a configuration, and the finals admit and keep it, while that gain is not negligible.
/// The gains of all rivals add up to the *expected loss* of choosing the leader, and the finals end once that is
/// tolerable. Near ties thus cost little, since no choice among them loses much.
///
/// The samples alone cannot say how far below the fastest of them the true time may lie, since all of them may have
/// been held up. That depends on the device and on what else runs on it, so a Noise learns it from the run:
///
///   noise.add(samples_of_one_configuration);
///   if (noise.expected_gain(samples_over_the_best, best_ms) > negligible_gain) take_another_sample();
namespace cltune {

inline constexpr double tolerable_loss = 0.01;
inline constexpr double negligible_gain = tolerable_loss / 4;

/// A result this near the best is sampled as if it could win, since users read the ties, and look-ups fall back on
/// them.
inline constexpr double near_factor = 1.05;

/// A screening time rests on few samples, so anything this near the fastest may in truth be ahead of it.
inline constexpr double finalist_factor = 1.5;

/// How often, and by how much, launches take longer than they should.
class Noise {
 public:
  /// Takes a time, and what that launch should have taken.
  void add(double time, double expected);

  /// Takes samples of one configuration. Each should have taken the median of the others.
  void add(const std::vector<double>& samples);

  /// `ratios` are a configuration's samples over the best's time or score. With `best_ms`, the length of the best's
  /// launch, the gain also allows for delays of kinds that have not been seen yet.
  double expected_gain(std::vector<double> ratios, std::optional<double> best_ms) const;

 private:
  static constexpr std::size_t steps = 72;

  /// For each step of a scale of delays, how many of the launches were held up by at least that much.
  std::array<double, steps> held_up_{};
  double launches_ = 0;
};

}  // namespace cltune
