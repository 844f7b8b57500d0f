#pragma once

#include <cstddef>
#include <vector>

namespace cltune {

/// The median of some samples, and an interval for the true median.
struct Summary {
  double median = 0;
  double low = 0;
  double high = 0;
  std::size_t count = 0;
};

/// The interval comes from order statistics, so it assumes no distribution. From six samples on it holds the true
/// median with a probability of 95% or more; with fewer it is their whole range. `samples` must not be empty.
Summary summarise(std::vector<double> samples);

/// Whether the two intervals overlap, so that the samples cannot tell the two apart.
constexpr bool tied(const Summary& a, const Summary& b) { return a.low <= b.high && b.low <= a.high; }

}  // namespace cltune
