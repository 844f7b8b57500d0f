#include "lookup/shipping.hpp"

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "lookup/doubts.hpp"
#include "lookup/fronts.hpp"
#include "lookup/prediction.hpp"

namespace cltune {
namespace {

using Ids = std::set<db::Id>;

// Sizes at which a constraint's result tends to change: small sizes, and round sizes of every magnitude.
std::set<std::int64_t> probe_sizes() {
  std::set<std::int64_t> sizes;
  for (std::int64_t size = 1; size <= 64; ++size) sizes.insert(size);
  for (int bit = 6; bit <= 32; ++bit) sizes.insert({1LL << bit, (1LL << bit) + 1, 3LL << (bit - 1)});
  for (std::int64_t size = 100; size <= 1'000'000'000; size *= 10) sizes.insert(size);
  return sizes;
}

// Variations of a problem, with one size or all sizes changed.
std::set<Problem> problems_around(const Problem& tuned) {
  std::set<Problem> problems;
  const auto vary = [&](const auto& change) {
    Problem all = tuned;
    for (const auto& [name, size] : tuned) {
      Problem one = tuned;
      one[name] = all[name] = change(size);
      problems.insert(std::move(one));
    }
    problems.insert(std::move(all));
  };
  for (const std::int64_t probe : probe_sizes()) vary([&](std::int64_t) { return probe; });
  // Sizes near the tuned size whose largest power-of-two divisor is 2^bit.
  for (int bit = 0; bit <= 20; ++bit) {
    vary([&](std::int64_t size) { return ((size >> bit) | 1) << bit; });
  }
  return problems;
}

// Copies of the device, each with a lower value of one of the two limits that rule out most configurations.
std::vector<DeviceInfo> with_lower_limits(const DeviceInfo& device) {
  std::vector<DeviceInfo> devices;
  for (const auto limit : {&DeviceLimits::max_work_group_size, &DeviceLimits::local_mem_size}) {
    for (std::uint64_t value = 1; value != 0 && value < device.limits.*limit; value *= 2) {
      devices.push_back(device);
      devices.back().limits.*limit = value;
    }
  }
  return devices;
}

// Finds the runners-up that look-ups can return, by trying the ranking on many likely problems and devices.
class RunnerUpFinder {
 public:
  RunnerUpFinder(const db::Reader& reader, const Space& space, const std::vector<StoredTuning>& tunings)
      : reader_(reader), space_(space) {
    if (space.steps.empty()) return;
    std::set<Problem> problems;
    for (const auto& tuning : tunings) problems.insert(tuning.row.problem);
    std::set<Verdicts*> distinct;
    for (const auto& [id, device] : reader.devices()) {
      for (const auto& problem : problems) distinct.insert(&verdicts_for(problem, device));
    }
    everywhere_tuned_.assign(distinct.begin(), distinct.end());
  }

  Ids reached(const StoredTuning& tuning) {
    const auto ranking = reader_.ranking(tuning.row.id, most_runners_up);
    Ids ids;
    if (ranking.size() <= candidates_per_device) return ids;
    const auto probe = [&](Verdicts& verdicts) {
      for (const auto& row : ranking) {
        const auto [verdict, is_new] = verdicts.valid.try_emplace(row.configuration);
        if (is_new) verdict->second = valid_plan(space_, verdicts.problem, verdicts.device, row.parameters).has_value();
        if (!verdict->second) continue;
        ids.insert(row.configuration);
        if (!ever_wrong(row.configuration)) return;
      }
    };
    probe(verdicts_for(tuning.row.problem, tuning.device));
    // An imported revision has no constraints or launch, so every problem and device gives the same answer.
    if (space_.steps.empty()) return ids;
    for (const auto& problem : problems_around(tuning.row.problem)) probe(verdicts_for(problem, tuning.device));
    for (Verdicts* verdicts : everywhere_tuned_) probe(*verdicts);
    for (const auto& device : with_lower_limits(tuning.device)) probe(verdicts_for(tuning.row.problem, device));
    return ids;
  }

 private:
  // Which configurations are valid for one problem and one set of device limits.
  struct Verdicts {
    Problem problem;
    DeviceInfo device;
    std::map<db::Id, bool> valid;
  };

  Verdicts& verdicts_for(const Problem& problem, const DeviceInfo& device) {
    std::vector<std::uint64_t> limits;
    for (const auto& field : limit_fields()) limits.push_back(device.limits.*field.member);
    return verdicts_.try_emplace({problem, std::move(limits)}, Verdicts{problem, device}).first->second;
  }

  bool ever_wrong(db::Id configuration) {
    const auto [known, is_new] = ever_wrong_.try_emplace(configuration);
    if (is_new) known->second = reader_.ever_wrong(configuration);
    return known->second;
  }

  const db::Reader& reader_;
  const Space& space_;
  std::map<std::pair<Problem, std::vector<std::uint64_t>>, Verdicts> verdicts_;
  std::vector<Verdicts*> everywhere_tuned_;  // Each tuned problem on each stored device.
  std::map<db::Id, bool> ever_wrong_;
};

// The default may leave parameters out, so any configuration that agrees with it could be the default.
Ids possible_defaults(const db::Reader& reader, const Space& space, db::Id tuning) {
  Ids ids;
  if (!space.default_parameters) return ids;
  const auto agrees = [](const Value& a, const Value& b) {
    return a.index() != b.index() || a == b;  // 1 may stand for 1.0.
  };
  for (const auto& result : reader.results(tuning)) {
    const auto has = [&](const auto& wanted) {
      const auto found = result.parameters.find(wanted.first);
      return found != result.parameters.end() && agrees(found->second, wanted.second);
    };
    if (std::all_of(space.default_parameters->begin(), space.default_parameters->end(), has)) {
      ids.insert(result.configuration);
    }
  }
  return ids;
}

// Adds the results of `tuning` that look-ups use to compare or reject the configurations that other tunings offer.
void add_cross_references(const db::Reader& reader, const StoredTuning& tuning, const Ids& offered,
                          const Ids& candidates, Ids& kept) {
  for (const auto& result : reader.results(tuning.row.id)) {
    if (candidates.contains(result.configuration)) kept.insert(result.configuration);
    // A tuning without a winner keeps one failure, so that the tuning and its device stay in the export.
    if (result.failure && (offered.contains(result.configuration) || kept.empty())) kept.insert(result.configuration);
  }
}

bool failed_elsewhere(const db::Reader& reader, const StoredTuning& tuning, db::Id configuration) {
  const auto peers =
      matching_tunings(reader, {tuning.stored}, {.device = tuning.device.name, .sizes = {tuning.row.problem}});
  return reader.ever_wrong(configuration) || std::any_of(peers.begin(), peers.end(), [&](const auto& peer) {
           const auto result = reader.result(peer.row.id, configuration);
           return result && result->failure;
         });
}

}  // namespace

std::vector<ShippedCandidates> shipped_candidates(const db::Reader& reader, const StoredSpace& stored,
                                                  const std::vector<StoredTuning>& tunings) {
  const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
  const Problem& sizes = stored.space.problem;
  const SizeDoubts size_doubts(reader, stored);
  RunnerUpFinder finder(reader, stored.space, tunings);
  std::vector<ShippedCandidates> shipped;
  for (const auto& tuning : tunings) {
    const Problem& problem = tuning.row.problem;
    if (!std::equal(problem.begin(), problem.end(), sizes.begin(), sizes.end(), same_name)) continue;
    const Ids reached = finder.reached(tuning);
    std::vector<db::RankedRow> ranking = reader.ranking(tuning.row.id, most_runners_up);
    const std::size_t always_kept = ranking.size() <= candidates_per_device ? candidates_per_device : portfolio_size;
    ShippedCandidates own{&tuning};
    for (auto& row : ranking) {
      if (own.candidates.size() >= always_kept && !reached.contains(row.configuration)) continue;
      if (!valid_plan(stored.space, problem, tuning.device, row.parameters)) continue;
      const bool failed =
          failed_elsewhere(reader, tuning, row.configuration) || !size_doubts.about(row.configuration).empty();
      own.candidates.push_back({std::move(row), failed});
    }
    if (!own.candidates.empty()) shipped.push_back(std::move(own));
  }
  return shipped;
}

db::Extract choose_extract(const db::Reader& reader, const StoredSpace& stored,
                           const std::vector<StoredTuning>& tunings, bool all_devices) {
  db::Extract extract{stored.id};
  // A look-up by device name uses that device's limits, even if this space was never tuned on it.
  if (all_devices) extract.devices = reader.latest_devices();

  RunnerUpFinder finder(reader, stored.space, tunings);
  Ids candidates;
  Ids& offered = extract.offered;
  for (const auto& tuning : tunings) {
    Ids& kept = extract.configurations[tuning.row.id] = finder.reached(tuning);
    const auto best = reader.ranking(tuning.row.id, candidates_per_device);
    for (const auto& row : best) {
      kept.insert(row.configuration);
      candidates.insert(row.configuration);
    }
    const std::vector<db::ResultRow> results = reader.ranked_results(tuning.row.id);
    for (const std::size_t k : fronts_of(results).error) kept.insert(results[k].configuration);
    kept.merge(possible_defaults(reader, stored.space, tuning.row.id));
    offered.insert(kept.begin(), kept.end());
  }
  // A look-up can return the default without any result, so its failures are kept from every tuning.
  for (const auto& tuning : reader.tunings(stored.id)) {
    if (extract.configurations.contains(tuning.id)) continue;
    offered.merge(possible_defaults(reader, stored.space, tuning.id));
  }
  for (const auto& tuning : tunings) {
    add_cross_references(reader, tuning, offered, candidates, extract.configurations[tuning.row.id]);
  }
  return extract;
}

}  // namespace cltune
