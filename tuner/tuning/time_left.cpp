#include "tuning/time_left.hpp"

#include <algorithm>

namespace cltune {
namespace {

constexpr std::size_t most_forecast = 5000;
constexpr TimeLeft::Seconds least_wait_worth_a_forecast{5};

}  // namespace

// If the run will not measure all the rest, nobody knows which it will.
std::optional<TimeLeft::Seconds> TimeLeft::cost_of_each_to_come(std::size_t left) {
  const std::uint64_t size = set_.size().value_or(0);
  if (size > most_forecast || size != results_.entries().size() + left) return std::nullopt;
  std::vector<ValueIndices> rest;
  for (std::uint64_t k = 0; k < size; ++k) {
    if (ValueIndices one = set_.at(k); !results_.entries().contains(one)) rest.push_back(std::move(one));
  }
  return Seconds(costs_.expected_ms(rest) / 1000 / static_cast<double>(left));
}

TimeLeft::Seconds TimeLeft::next_pace(Seconds pace, Seconds cost, Seconds next_cost) {
  return cost <= pace ? pace - cost + next_cost : pace * (next_cost / cost);  // Builds and launches overlap.
}

std::optional<TimeLeft::Seconds> TimeLeft::update(std::size_t measured, std::size_t planned) {
  const auto now = std::chrono::steady_clock::now();
  if (!first_done_) {
    first_done_ = now;
    spent_ms_at_first_ = costs_.spent_ms();
  }
  if (measured < 2) return std::nullopt;
  const std::size_t left = planned - std::min(planned, measured);
  const auto since_first = static_cast<double>(measured - 1);
  const Seconds pace = (now - *first_done_) / since_first;
  if (measured >= next_forecast_ && pace * static_cast<double>(left) >= least_wait_worth_a_forecast) {
    next_cost_ = cost_of_each_to_come(left);
    next_forecast_ = measured + std::min(measured, left) / 8 + 1;
  }
  const Seconds cost((costs_.spent_ms() - spent_ms_at_first_) / 1000 / since_first);
  return next_pace(pace, cost, next_cost_.value_or(cost)) * static_cast<double>(left);
}

}  // namespace cltune
