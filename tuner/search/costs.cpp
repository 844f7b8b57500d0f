#include "search/costs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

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

}  // namespace

void DurationModel::learn(const ValueIndices& configuration, double ms) {
  encoding_.append(configuration, points_);
  logarithms_.push_back(std::log(std::max(ms, shortest_ms)));
}

// Durations are products of the parameters' effects, so the model is of their logarithms. It is fitted to results that
// are spread evenly over the run.
void DurationModel::fit() {
  fitted_ = logarithms_.size();
  predictions_.clear();
  const std::size_t width = encoding_.kinds().size();
  const std::size_t count = std::min(fitted_, most_durations_modelled);
  mean_ = std::accumulate(logarithms_.begin(), logarithms_.end(), 0.0) / static_cast<double>(fitted_);
  if (width == 0) return;
  std::vector<float> points;
  std::vector<std::optional<double>> targets;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t taken = k * fitted_ / count;
    const auto point = std::span(points_).subspan(taken * width, width);
    points.insert(points.end(), point.begin(), point.end());
    targets.emplace_back(logarithms_[taken] - mean_);
  }
  process_ = std::make_unique<GaussianProcess>(Covariance::initial(encoding_.kinds(), 0), points, count, 0);
  process_->set_targets(targets);
}

double DurationModel::expected_ms(const ValueIndices& configuration) {
  if (logarithms_.empty()) return 0;
  if (logarithms_.size() > fitted_ + fitted_ / 5) fit();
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

void Costs::learn(const ValueIndices& configuration, Cost cost) {
  const auto [build, is_new] = built_.insert(build_of(configuration));
  if (is_new) builds_.learn(*build, cost.build_ms);
  // A driver may compile again at a launch, as for each local size.
  const double run_ms = cost.run_ms + (is_new ? 0 : cost.build_ms);
  runs_.learn(configuration, run_ms);
  ++learnt_;
  spent_ms_ += (is_new ? cost.build_ms / compilers() : 0) + run_ms / static_cast<double>(capacity_.devices);
}

double Costs::build_share_ms(const ValueIndices& build) {
  return built_.contains(build) ? 0 : builds_.expected_ms(build) / compilers();
}

double Costs::run_share_ms(const ValueIndices& configuration) {
  return runs_.expected_ms(configuration) / static_cast<double>(capacity_.devices);
}

double Costs::price_ms(const ValueIndices& configuration) {
  const double rest_ms = run_share_ms(configuration) + bookkeeping_ms;
  const double build_ms = build_share_ms(build_of(configuration));
  if (build_ms == 0 || !has_surcharge_) return build_ms + rest_ms;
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
    if (!built_.contains(build)) by_ms.emplace(builds_.expected_ms(build), configuration);
  }
  if (by_ms.empty() || by_ms.begin()->first < least_ms_worth_ordering) return {};
  std::vector<ValueIndices> ordered;
  ordered.reserve(by_ms.size());
  for (auto& entry : by_ms) ordered.push_back(std::move(entry.second));
  return ordered;
}

}  // namespace cltune
