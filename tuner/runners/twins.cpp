#include "runners/twins.hpp"

#include <utility>

#include "runners/wire_fields.hpp"
#include "space/fingerprint.hpp"
#include "space/fingerprint_walk.hpp"

namespace cltune {

TwinFinder::TwinFinder(const Space& space) : space_(space) {
  FingerprintWalk walk(space);
  walk.add(space.test.checks);
  std::set<std::size_t> slots = buffer_reads(space);
  slots.insert(walk.reads().begin(), walk.reads().end());
  tested_slots_.assign(slots.begin(), slots.end());
}

void TwinFinder::share_build(LaunchPlan& plan) {
  if (plan.options.empty() || space_.generator) return;
  const auto [shared, is_new] = shared_options_.try_emplace(plan.build(), plan.options);
  if (is_new) {
    if (!text_) text_.emplace(space_.source);
    if (const auto text = text_->digest(shared->first))
      shared->second = options_by_text_.try_emplace(*text, plan.options).first->second;
  }
  plan.options = shared->second;
}

std::string TwinFinder::key(const Scope& scope, const LaunchPlan& plan) const {
  Fingerprint key;
  if (space_.generator) key.add(scope.program().source);
  for (const std::size_t slot : tested_slots_) {
    if (space_.slots.is_parameter(slot)) key.add(expr::repr(scope.values()[slot]));
  }
  return key.add(wire::encode(plan)).digest();
}

bool TwinOutcomes::hold_back(const std::string& key, const Parameters& parameters) {
  const auto [found, is_new] = families_.try_emplace(key, Family{parameters});
  Family& family = found->second;
  if (is_new) {
    unanswered_keys_.emplace(parameters, key);
  } else if (family.outcome) {
    answered_.push_back({parameters, *family.outcome, family.first});
  } else {
    family.waiting.push_back(parameters);
  }
  return !is_new;
}

void TwinOutcomes::answer(const Parameters& parameters, const Ending& ending) {
  const auto key = unanswered_keys_.extract(parameters);
  if (!key) return;
  Family& family = families_.at(key.mapped());
  if (const auto* outcome = std::get_if<Outcome>(&ending)) {
    // A twin has no build of its own, but a build that ran out of time is stored with the limit that it had.
    const double build_ms = outcome->status() == Status::timed_out ? outcome->build_ms : 0;
    family.outcome = {.verdict = outcome->verdict,
                      .build_ms = build_ms,
                      .resources = outcome->resources,
                      .dismissal = outcome->dismissal};
  }
  for (auto& twin : std::exchange(family.waiting, {}))
    answered_.push_back({std::move(twin), family.outcome ? *family.outcome : ending, family.first});
  if (!family.outcome) families_.erase(key.mapped());  // The fault of the machine may have passed by the next twin.
}

std::optional<TwinOutcomes::Twin> TwinOutcomes::take() {
  if (answered_.empty()) return std::nullopt;
  Twin twin = std::move(answered_.front());
  answered_.pop_front();
  return twin;
}

}  // namespace cltune
