#include "lookup/layers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/values.hpp"
#include "lookup/doubts.hpp"
#include "lookup/prediction.hpp"
#include "lookup/revision.hpp"
#include "platform/files.hpp"
#include "space/constraints/enumeration.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_untuned_tries = 100;
// A configuration that was this many times slower than the first guess is not worth an application's launches.
constexpr double slowest_contender = 2;

}  // namespace

Layers::Layers(const Space& space, const std::string& own, const std::vector<std::string>& shipped)
    : present_(std::make_shared<const StoredSpace>(StoredSpace{0, space.verified(), space, space.path})) {
  add(own, /*must_exist=*/false);
  for (const auto& path : shipped) add(path, /*must_exist=*/true);
}

void Layers::add(const std::string& path, bool must_exist) {
  if (must_exist && is_absent(path)) throw DatabaseError(path + ": no such database; make one with `cltune export`");
  Layer layer{db::open_to_read(path)};
  if (!layer.connection) return;
  {
    const db::Transaction one_view(*layer.connection, db::Connection::Mode::read);
    const db::Reader reader(*layer.connection);
    const Space& space = present_->space;
    const auto row = reader.space(space.name, revision_fingerprint(reader, space));
    if (!row) return;
    layer.stored = std::make_shared<const StoredSpace>(StoredSpace{row->id, row->verified, space, space.path});
    for (auto& failure : reader.wrong_results_of_revision(row->id)) layer.wrong.insert(std::move(failure.parameters));
    layer.failed_trials = SizeDoubts(reader, *layer.stored).failures();
    for (const auto& [tuning, configuration] : outdated_verdicts(reader, *row, space).unchecked) {
      if (const auto result = reader.result(tuning, configuration)) layer.unchecked.insert(result->parameters);
    }
  }
  layers_.push_back(std::move(layer));
}

const db::SizeTrial* Layers::failed_trial(const Parameters& parameters) const {
  for (const Layer& layer : layers_) {
    for (const auto& trial : layer.failed_trials) {
      if (trial.parameters == parameters) return &trial;
    }
  }
  return nullptr;
}

bool Layers::is_wrong(const Parameters& parameters, const Layer* except) const {
  return std::any_of(layers_.begin(), layers_.end(),
                     [&](const Layer& layer) { return &layer != except && layer.wrong.contains(parameters); });
}

std::optional<Answer> Layers::stored_best(const Query& query) const {
  const auto rank = [](const Found& found) {
    return std::tuple(found.match == Match::space_default, !found.doubt.empty(), found.match, !found.finished);
  };
  std::optional<Answer> best;
  for (const Layer& layer : layers_) {
    Query own = query;
    own.rules_out = [&](const Parameters& parameters) {
      return (query.rules_out && query.rules_out(parameters)) || layer.unchecked.contains(parameters) ||
             is_wrong(parameters, &layer);
    };
    const db::Transaction one_view(*layer.connection, db::Connection::Mode::read);
    auto found = look_up(db::Reader(*layer.connection), *layer.stored, own);
    if (!found || !has_present_source(present_->space, query, *found)) continue;
    if (best && rank(best->found) <= rank(*found)) continue;
    const auto stored = found->generated ? found->generated : layer.stored;
    best = Answer{stored, std::move(*found), query.problem};
  }
  return best;
}

Answer Layers::best(const Query& query) const {
  auto stored = stored_best(query);
  const db::SizeTrial* failed =
      stored && stored->found.match > Match::other_driver ? failed_trial(stored->found.parameters) : nullptr;
  if (failed != nullptr) {
    Query stricter = query;
    stricter.rules_out = [&](const Parameters& parameters) { return failed_trial(parameters) != nullptr; };
    stored = stored_best(stricter);
  }
  if (stored) return std::move(*stored);
  const Space& space = present_->space;
  const std::string where = query.device.name + (query.problem.empty() ? "" : " at " + to_text(query.problem));
  if (space.generator)
    throw InputError(space.name + ": its source is generated, so it must be tuned before it can run on " + where);
  const Domain domain(Scope(space, query.problem, query.device));
  const auto unmeasured = [&](const ValueIndices& configuration) -> std::optional<Answer> {
    Parameters parameters = domain.parameters_of(configuration);
    auto plan = is_wrong(parameters, nullptr) || failed_trial(parameters) != nullptr
                    ? std::nullopt
                    : valid_plan(space, query.problem, query.device, parameters);
    if (!plan) return std::nullopt;
    Found found{std::move(parameters), Match::space_default, std::move(*plan),
                query.device,          query.problem,        query.cache.value_or(CacheMode::cold)};
    found.doubt = "it has not been checked";
    return Answer{present_, std::move(found), query.problem};
  };
  std::vector<std::string> ignored;
  if (const auto configuration = domain.default_configuration(ignored)) {
    if (auto answer = unmeasured(*configuration)) return std::move(*answer);
  }
  for (const auto& configuration : Enumeration(domain).probes(most_untuned_tries)) {
    if (auto answer = unmeasured(configuration)) return std::move(*answer);
  }
  const std::string cause =
      failed == nullptr
          ? "each breaks a constraint, has an empty or too large launch or buffer, or is known to be wrong"
          : fmt::format("{} failed at {} ({}), so it serves only the sizes that it was tuned at",
                        to_text(failed->parameters), to_text(failed->problem), failed->failure.value_or(""));
  throw InputError(fmt::format("{}: no configuration can run on {}: {}", space.name, where, cause));
}

std::vector<Answer> Layers::contenders(Query query, const Answer& first) const {
  std::vector<Answer> answers{first};
  std::set<Parameters> seen{first.found.parameters};
  query.rules_out = [&](const Parameters& parameters) { return seen.contains(parameters); };
  while (seen.size() < portfolio_size && first.found.time && is_verified(*first.stored, first.found)) {
    auto next = stored_best(query);
    if (!next || next->found.match != first.found.match || !is_verified(*next->stored, next->found)) break;
    seen.insert(next->found.parameters);
    const bool is_far_behind = next->found.problem == first.found.problem && next->found.time &&
                               next->found.time->median > slowest_contender * first.found.time->median;
    if (!is_far_behind) answers.push_back(std::move(*next));
  }
  return answers;
}

}  // namespace cltune
