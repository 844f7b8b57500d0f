// The only file that includes Eigen, which takes long to compile.
#include "search/model/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace cltune {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using Column = Eigen::ArrayXf;

constexpr double expected_signal = 1;
constexpr double expected_noise = 0.02;
constexpr float constant_variance = 1;
constexpr float trend_variance = 0.06F;
constexpr double least_noise = 1e-3;  // Keeps single precision sound.

// Each feature also acts alone, whatever the others are, with a variance in proportion to its weight.
constexpr float own_effect = 0.6F;
constexpr float own_effect_decay = 5;

// The standard deviations of the hyperparameters' logarithms around their expected values.
constexpr double weight_spread = 0.7;
constexpr double signal_spread = 0.7;
constexpr double noise_spread = 1;

// One row for each point.
Matrix rows_of(std::span<const float> points, std::size_t width) {
  const auto count = static_cast<Index>(points.size() / width);
  return Eigen::Map<const Matrix>(points.data(), static_cast<Index>(width), count).transpose();
}

// Squared distances, capped at 1: size features lie in [0, 1], and any two different value indices count as 1 apart.
template <class Values>
auto distances(const Values& values, float other) {
  return (values.array() - other).square().min(1.0F);
}

// The covariance function, with its hyperparameters converted from logarithms.
struct Kernel {
  explicit Kernel(const Covariance& covariance)
      : features(static_cast<Index>(covariance.features)),
        weights(features),
        signal(static_cast<float>(std::exp(covariance.logarithms[covariance.features]))),
        noise(static_cast<float>(std::exp(covariance.logarithms.back()) + least_noise)) {
    for (Index f = 0; f < features; ++f) weights[f] = static_cast<float>(std::exp(covariance.logarithms[f]));
  }

  // For some rows of `points`, sets `joint` to the weighted distance from `other`, and `sum` to the constant and the
  // features' own effects.
  template <int Rows>
  void add_features(const Matrix& points, Index first, Matrix::ConstRowXpr other, Column& joint, Column& sum) const {
    using Block = Eigen::Array<float, Rows, 1>;
    Block weighted = Block::Zero();
    Block alone = Block::Constant(constant_variance);
    for (Index f = 0; f < features; ++f) {
      const Eigen::Map<const Block> values(points.col(f).data() + first);
      const Block apart = distances(values, other[f]);
      weighted += weights[f] * apart;
      alone += own_effect * weights[f] / (1 + own_effect_decay * apart);
    }
    joint.segment<Rows>(first) = weighted;
    sum.segment<Rows>(first) = alone;
  }

  // The covariances between the first `count` rows of `points` and row `other` of `others`.
  Vector between(const Matrix& points, Index count, const Matrix& others, Index other) const {
    Column joint(count);
    Column sum(count);
    // A search spends most of its time here, so it goes through blocks of rows whose sums stay in registers.
    constexpr int block = 8;
    for (Index first = 0; first < count && count >= block; first += block)
      add_features<block>(points, std::min(first, count - block), others.row(other), joint, sum);
    for (Index row = 0; row < count && count < block; ++row)
      add_features<1>(points, row, others.row(other), joint, sum);
    joint = (3 * joint).sqrt();
    sum += signal * (1 + joint) * (-joint).exp();
    for (Index t = features; t < points.cols(); ++t) {
      sum += trend_variance * others(other, t) * points.col(t).head(count).array();
    }
    return sum;
  }

  // The variance at a point, less that of the constant and the trends.
  float variance() const { return signal + own_effect * weights.sum(); }

  float own(const Matrix& points, Index row) const {
    return variance() + constant_variance +
           trend_variance * points.row(row).tail(points.cols() - features).squaredNorm();
  }

  Index features;
  Vector weights;
  float signal;
  float noise;
};

// The gradient of the log marginal likelihood with respect to Covariance::logarithms. Values for pairs of points are
// stored as a lower triangle, packed by columns.
class Likelihood {
 public:
  Likelihood(Index features, const Matrix& points, std::span<const double> targets)
      : count_(points.rows()), targets_(count_), distances_(count_ * (count_ - 1) / 2, features) {
    for (Index f = 0; f < features; ++f) {
      for (Index j = 0, at = 0; j < count_; at += count_ - ++j) {
        const Index below = count_ - j - 1;
        distances_.col(f).segment(at, below) = distances(points.col(f).tail(below), points(j, f));
      }
    }
    own_effects_ = own_effect / (1 + own_effect_decay * distances_.array());
    const Matrix trends = points.rightCols(points.cols() - features);
    fixed_ = (trend_variance * trends.lazyProduct(trends.transpose())).array() + constant_variance;
    for (Index k = 0; k < count_; ++k) targets_[k] = static_cast<float>(targets[k]);
  }

  // Nothing if rounding has made the matrix indefinite.
  std::optional<Vector> gradient(const Kernel& kernel) const {
    const Column scaled = (3 * (distances_ * kernel.weights).array()).sqrt();
    const Column decay = kernel.signal * (-scaled).exp();
    const Column joint = (1 + scaled) * decay;
    const Column pairs = joint + (own_effects_ * kernel.weights).array();
    Matrix full = fixed_;
    full.diagonal().array() += kernel.variance() + kernel.noise;
    for (Index j = 0, at = 0; j < count_; at += count_ - ++j) {
      full.col(j).tail(count_ - j - 1).array() += pairs.segment(at, count_ - j - 1);
    }
    const Eigen::LLT<Matrix> factor(full);
    if (factor.info() != Eigen::Success) return std::nullopt;
    const Matrix inverse = factor.solve(Matrix::Identity(count_, count_));
    const Vector alpha = inverse * targets_;
    Vector slopes(pairs.size());
    for (Index j = 0, at = 0; j < count_; at += count_ - ++j) {
      const Index below = count_ - j - 1;
      slopes.segment(at, below) = alpha[j] * alpha.tail(below) - inverse.col(j).tail(below);
    }
    const float diagonal = (alpha.squaredNorm() - inverse.trace()) / 2;
    const Vector by_distance = -1.5F * slopes.array() * decay;
    Vector gradient(kernel.features + 2);
    for (Index f = 0; f < kernel.features; ++f) {
      gradient[f] = kernel.weights[f] *
                    (distances_.col(f).dot(by_distance) + own_effects_.col(f).dot(slopes) + own_effect * diagonal);
    }
    gradient[kernel.features] = (slopes.array() * joint).sum() + diagonal * kernel.signal;
    gradient[kernel.features + 1] = diagonal * (kernel.noise - static_cast<float>(least_noise));
    return gradient;
  }

 private:
  Index count_;
  Vector targets_;
  Matrix distances_;  ///< A row for each pair, and a column for each feature.
  Matrix own_effects_;
  Matrix fixed_;
};

}  // namespace

Covariance Covariance::initial(const std::vector<double>& weights, std::size_t trends) {
  constexpr double most_total_weight = 3;  // With more, no two points with many features would correlate.
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Covariance covariance{weights.size(), trends};
  for (const double weight : weights)
    covariance.logarithms.push_back(std::log(weight * std::min(1.0, most_total_weight / total)));
  covariance.logarithms.insert(covariance.logarithms.end(), {std::log(expected_signal), std::log(expected_noise)});
  return covariance;
}

// Resilient propagation: each number has its own step, which grows while the gradient keeps its sign.
void Covariance::fit(std::span<const float> points, std::span<const double> targets, const Covariance& expected,
                     int steps) {
  const Likelihood likelihood(static_cast<Index>(features), rows_of(points, width()), targets);
  std::vector<double> moves(logarithms.size());
  for (int step = 0; step < steps; ++step) {
    const auto gradient = likelihood.gradient(Kernel(*this));
    if (!gradient || !gradient->allFinite()) {
      logarithms = expected.logarithms;
      return;
    }
    for (std::size_t k = 0; k < logarithms.size(); ++k) {
      const double spread = k < features ? weight_spread : k == features ? signal_spread : noise_spread;
      const double slope =
          (*gradient)[static_cast<Index>(k)] - (logarithms[k] - expected.logarithms[k]) / (spread * spread);
      const double size = step == 0 ? 0.3 : std::abs(moves[k]) * (slope * moves[k] > 0 ? 1.3 : 0.5);
      moves[k] = std::copysign(std::min(size, 1.0), slope);
      logarithms[k] += moves[k];
    }
  }
}

// With L the Cholesky factor of the observations' covariance, and k a watched point's covariance with the observations,
// the state keeps L^-1 k for every watched point. A new observation adds a row to L and an element to each L^-1 k.
class GaussianProcess::State {
 public:
  State(const Covariance& covariance, Index capacity, Index slots)
      : kernel(covariance),
        width(covariance.width()),
        observed(capacity, static_cast<Index>(width)),
        factor(capacity, capacity),
        solved_targets(Vector::Zero(capacity)),
        watched(slots, static_cast<Index>(width)),
        solved(slots, capacity),
        means(slots),
        variances(slots) {}

  void observe(const Matrix& points, Index row) {
    Vector links = kernel.between(observed, count, points, row);
    factor.topLeftCorner(count, count).triangularView<Eigen::Lower>().solveInPlace(links);
    const float pivot = std::sqrt(std::max(kernel.own(points, row) - links.squaredNorm(), 0.0F) + kernel.noise);
    observed.row(count) = points.row(row);
    factor.row(count).head(count) = links;
    factor(count, count) = pivot;
    if (used > 0) {
      Vector column = kernel.between(watched, used, points, row);
      column.noalias() -= solved.topLeftCorner(used, count) * links;
      solved.col(count).head(used) = column / pivot;
      variances.head(used).array() -= solved.col(count).head(used).array().square();
    }
    ++count;
    weights.reset();
  }

  Kernel kernel;
  std::size_t width;
  Index count = 0;
  Matrix observed;
  Matrix factor;
  Vector solved_targets;
  Index used = 0;
  Matrix watched;
  Matrix solved;
  Vector means;
  Vector variances;
  std::optional<Vector> weights;  // Of the observed points in a prediction, once one has been made.
};

GaussianProcess::GaussianProcess(const Covariance& covariance, std::span<const float> observed, std::size_t capacity,
                                 std::size_t slots)
    : state_(std::make_unique<State>(covariance, static_cast<Index>(capacity), static_cast<Index>(slots))) {
  const Matrix points = rows_of(observed, state_->width);
  for (Index row = 0; row < points.rows(); ++row) state_->observe(points, row);
}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::observe(std::span<const float> point) { state_->observe(rows_of(point, state_->width), 0); }

void GaussianProcess::watch(std::span<const std::size_t> slots, std::span<const float> points) {
  State& state = *state_;
  const Matrix rows = rows_of(points, state.width);
  Matrix links(state.count, rows.rows());  // A column for each point.
  for (Index k = 0; k < rows.rows(); ++k) links.col(k) = state.kernel.between(state.observed, state.count, rows, k);
  if (links.size() > 0) {
    state.factor.topLeftCorner(state.count, state.count).triangularView<Eigen::Lower>().solveInPlace(links);
  }
  for (Index k = 0; k < rows.rows(); ++k) {
    const auto slot = static_cast<Index>(slots[k]);
    state.used = std::max(state.used, slot + 1);
    state.watched.row(slot) = rows.row(k);
    state.solved.row(slot).head(state.count) = links.col(k);
    state.means[slot] = links.col(k).dot(state.solved_targets.head(state.count));
    state.variances[slot] = state.kernel.own(rows, k) - links.col(k).squaredNorm();
  }
}

void GaussianProcess::set_targets(std::span<const std::optional<double>> targets) {
  State& state = *state_;
  state.weights.reset();
  Vector predicted = Vector::Zero(state.count);
  for (Index k = 0; k < state.count; ++k) {
    const auto& target = targets[k];
    const float surprise = target ? (static_cast<float>(*target) - predicted[k]) / state.factor(k, k) : 0;
    state.solved_targets[k] = surprise;
    predicted.tail(state.count - k) += surprise * state.factor.col(k).segment(k, state.count - k);
  }
  state.means.head(state.used).noalias() =
      state.solved.topLeftCorner(state.used, state.count) * state.solved_targets.head(state.count);
}

std::span<const float> GaussianProcess::means() const {
  return {state_->means.data(), static_cast<std::size_t>(state_->used)};
}

std::span<const float> GaussianProcess::variances() const {
  return {state_->variances.data(), static_cast<std::size_t>(state_->used)};
}

std::vector<float> GaussianProcess::predict(std::span<const float> points) const {
  State& state = *state_;
  const bool is_solved = state.weights.has_value();
  Vector& weights = is_solved ? *state.weights : state.weights.emplace(state.solved_targets.head(state.count));
  for (Index k = state.count - 1; k >= 0 && !is_solved; --k) {
    const Index below = state.count - k - 1;
    weights[k] = (weights[k] - state.factor.col(k).segment(k + 1, below).dot(weights.tail(below))) / state.factor(k, k);
  }
  const Matrix rows = rows_of(points, state.width);
  std::vector<float> means;
  for (Index k = 0; k < rows.rows(); ++k)
    means.push_back(state.kernel.between(state.observed, state.count, rows, k).dot(weights));
  return means;
}

}  // namespace cltune
