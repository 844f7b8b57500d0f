#include "tuning/proposal_source.hpp"

#include <algorithm>

#include "lookup/similar_tunings.hpp"
#include "space/fingerprint.hpp"
#include "tuning/planned_launches.hpp"

namespace cltune {

ProposalSource::ProposalSource(const Space& space, const RunResults& results, const ConfigurationSet& set,
                               const RunOptions& options, Strategy* strategy, const std::vector<Parameters>& listed,
                               const Launches& launches)
    : results_(results),
      set_(set),
      is_search_(strategy != nullptr),
      force_(options.force),
      queue_(set, strategy,
             {is_search_ ? options.budget : std::nullopt, options.time.has_value(), is_search_ && options.auto_stop},
             compiled_parameters(space), launches) {
  default_ = results.domain().default_configuration();
  for (auto& configuration : valid_among(options.leave_out)) left_out_.insert(std::move(configuration));
  for (const auto& entry : results.entries()) kept_ += !is_missing(entry.first) && !left_out_.contains(entry.first);

  if (is_search_) {
    starts_ = valid_among(
        best_under_other_drivers(results.writer().reader(), results.writer().key(), results.writer().tuning()));
    if (default_) starts_.insert(starts_.begin(), *default_);
  }
  for (auto& configuration : valid_among(listed)) starts_.push_back(std::move(configuration));
  std::erase_if(starts_, [this](const auto& configuration) { return !is_missing(configuration); });

  if (!is_search_) {
    planned_ = starts_.size();
    return;
  }
  if (set.size()) planned_ = *set.size() - kept_ - left_out_.size();
  if (options.budget) planned_ = std::min(planned_.value_or(*options.budget), *options.budget);
}

bool ProposalSource::is_missing(const ValueIndices& configuration) const {
  if (left_out_.contains(configuration)) return false;
  const auto known = results_.entries().find(configuration);
  return known == results_.entries().end() || (force_ && !known->second.is_refuted());
}

void ProposalSource::resume() {
  for (const auto& [configuration, entry] : results_.entries()) {
    if (!is_missing(configuration)) queue_.recall(configuration, entry.score_or_estimate());
  }
  for (const auto& configuration : left_out_) queue_.exclude(configuration);
  for (const auto& configuration : starts_) queue_.start_with(configuration);
}

bool ProposalSource::hear(const std::vector<BuildState>& builds) {
  bool matters = false;
  for (const auto& [options, ms, has_ended, resources] : builds)
    matters |= queue_.hear({build_key(options), ms, has_ended, resources});
  return matters;
}

std::vector<ValueIndices> ProposalSource::valid_among(const std::vector<Parameters>& listed) const {
  std::vector<ValueIndices> valid;
  for (const auto& parameters : listed) {
    const auto configuration = results_.domain().find(parameters);
    if (configuration && results_.domain().allows(*configuration)) valid.push_back(*configuration);
  }
  return valid;
}

}  // namespace cltune
