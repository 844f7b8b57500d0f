#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lookup/revision_reader.hpp"
#include "space/scope.hpp"

/// Predicts which configuration is fastest at a problem, from times at the problems around it. The exported header
/// repeats this method in C.
namespace cltune {

/// How many of a tuning's best configurations a prediction considers, and the most that a portfolio holds.
inline constexpr std::size_t portfolio_size = 8;

/// How many tunings a prediction rests on, for sizes that vary in so many dimensions.
constexpr std::size_t neighbours_for(std::size_t dimensions) { return 4 + 2 * dimensions; }

/// A kernel may take another path where a size is a multiple of its vectors' width, or of its tiles'. Each of 2, 4, 16
/// and 64 that divides only one of two sizes counts as this much distance between their logarithms.
inline constexpr double alignment_distance = 0.1;

/// Times are noisy, so the nearest tuning must not outweigh all the others. This is added to each squared distance.
inline constexpr double least_squared_distance = 0.01;

/// What is assumed of a configuration where it was not measured: this loss, on top of its losses elsewhere.
inline constexpr double unmeasured_penalty = 1.5;

/// A configuration counts as measured all around a problem if the neighbours that have it hold this share of the
/// weight.
inline constexpr double least_known_share = 0.9;

inline constexpr int weight_corrections = 16;

/// Weights whose magnitudes add up to more than this extrapolate too far.
inline constexpr double largest_weight_sum = 1.5;

/// A configuration's objective in a tuning, over that of the first of `ranking`. Nothing if it has none there.
std::optional<double> loss_at(const db::Reader& reader, db::Id tuning, const std::vector<db::RankedRow>& ranking,
                              db::Id configuration);

/// A tuning, and its shape_distance from the problem that is asked for.
struct NearTuning {
  const ShapedTuning* tuning = nullptr;
  double distance = 0;
};

/// A configuration, and the nearest tuning in which it is among the best.
struct Predicted {
  const db::RankedRow* row = nullptr;
  const db::TuningRow* tuning = nullptr;
  double log_loss = 0;
};

/// Predicts from the tunings of one revision. It keeps the terms that do not depend on the problem that is asked for.
class Predictor {
 public:
  /// Both arguments must outlive it.
  Predictor(const Program& program, RevisionReader& stored) : program_(program), stored_(stored) {}

  /// The best configurations of the nearest of `tunings`, which come nearest first, in the order of their predicted
  /// times at `asked`. They need not be valid there. Empty if fewer than two tunings have a result.
  std::vector<Predicted> by_predicted_time(const std::vector<NearTuning>& tunings, const Problem& asked);

 private:
  class Prediction;

  /// How one configuration did in one tuning.
  struct Term {
    std::optional<double> log_loss;
    std::optional<double> rounds;
  };
  using Terms = std::unordered_map<db::Id, Term>;

  const Program& program_;
  RevisionReader& stored_;
  std::map<std::pair<db::Id, db::Id>, Terms> terms_;  // By the device that rounds are counted for, and the tuning.
};

}  // namespace cltune
