#include "search/model/surrogate.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "search/model/scores.hpp"

namespace cltune {
namespace {

// A step costs O(n^2) in the number of results that the Gaussian process holds, and a fit costs O(n^3).
constexpr std::size_t most_modelled = 200;
constexpr std::size_t most_fitted = 80;
constexpr std::size_t steps_between_rebuilds = 64;
constexpr std::size_t most_unanswered = 128;

constexpr std::size_t first_fit = 8;
constexpr int fitting_steps = 8;

// How far priors are trusted before any result: the share of their scores, and of their feature weights, that is used.
constexpr float prior_share = 0.45F;
constexpr double weight_share = 0.5;

// An improvement counts only beyond a margin, which makes early choices explore more. The margin has halved after
// margin_halved_at results.
constexpr float first_margin = 0.7F;
constexpr float first_margin_with_priors = 0.3F;
constexpr float margin_halved_at = 25;

}  // namespace

Surrogate::Surrogate(const ConfigurationSet& set, const Launches& launches, const std::vector<Prior>& priors,
                     std::size_t slots, Random& random)
    : random_(random),
      encoding_(set.values(), set.names(), LaunchFeatures(set, launches)),
      resources_(set.values()),
      expected_(Covariance::initial(encoding_.weights(), priors.size() + ResourceModel::figures)),
      slots_(slots) {
  prior_models_.reserve(priors.size());
  for (const auto& prior : priors) prior_models_.emplace_back(prior, set.values(), encoding_, random);
  float total_weight = 0;
  for (const auto& prior_model : prior_models_) total_weight += prior_model.weight();
  const Covariance initial = expected_;
  for (const auto& prior_model : prior_models_) {
    const float share = shares_.emplace_back(prior_model.weight() / total_weight);
    for (std::size_t k = 0; k < initial.features; ++k) {
      expected_.logarithms[k] +=
          weight_share * share * (prior_model.covariance().logarithms[k] - initial.logarithms[k]);
    }
  }
  covariance_ = expected_;
}

std::vector<float> Surrogate::points_of(const std::vector<ValueIndices>& configurations) const {
  std::vector<std::vector<float>> trends;
  trends.reserve(prior_models_.size());
  for (const auto& prior_model : prior_models_) trends.push_back(prior_model.scores(configurations));
  std::vector<float> points;
  for (std::size_t k = 0; k < configurations.size(); ++k) {
    encoding_.append(configurations[k], points);
    for (const auto& trend : trends) points.push_back(trend[k]);
    points.resize(points.size() + ResourceModel::figures);
    describe_resources(configurations[k], &points[k * covariance_.width()]);
  }
  return points;
}

void Surrogate::describe_resources(const ValueIndices& configuration, float* point) const {
  constexpr std::size_t count = ResourceModel::figures;
  resources_.describe(configuration, std::span<float, count>(point + covariance_.width() - count, count));
}

float Surrogate::prior_mean(const float* point) const {
  const float lead = prior_models_.empty() ? encoding_.lead(point) : 0;
  return lead + prior_share * std::inner_product(shares_.begin(), shares_.end(), point + covariance_.features, 0.0F);
}

std::size_t Surrogate::entry_for(const ValueIndices& configuration) {
  const auto [found, added] = entry_numbers_.try_emplace(configuration, entries_.size());
  if (!added) return found->second;
  improvements_.clear();
  entries_.push_back({configuration, points_of({configuration})});
  if (modelled_.size() >= capacity_) process_.reset();
  if (process_) {
    process_->observe(entries_.back().point);
    modelled_.push_back(found->second);
  }
  return found->second;
}

void Surrogate::expect(const ValueIndices& configuration) { entry_for(configuration); }

void Surrogate::learn(const ValueIndices& configuration, std::optional<double> objective) {
  Entry& entry = entries_[entry_for(configuration)];
  answered_ += entry.answered ? 0 : 1;
  entry.answered = true;
  entry.objective = objective;
  improvements_.clear();
  targets_current_ = false;
  if (answered_ >= first_fit && answered_ > fitted_at_ + fitted_at_ / 5) process_.reset();
}

void Surrogate::place(const std::vector<std::size_t>& slots, const std::vector<ValueIndices>& candidates) {
  const std::vector<float> points = points_of(candidates);
  const std::size_t width = covariance_.width();
  for (std::size_t k = 0; k < slots.size(); ++k) {
    candidates_.resize(std::max(candidates_.size(), slots[k] + 1));
    candidate_leads_.resize(candidates_.size());
    candidate_points_.resize(candidates_.size() * width);
    candidates_[slots[k]] = candidates[k];
    candidate_leads_[slots[k]] = prior_mean(&points[k * width]);
    std::copy_n(&points[k * width], width, &candidate_points_[slots[k] * width]);
  }
  if (process_) process_->watch(slots, points);
  if (improvements_.empty()) return;
  improvements_.resize(candidates_.size());
  for (const std::size_t slot : slots) improvements_[slot] = improvement_at(slot);
}

// Each correct entry's score minus the priors' mean for it. Also sets best_, the score to improve on.
std::vector<std::optional<double>> Surrogate::targets_of(const std::vector<std::size_t>& entries) {
  std::vector<double> objectives;
  for (const std::size_t k : entries) {
    if (const auto& objective = entries_[k].objective) objectives.push_back(*objective);
  }
  const std::vector<double> scores = scores_of(objectives);
  // With no result yet, assume about the score of the best of a few dozen results.
  best_ = static_cast<float>(scores.empty() ? 2 : *std::ranges::max_element(scores));
  std::vector<std::optional<double>> targets;
  auto score = scores.begin();
  for (const std::size_t k : entries) {
    auto& target = targets.emplace_back();
    if (entries_[k].objective) target = *score++ - prior_mean(entries_[k].point.data());
  }
  return targets;
}

void Surrogate::rebuild() {
  if (resources_.update()) {
    for (Entry& entry : entries_) describe_resources(entry.configuration, entry.point.data());
    for (std::size_t k = 0; k < candidates_.size(); ++k)
      describe_resources(candidates_[k], &candidate_points_[k * covariance_.width()]);
  }
  std::vector<std::pair<double, std::size_t>> answered;
  std::vector<std::size_t> unanswered;
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    if (entries_[k].answered)
      answered.emplace_back(entries_[k].objective.value_or(std::numeric_limits<double>::max()), k);
    if (!entries_[k].answered && unanswered.size() < most_unanswered) unanswered.push_back(k);
  }
  std::ranges::sort(answered);
  modelled_.clear();
  for (const std::size_t k : leaders_and_sample(answered.size(), most_modelled / 2, most_modelled, random_)) {
    modelled_.push_back(answered[k].second);
  }
  if (answered_ > fitted_at_ && answered_ >= first_fit) {
    const auto all_targets = targets_of(modelled_);
    std::vector<float> points;
    std::vector<double> targets;
    for (const std::size_t k : leaders_and_sample(modelled_.size(), most_fitted / 2, most_fitted, random_)) {
      const std::optional<double>& target = all_targets[k];
      if (!target) continue;
      points.insert(points.end(), entries_[modelled_[k]].point.begin(), entries_[modelled_[k]].point.end());
      targets.push_back(*target);
    }
    if (!targets.empty()) covariance_.fit(points, targets, expected_, fitting_steps);
    fitted_at_ = answered_;
  }
  modelled_.insert(modelled_.end(), unanswered.begin(), unanswered.end());
  std::vector<float> points;
  for (const std::size_t k : modelled_) points.insert(points.end(), entries_[k].point.begin(), entries_[k].point.end());
  capacity_ = modelled_.size() + steps_between_rebuilds;
  process_ = std::make_unique<GaussianProcess>(covariance_, points, capacity_, slots_);
  std::vector<std::size_t> slots(candidates_.size());
  std::iota(slots.begin(), slots.end(), 0);
  process_->watch(slots, candidate_points_);
  targets_current_ = false;
}

float Surrogate::improvement_at(std::size_t slot) const {
  const float margin = (prior_models_.empty() ? first_margin : first_margin_with_priors) /
                       (1 + static_cast<float>(answered_) / margin_halved_at);
  return expected_improvement(process_->means()[slot] + candidate_leads_[slot], process_->variances()[slot],
                              best_ + margin);
}

const std::vector<float>& Surrogate::expected_improvements() {
  if (!process_) rebuild();
  if (!std::exchange(targets_current_, true)) process_->set_targets(targets_of(modelled_));
  for (std::size_t slot = improvements_.size(); slot < candidates_.size(); ++slot)
    improvements_.push_back(improvement_at(slot));
  return improvements_;
}

}  // namespace cltune
