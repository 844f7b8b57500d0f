#include "lookup/shipping.hpp"

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "db/evidence.hpp"
#include "lookup/fronts.hpp"
#include "lookup/prediction.hpp"
#include "space/plan/planner.hpp"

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
  RunnerUpFinder(const db::Reader& reader, const StoredSpace& stored)
      : reader_(reader), program_(stored.program), evidence_(program_, reader.connection(), stored.id) {}

  Ids reached(const StoredTuning& tuning) {
    const auto ranking = reader_.ranking(tuning.row.id, db::most_runners_up);
    Ids ids;
    if (ranking.size() <= candidates_per_device) return ids;
    const auto probe = [&](const Problem& problem, const DeviceInfo& device) {
      std::map<db::Id, bool>& valid = validity_at(problem, device);
      std::size_t count = 0;
      for (const auto& row : ranking) {
        const auto [known, is_new] = valid.try_emplace(row.configuration);
        if (is_new) known->second = valid_plan(program_, problem, device, row.parameters).has_value();
        if (!known->second) continue;
        const Judgement judged = standing(evidence_.of(row.parameters), {}, device, problem);
        if (judged.standing >= Standing::borrowed) ids.insert(row.configuration);
        if (judged.against == nullptr && (judged.standing >= Standing::borrowed || ++count == candidates_per_device))
          return;
      }
    };
    probe(tuning.row.problem, tuning.device);
    // An imported revision has no constraints or launch, so every problem and device gives the same answer.
    if (!program_.has_launch()) return ids;
    for (const auto& problem : problems_around(tuning.row.problem)) probe(problem, tuning.device);
    for (const auto& [id, device] : devices_) probe(tuning.row.problem, device);
    for (const auto& device : with_lower_limits(tuning.device)) probe(tuning.row.problem, device);
    return ids;
  }

 private:
  // Which configurations are valid at one problem under one set of device limits, as far as that is known.
  std::map<db::Id, bool>& validity_at(const Problem& problem, const DeviceInfo& device) {
    std::vector<std::uint64_t> limits;
    for (const auto& field : limit_fields()) limits.push_back(device.limits.*field.member);
    return validity_[{problem, std::move(limits)}];
  }

  const db::Reader& reader_;
  const Program& program_;
  db::EvidenceReader evidence_;
  std::map<db::Id, DeviceInfo> devices_ = reader_.devices();
  std::map<std::pair<Problem, std::vector<std::uint64_t>>, std::map<db::Id, bool>> validity_;
};

Ids stored_fallbacks(const db::Reader& reader, const StoredSpace& stored, const Problem& problem,
                     const DeviceInfo& device) {
  Ids ids;
  if (!stored.program.has_launch()) return ids;
  for (const Parameters& parameters :
       fallbacks(stored.program, {.device = device, .problem = problem, .must_launch = true})) {
    if (const auto id = reader.configuration(stored.id, parameters)) ids.insert(*id);
  }
  return ids;
}

// Adds the results of `tuning` that look-ups use to compare or reject the configurations that other tunings offer.
void add_cross_references(const db::Reader& reader, const StoredTuning& tuning, const Ids& offered,
                          const Ids& candidates, Ids& kept) {
  for (const auto& result : reader.results(tuning.row.id, db::Reader::Reading::no_parameters)) {
    if (candidates.contains(result.configuration)) kept.insert(result.configuration);
    // A tuning without a winner keeps one failure, so that the tuning and its device stay in the export.
    if (result.failure && (offered.contains(result.configuration) || kept.empty())) kept.insert(result.configuration);
  }
}

}  // namespace

std::vector<ShippedCandidates> shipped_candidates(const db::Reader& reader, const StoredSpace& stored,
                                                  const std::vector<StoredTuning>& tunings) {
  const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
  const Problem& sizes = stored.program.problem;
  RunnerUpFinder finder(reader, stored);
  std::vector<ShippedCandidates> shipped;
  for (const auto& tuning : tunings) {
    const Problem& problem = tuning.row.problem;
    if (!std::equal(problem.begin(), problem.end(), sizes.begin(), sizes.end(), same_name)) continue;
    const Ids reached = finder.reached(tuning);
    std::vector<db::RankedRow> ranking = reader.ranking(tuning.row.id, db::most_runners_up);
    const std::size_t always_kept = ranking.size() <= candidates_per_device ? candidates_per_device : portfolio_size;
    ShippedCandidates own{&tuning};
    for (auto& row : ranking) {
      if (own.candidates.size() >= always_kept && !reached.contains(row.configuration)) continue;
      const auto plan = valid_plan(stored.program, problem, tuning.device, row.parameters);
      if (plan && !(stored.program.lacks_functions && plan->buffers.empty())) own.candidates.push_back(std::move(row));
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

  RunnerUpFinder finder(reader, stored);
  Ids candidates;
  Ids& offered = extract.offered;
  for (const auto& tuning : tunings) {
    Ids& kept = extract.configurations[tuning.row.id] = finder.reached(tuning);
    const auto best = reader.ranking(tuning.row.id, candidates_per_device);
    for (const auto& row : best) {
      kept.insert(row.configuration);
      candidates.insert(row.configuration);
    }
    const std::vector<db::ResultRow> results = reader.ranked_results(tuning.row.id, db::Reader::Reading::no_parameters);
    for (const std::size_t k : fronts_of(results).error) kept.insert(results[k].configuration);
    offered.insert(kept.begin(), kept.end());
  }
  // A look-up can fall back on a configuration without any result, so its failures are kept from every tuning.
  const auto devices = reader.devices();
  for (const auto& tuning : reader.tunings(stored.id)) {
    const Ids ids = stored_fallbacks(reader, stored, tuning.problem, devices.at(tuning.device));
    offered.insert(ids.begin(), ids.end());
    const auto kept = extract.configurations.find(tuning.id);
    if (ids.size() == 1 && kept != extract.configurations.end()) kept->second.insert(*ids.begin());
  }
  for (const auto& tuning : tunings) {
    add_cross_references(reader, tuning, offered, candidates, extract.configurations[tuning.row.id]);
  }
  return extract;
}

}  // namespace cltune
