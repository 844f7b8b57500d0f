#include "search/model/prior_model.hpp"

#include <cmath>

#include "search/model/scores.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_fastest = 128;
constexpr std::size_t most_prior_points = 96;
constexpr float failure_score = -2;
constexpr int prior_fitting_steps = 10;

}  // namespace

std::vector<std::size_t> leaders_and_sample(std::size_t count, std::size_t leading, std::size_t most, Random& random) {
  std::vector<std::size_t> chosen;
  for (std::size_t k = 0; k < count && chosen.size() < most; ++k) {
    if (k < leading || random.below(count - k) < most - chosen.size()) chosen.push_back(k);
  }
  return chosen;
}

PriorModel::PriorModel(const Prior& prior, const std::vector<std::vector<Value>>& values, const Encoding& encoding,
                       Random& random)
    : encoding_(encoding),
      known_(prior.known),
      covariance_(Covariance::initial(encoding.weights(), 0)),
      failures_(values) {
  std::vector<double> objectives;
  for (const auto& [configuration, objective] : prior.rows) {
    failures_.learn(configuration, !objective);
    if (objective) {
      objectives.push_back(*objective);
      if (fastest_.size() < most_fastest) fastest_.push_back(configuration);
    } else {
      scores_[configuration] = failure_score;
    }
  }
  failures_.update();
  std::vector<double> scores = scores_of(objectives);
  if (scores.size() == 1) scores.front() = 1;  // A prior with one result is assumed to hold a winner.
  for (std::size_t k = 0; k < scores.size(); ++k) scores_[prior.rows[k].configuration] = static_cast<float>(scores[k]);

  std::vector<float> points;
  std::vector<double> targets;
  for (const std::size_t k : leaders_and_sample(scores.size(), most_prior_points / 3, most_prior_points, random)) {
    encoding.append(prior.rows[k].configuration, points);
    targets.push_back(scores[k]);
  }
  covariance_.fit(points, targets, Covariance(covariance_), prior_fitting_steps);
  process_ = std::make_unique<GaussianProcess>(covariance_, points, targets.size(), 0);
  process_->set_targets(std::vector<std::optional<double>>(targets.begin(), targets.end()));
}

std::vector<float> PriorModel::scores(const std::vector<ValueIndices>& configurations) const {
  std::vector<float> scores(configurations.size());
  std::vector<std::pair<std::size_t, float>> missing;  // With the chance of success.
  std::vector<float> points;
  ValueIndices seen;
  for (std::size_t k = 0; k < configurations.size(); ++k) {
    seen = configurations[k];
    for (std::size_t p = 0; p < seen.size(); ++p) seen[p] = known_[p] ? seen[p] : 0;
    if (const auto found = scores_.find(seen); found != scores_.end()) {
      scores[k] = found->second;
    } else {
      missing.emplace_back(k, failures_.chance_of_success(seen));
      encoding_.append(seen, points);
    }
  }
  if (missing.empty()) return scores;
  const std::vector<float> guesses = process_->predict(points);
  for (std::size_t k = 0; k < missing.size(); ++k)
    scores[missing[k].first] = std::lerp(failure_score, guesses[k], missing[k].second);
  return scores;
}

}  // namespace cltune
