#include "tuning/time_left.hpp"

#include <algorithm>

namespace cltune {
namespace {

constexpr std::size_t most_forecast = 5000;
constexpr TimeLeft::Seconds least_wait_worth_a_forecast{5};

}  // namespace

// What each remaining configuration will cost, over what each has cost so far. If the run will not measure all the
// rest, nobody knows which it will.
double TimeLeft::relative_cost_of_the_rest(std::size_t left) {
  const std::uint64_t size = set_.size().value_or(0);
  const double each_ms = costs_.mean_ms().value_or(0);
  if (size > most_forecast || size != results_.entries().size() + left || each_ms <= 0) return 1;
  std::vector<ValueIndices> rest;
  for (std::uint64_t k = 0; k < size; ++k) {
    if (ValueIndices one = set_.at(k); !results_.entries().contains(one)) rest.push_back(std::move(one));
  }
  return costs_.expected_ms(rest) / static_cast<double>(left) / each_ms;
}

std::optional<TimeLeft::Seconds> TimeLeft::update(std::size_t measured, std::size_t planned) {
  const auto now = std::chrono::steady_clock::now();
  if (!first_done_) first_done_ = now;
  if (measured < 2) return std::nullopt;
  const std::size_t left = planned - std::min(planned, measured);
  const Seconds at_this_pace = (now - *first_done_) * (static_cast<double>(left) / static_cast<double>(measured - 1));
  if (measured >= next_forecast_ && at_this_pace >= least_wait_worth_a_forecast) {
    relative_cost_ = relative_cost_of_the_rest(left);
    next_forecast_ = measured + std::min(measured, left) / 8 + 1;
  }
  return at_this_pace * relative_cost_;
}

}  // namespace cltune
