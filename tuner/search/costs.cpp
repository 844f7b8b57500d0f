#include "search/costs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace cltune {
namespace {

constexpr std::size_t most_durations_modelled = 96;
constexpr std::size_t most_predictions_kept = 20'000;
constexpr double shortest_ms = 0.01;
constexpr double bookkeeping_ms = 1;  // Planning a configuration and storing its result.
constexpr double least_ms_worth_ordering = 200;

// The surcharge is a configuration's time, relative to that with a typical build, to a power.
constexpr double first_surcharge_power = 3;
constexpr double surcharge_halved_at = 25;

// With only a budget, a candidate whose build needs another second must promise 32 times as much as one that is built.
// Expected improvements differ by orders of magnitude, so this mostly chooses among near equals.
constexpr double wait_unit_ms = 1000;
constexpr double wait_power = 5;
constexpr double least_ms_worth_avoiding = 100;

// A build is an outlier if it takes this many times as long as a typical one, and long enough to be noticed.
constexpr double outlying_factor = 2;
constexpr double least_outlying_ms = 500;
constexpr std::size_t least_builds_to_compare = 3;

// A build that takes this share of a typical one was shared or cached, or refused at once, and predicts no other.
constexpr double share_of_no_build = 0.02;

}  // namespace

void DurationModel::learn(const ValueIndices& configuration, double ms) {
  encoding_.append(configuration, points_);
  sum_ += logarithms_.emplace_back(std::log(std::max(ms, shortest_ms)));
  typical_ms_ = std::exp(sum_ / static_cast<double>(logarithms_.size()));
}

// Durations are products of the parameters' effects, so the model is of their logarithms. It is fitted to results that
// are spread evenly over the run.
void DurationModel::fit() {
  fitted_ = logarithms_.size();
  predictions_.clear();
  const std::size_t width = encoding_.kinds().size();
  const std::size_t count = std::min(fitted_, most_durations_modelled);
  mean_ = sum_ / static_cast<double>(fitted_);
  if (width == 0) return;
  std::vector<float> points;
  std::vector<std::optional<double>> targets;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t taken = k * fitted_ / count;
    const auto point = std::span(points_).subspan(taken * width, width);
    points.insert(points.end(), point.begin(), point.end());
    targets.emplace_back(logarithms_[taken] - mean_);
  }
  process_ = std::make_unique<GaussianProcess>(Covariance::initial(encoding_.weights(), 0), points, count, 0);
  process_->set_targets(targets);
}

double DurationModel::expected_ms(const ValueIndices& configuration) {
  if (logarithms_.empty()) return 0;
  if (is_due()) fit();
  if (!process_) return std::exp(mean_);
  if (predictions_.size() == most_predictions_kept) predictions_.clear();
  const auto [found, is_new] = predictions_.try_emplace(configuration);
  if (is_new) {
    std::vector<float> point;
    encoding_.append(configuration, point);
    found->second = std::exp(mean_ + process_->predict(point).front());
  }
  return found->second;
}

ValueIndices Costs::build_of(ValueIndices configuration) const {
  for (std::size_t p = 0; p < is_compiled_.size(); ++p) configuration[p] = is_compiled_[p] ? configuration[p] : 0;
  return configuration;
}

double Costs::outlying_ms() const {
  if (builds_.count() < least_builds_to_compare) return HUGE_VAL;
  return std::max(outlying_factor * builds_.typical_ms(), least_outlying_ms);
}

void Costs::learn_build(const ValueIndices& configuration, double ms, bool has_ended) {
  const auto found = begun_.try_emplace(build_of(configuration)).first;
  Build& build = found->second;
  if (build.has_ended) return;
  build.ms = ms;
  build.has_ended = has_ended;
  // A build that has ended is free to the candidates that share it, or that were forecast.
  if (has_ended && (!limits_.values_time() || std::ranges::count(is_compiled_, false) > 0)) ++changes_;
  // Slow builds end last, so a model that waited for them would go on choosing their like. One that is under way is
  // taken to be half done.
  const bool predicts_others = has_ended ? ms > share_of_no_build * builds_.typical_ms() : ms >= outlying_ms();
  if (!predicts_others || std::exchange(build.is_learnt, true)) return;
  builds_.learn(found->first, has_ended ? ms : 2 * ms);
  if (builds_.is_due()) ++changes_;
}

void Costs::learn(const ValueIndices& configuration, Cost cost) {
  learn_build(configuration, cost.build_ms, /*has_ended=*/true);
  const bool is_new = !std::exchange(begun_.at(build_of(configuration)).is_measured, true);
  // A driver may compile again at a launch, as for each local size.
  const double run_ms = cost.run_ms + (is_new ? 0 : cost.build_ms);
  runs_.learn(configuration, run_ms);
  if (limits_.values_time() ? runs_.is_due() : is_new) ++changes_;
  ++learnt_;
  spent_ms_ += (is_new ? cost.build_ms / compilers() : 0) + run_ms / static_cast<double>(capacity_.devices);
}

double Costs::build_left_ms(const ValueIndices& build) {
  const auto found = begun_.find(build);
  if (found == begun_.end()) return builds_.expected_ms(build);
  const double spent_ms = found->second.ms;
  return found->second.has_ended ? 0 : std::max(builds_.expected_ms(build) - spent_ms, spent_ms / 4);
}

double Costs::build_share_ms(const ValueIndices& build) { return build_left_ms(build) / compilers(); }

double Costs::run_share_ms(const ValueIndices& configuration) {
  return runs_.expected_ms(configuration) / static_cast<double>(capacity_.devices);
}

double Costs::price(const ValueIndices& configuration) {
  if (!limits_.values_time()) {
    if (builds_.typical_ms() < least_ms_worth_avoiding) return 1;
    // If every other launch of a measured program were free, the search would never leave its first programs.
    const ValueIndices build = build_of(configuration);
    const auto found = begun_.find(build);
    const bool is_measured = found != begun_.end() && found->second.is_measured;
    return std::pow(1 + (is_measured ? builds_.expected_ms(build) : build_left_ms(build)) / wait_unit_ms, wait_power);
  }
  const double rest_ms = run_share_ms(configuration) + bookkeeping_ms;
  const double build_ms = build_share_ms(build_of(configuration));
  if (build_ms == 0 || !limits_.may_end_early()) return build_ms + rest_ms;
  const double relative = (build_ms + rest_ms) / (builds_.typical_ms() / compilers() + rest_ms);
  const double power = first_surcharge_power / (1 + static_cast<double>(learnt_) / surcharge_halved_at);
  return (build_ms + rest_ms) * std::pow(relative, power);
}

double Costs::expected_ms(const std::vector<ValueIndices>& configurations) {
  std::unordered_set<ValueIndices, ValueIndicesHash> counted;
  double total_ms = 0;
  for (const auto& configuration : configurations) {
    const auto [build, is_new] = counted.insert(build_of(configuration));
    total_ms += (is_new ? build_share_ms(*build) : 0) + run_share_ms(configuration);
  }
  return total_ms;
}

std::vector<ValueIndices> Costs::slow_builds_first(const std::set<ValueIndices>& configurations) {
  std::multimap<double, ValueIndices, std::greater<>> by_ms;
  for (const auto& configuration : configurations) {
    const ValueIndices build = build_of(configuration);
    if (const double left_ms = build_left_ms(build); left_ms > 0) by_ms.emplace(left_ms, configuration);
  }
  if (by_ms.empty() || by_ms.begin()->first < least_ms_worth_ordering) return {};
  std::vector<ValueIndices> ordered;
  ordered.reserve(by_ms.size());
  for (auto& entry : by_ms) ordered.push_back(std::move(entry.second));
  return ordered;
}

}  // namespace cltune
