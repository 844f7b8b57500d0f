#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "search/model/encoding.hpp"

namespace cltune {

/// How alike the model takes two points to be: a Matern 3/2 kernel over all weighted features, plus a term for each
/// feature alone, a constant, and a linear term for each trend. A point is its features followed by its trends; several
/// lie one after the other.
struct Covariance {
  std::size_t features = 0;
  std::size_t trends = 0;
  std::vector<double> logarithms;  ///< Of each feature's weight, then of the signal's variance, then of the noise's.

  /// What to assume before any result.
  static Covariance initial(const std::vector<FeatureKind>& kinds, std::size_t trends);

  std::size_t width() const { return features + trends; }

  /// Takes `steps` towards the weights that best explain `targets`, while staying near those of `expected`.
  void fit(std::span<const float> points, std::span<const double> targets, const Covariance& expected, int steps);
};

/// A Gaussian process that keeps its predictions for some watched points up to date as observations are added.
class GaussianProcess {
 public:
  /// It will observe at most `capacity` points, and watch at most `slots`.
  GaussianProcess(const Covariance& covariance, std::span<const float> observed, std::size_t capacity,
                  std::size_t slots);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  void observe(std::span<const float> point);

  /// Puts a point into each of `slots`. Those in use are always the first so many.
  void watch(std::span<const std::size_t> slots, std::span<const float> points);

  /// Gives each observed point's value. One that is still unknown is taken to be as predicted, which moves no mean but
  /// makes the process sure of its surroundings.
  void set_targets(std::span<const std::optional<double>> targets);

  /// Of the watched points, by slot.
  std::span<const float> means() const;
  std::span<const float> variances() const;

  /// The means at any points.
  std::vector<float> predict(std::span<const float> points) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
