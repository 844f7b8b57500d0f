#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <string>
#include <utility>

namespace cltune::test {

/// A made-up device whose speed changes from launch to launch, with 24 configurations that are 3% apart.
class DriftingSpeed {
 public:
  /// `kind` is "steady", "slow_start", "steps", "wave" or "stalls".
  DriftingSpeed(std::string kind, std::uint64_t seed) : kind_(std::move(kind)), seed_(seed), random_(seed) {}

  /// The fastest configuration.
  static int best_of(std::uint64_t seed) { return static_cast<int>(seed % 24); }

  /// Makes the next launch, of a configuration from 0 to 23, and returns its time.
  double launch_ms(int configuration) {
    const int place = (configuration + 24 - best_of(seed_)) * 7 % 24;
    ++launches_;
    const double factor = slowdown();
    if (launches_ == 1) first_factor_ = factor;
    changed_launches_ += std::abs(factor / first_factor_ - 1) > 0.2 ? 1 : 0;
    return std::pow(1.03, place) * factor * (1 + 0.01 * draw());
  }

  /// How many launches so far were not at the speed of the first.
  int changed_launches() const { return changed_launches_; }

 private:
  double draw() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  double slowdown() {
    if (kind_ == "slow_start") return launches_ < 20 + 80 * shape_ ? 2 : 1;
    if (kind_ == "steps") return std::min(2.0, 1 + 0.25 * std::floor(launches_ / (20 + 80 * shape_)));
    if (kind_ == "wave") return 1.6 + 0.6 * std::sin(2 * std::numbers::pi * (launches_ / (20 + 60 * shape_) + phase_));
    return kind_ == "stalls" && draw() < 0.02 + 0.08 * shape_ ? 2 + 30 * draw() : 1;
  }

  std::string kind_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  double shape_ = draw();  // Sets the length of a spell, the period of the wave, or how often it stalls.
  double phase_ = draw();
  double launches_ = 0;
  double first_factor_ = 1;
  int changed_launches_ = 0;
};

}  // namespace cltune::test
