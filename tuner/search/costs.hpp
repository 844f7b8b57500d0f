#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/cost.hpp"
#include "core/job.hpp"
#include "search/model/encoding.hpp"
#include "search/model/gaussian_process.hpp"
#include "search/strategy.hpp"

namespace cltune {

/// Learns a duration as a function of the parameters.
class DurationModel {
 public:
  explicit DurationModel(const std::vector<std::vector<Value>>& values) : encoding_(values) {}

  void learn(const ValueIndices& configuration, double ms);

  /// 0 until something is learnt.
  double expected_ms(const ValueIndices& configuration);

  /// The geometric mean, or 0.
  double typical_ms() const { return typical_ms_; }

  /// Whether it has learnt enough to change its predictions.
  bool is_due() const { return logarithms_.size() > fitted_ + fitted_ / 5; }

  std::size_t count() const { return logarithms_.size(); }

 private:
  void fit();

  Encoding encoding_;
  std::vector<float> points_;
  std::vector<double> logarithms_;
  std::size_t fitted_ = 0;
  double sum_ = 0;
  double typical_ms_ = 0;
  double mean_ = 0;  ///< As of the last fit.
  std::unique_ptr<GaussianProcess> process_;
  std::unordered_map<ValueIndices, double, ValueIndicesHash> predictions_;
};

/// Predicts how much longer a run gets by measuring a configuration.
class Costs {
 public:
  /// `is_compiled` says which parameters reach the compiler. Configurations that agree in those share a build.
  Costs(const std::vector<std::vector<Value>>& values, std::vector<bool> is_compiled, SearchLimits limits)
      : is_compiled_(std::move(is_compiled)), limits_(limits), builds_(values), runs_(values) {}

  const SearchLimits& limits() const { return limits_; }

  Capacity capacity() const { return capacity_; }
  void set_capacity(Capacity capacity) { capacity_ = capacity; }

  void learn(const ValueIndices& configuration, Cost cost);

  /// Takes the time of a build that has ended, or for which one has been under way.
  void learn_build(const ValueIndices& configuration, double ms, bool has_ended);

  /// How long a build must take to be an outlier. Infinite until a few have ended.
  double outlying_ms() const;

  /// Grows whenever prices may have changed by enough to matter.
  std::size_t changes() const { return changes_; }

  /// Their shares of the builders' and the devices' time. Each build counts once, and a finished build costs nothing.
  double expected_ms(const std::vector<ValueIndices>& configurations);

  /// What a search divides its expected gain by.
  ///
  /// If the limits value time, that is the expected time in ms. If they may also end the search early, slow builds have
  /// a surcharge that fades as results come in: early results serve mainly to teach the model, and a quick build
  /// teaches as much as a slow one. With only a budget, the price is 1, and more if the search would have to wait for a
  /// build.
  double price(const ValueIndices& configuration);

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
  struct Build {
    double ms = 0;  ///< So far.
    bool has_ended = false;
    bool is_learnt = false;
    bool is_measured = false;
  };

  double compilers() const { return static_cast<double>(std::max(capacity_.builders, capacity_.devices)); }
  ValueIndices build_of(ValueIndices configuration) const;
  double build_left_ms(const ValueIndices& build);
  double build_share_ms(const ValueIndices& build);
  double run_share_ms(const ValueIndices& configuration);

  std::vector<bool> is_compiled_;
  SearchLimits limits_;
  Capacity capacity_;
  DurationModel builds_;
  DurationModel runs_;
  std::unordered_map<ValueIndices, Build, ValueIndicesHash> begun_;
  std::size_t changes_ = 0;
  double spent_ms_ = 0;
  std::size_t learnt_ = 0;
};

}  // namespace cltune
