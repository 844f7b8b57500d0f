#include "search/model/prior_model.hpp"

#include "search/model/failures.hpp"
#include "search/model/scores.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_fastest = 128;
constexpr std::size_t most_prior_points = 96;
constexpr std::size_t most_inspected = 300;
constexpr int prior_fitting_steps = 10;

}  // namespace

std::vector<std::size_t> leaders_and_sample(std::size_t count, std::size_t leading, std::size_t most, Random& random) {
  std::vector<std::size_t> chosen;
  for (std::size_t k = 0; k < count && chosen.size() < most; ++k) {
    if (k < leading || random.below(count - k) < most - chosen.size()) chosen.push_back(k);
  }
  return chosen;
}

PriorModel::PriorModel(const Prior& prior, const Encoding& encoding, Random& random)
    : encoding_(encoding), known_(prior.known), covariance_(Covariance::initial(encoding.kinds(), 0)) {
  std::vector<float> points;
  std::vector<bool> failed;
  for (const std::size_t k : leaders_and_sample(prior.rows.size(), 0, most_inspected, random)) {
    encoding.append(prior.rows[k].configuration, points);
    failed.push_back(!prior.rows[k].objective);
  }
  const bool scattered = failures_are_scattered(covariance_, points, failed);
  std::vector<std::optional<double>> objectives;
  for (const auto& row : prior.rows) {
    if (row.objective || !scattered) objectives.push_back(row.objective);
    if (row.objective && fastest_.size() < most_fastest) fastest_.push_back(row.configuration);
  }
  std::vector<double> scores = scores_of(objectives);
  if (scores.size() == 1) scores.front() = 1;  // A prior with one result is assumed to hold a winner.
  for (std::size_t k = 0; k < scores.size(); ++k) scores_[prior.rows[k].configuration] = static_cast<float>(scores[k]);

  points.clear();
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
  std::vector<std::size_t> missing;
  std::vector<float> points;
  ValueIndices seen;
  for (std::size_t k = 0; k < configurations.size(); ++k) {
    seen = configurations[k];
    for (std::size_t p = 0; p < seen.size(); ++p) seen[p] = known_[p] ? seen[p] : 0;
    if (const auto found = scores_.find(seen); found != scores_.end()) {
      scores[k] = found->second;
    } else {
      missing.push_back(k);
      encoding_.append(seen, points);
    }
  }
  if (missing.empty()) return scores;
  const std::vector<float> guesses = process_->predict(points);
  for (std::size_t k = 0; k < missing.size(); ++k) scores[missing[k]] = guesses[k];
  return scores;
}

}  // namespace cltune
