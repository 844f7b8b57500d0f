#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/cost.hpp"
#include "core/job.hpp"
#include "search/model/gaussian_process.hpp"

namespace cltune {

/// Learns a duration as a function of the parameters.
class DurationModel {
 public:
  explicit DurationModel(const std::vector<std::vector<Value>>& values) : encoding_(values) {}

  void learn(const ValueIndices& configuration, double ms);

  /// 0 until something is learnt.
  double expected_ms(const ValueIndices& configuration);

  /// The geometric mean, as of the last prediction.
  double typical_ms() const { return std::exp(mean_); }

 private:
  void fit();

  Encoding encoding_;
  std::vector<float> points_;
  std::vector<double> logarithms_;
  std::size_t fitted_ = 0;
  double mean_ = 0;
  std::unique_ptr<GaussianProcess> process_;
  std::unordered_map<ValueIndices, double, ValueIndicesHash> predictions_;
};

/// Predicts how much longer a run gets by measuring a configuration.
class Costs {
 public:
  /// `is_compiled` says which parameters reach the compiler. Configurations that agree in those share a build.
  Costs(const std::vector<std::vector<Value>>& values, std::vector<bool> is_compiled)
      : is_compiled_(std::move(is_compiled)), builds_(values), runs_(values) {}

  Capacity capacity() const { return capacity_; }
  void set_capacity(Capacity capacity) { capacity_ = capacity; }

  /// For a run that will make every build anyway.
  void waive_surcharge() { has_surcharge_ = false; }

  void learn(const ValueIndices& configuration, Cost cost);

  /// Their shares of the builders' and the devices' time. Each build counts once, and a finished build costs nothing.
  double expected_ms(const std::vector<ValueIndices>& configurations);

  /// What a search divides its expected gain by: its expected time, with any surcharge on slow builds that fades as
  /// results come in. Early results serve mainly to teach the model, and a quick build teaches as much as a slow one.
  double price_ms(const ValueIndices& configuration);

  /// Those whose builds are not finished, with the slowest first. None if builds are too quick for their order to
  /// matter.
  std::vector<ValueIndices> slow_builds_first(const std::set<ValueIndices>& configurations);

  /// What the results so far really took, by the same measure.
  double spent_ms() const { return spent_ms_; }

  /// The mean of what the results so far really took, if there are any.
  std::optional<double> mean_ms() const {
    return learnt_ > 0 ? std::optional(spent_ms_ / static_cast<double>(learnt_)) : std::nullopt;
  }

 private:
  double compilers() const { return static_cast<double>(std::max(capacity_.builders, capacity_.devices)); }
  ValueIndices build_of(ValueIndices configuration) const;
  double build_share_ms(const ValueIndices& build);
  double run_share_ms(const ValueIndices& configuration);

  std::vector<bool> is_compiled_;
  Capacity capacity_;
  bool has_surcharge_ = true;
  DurationModel builds_;
  DurationModel runs_;
  std::unordered_set<ValueIndices, ValueIndicesHash> built_;
  double spent_ms_ = 0;
  std::size_t learnt_ = 0;
};

}  // namespace cltune
