#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace cltune {

/// The Gaussian process's covariance: a Matern 3/2 kernel over all weighted features, plus a term for each feature
/// alone, a constant, and a linear term for each trend (a prior's score, or a resource). A point is its features
/// followed by its trends, and a span of points holds them back to back.
struct Covariance {
  std::size_t features = 0;
  std::size_t trends = 0;
  std::vector<double> logarithms;  ///< The logs of each feature's weight, the signal variance and the noise variance.

  /// The hyperparameters to assume before any result, for features with these expected weights.
  static Covariance initial(const std::vector<double>& weights, std::size_t trends);

  std::size_t width() const { return features + trends; }

  /// Takes `steps` gradient steps towards the hyperparameters that best explain `targets`, staying near `expected`.
  void fit(std::span<const float> points, std::span<const double> targets, const Covariance& expected, int steps);
};

/// A Gaussian process that keeps its predictions for some watched points up to date as observations are added.
class GaussianProcess {
 public:
  /// The process can observe at most `capacity` points, and watch at most `slots` points.
  GaussianProcess(const Covariance& covariance, std::span<const float> observed, std::size_t capacity,
                  std::size_t slots);
  ~GaussianProcess();

  void observe(std::span<const float> point);

  /// Puts a watched point into each of `slots`. The slots in use must be contiguous from 0.
  void watch(std::span<const std::size_t> slots, std::span<const float> points);

  /// Sets each observed point's value. An unknown value is taken to be as predicted, which changes no mean but lowers
  /// the variance around that point.
  void set_targets(std::span<const std::optional<double>> targets);

  /// The predictions for the watched points, by slot.
  std::span<const float> means() const;
  std::span<const float> variances() const;

  /// The means at any points.
  std::vector<float> predict(std::span<const float> points) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
