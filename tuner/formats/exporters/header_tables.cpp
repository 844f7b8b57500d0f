#include "formats/exporters/header_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "db/evidence.hpp"
#include "formats/exporters/header_rules.hpp"
#include "lookup/prediction.hpp"
#include "lookup/shipping.hpp"

namespace cltune::formats {
namespace {

class HeaderTableBuilder {
 public:
  HeaderTableBuilder(const db::Reader& reader, const StoredSpace& stored, const CPlanSettings& settings)
      : reader_(reader), stored_(stored), settings_(settings) {}

  HeaderTables build(const std::vector<ShippedCandidates>& shipped) {
    for (const auto& [tuning, candidates] : shipped) {
      for (const auto& candidate : candidates) {
        const auto [entry, is_new] = variants_.try_emplace(key(*tuning, candidate.configuration));
        if (is_new) entry->second = add_variant(*tuning, candidate.parameters, &tuning->device.limits);
      }
    }
    for (const auto& one : shipped) add_tuning(one);
    add_default(shipped);
    return std::move(tables_);
  }

 private:
  using VariantKey = std::tuple<std::string, Problem, db::Id>;

  VariantKey key(const StoredTuning& tuning, db::Id configuration) const {
    return {tuning.device.name, settings_.sizes_vary ? Problem() : tuning.row.problem, configuration};
  }

  std::size_t add_variant(const StoredTuning& tuning, const Parameters& parameters, const DeviceLimits* limits) {
    Scope scope(stored_.program, tuning.row.problem, tuning.device);
    scope.bind(parameters);
    tables_.variants.push_back({parameters, plan_in_c(std::move(scope), limits, settings_)});
    std::vector<HeaderTables::Rule>& rules = tables_.variants.back().rules;
    // The default serves any device, and a failure on one that has no winner counts too.
    std::set<std::string> devices{tuning.device.name};
    for (const auto& [id, device] : limits == nullptr ? reader_.devices() : std::map<db::Id, DeviceInfo>())
      devices.insert(device.name);
    const auto add_rules = [&](const DeviceInfo& device) {
      append_rules(evidence_.of(parameters), evidence_.hopeless(), device, stored_.program.problem, rules);
    };
    for (const std::string& name : devices) {
      // A pass under a newer driver does not clear a failure for those who still have the older one.
      std::set<std::string> drivers;
      for (const Verdict& failure : evidence_.of(parameters).failures) {
        if (same_product(failure.device, name) && !is_wrong_output(failure.status) &&
            drivers.insert(failure.driver).second)
          add_rules({.name = name, .driver = failure.driver});
      }
      add_rules({.name = name});
    }
    if (limits == nullptr) add_rules({});
    return tables_.variants.size() - 1;
  }

  void add_tuning(const ShippedCandidates& shipped) {
    const StoredTuning& tuning = *shipped.tuning;
    const std::vector<db::RankedRow> ranking = reader_.ranking(tuning.row.id, portfolio_size);
    std::vector<HeaderTables::Result> results;
    std::set<db::Id> added;
    const auto add = [&](db::Id configuration, bool is_candidate) {
      const auto variant = variants_.find(key(tuning, configuration));
      if (variant == variants_.end() || !added.insert(configuration).second) return;
      if (const auto loss = loss_at(reader_, tuning.row.id, ranking, configuration))
        results.push_back({variant->second, *loss, is_candidate});
    };
    for (const auto& row : shipped.candidates) add(row.configuration, /*is_candidate=*/true);
    if (results.empty()) return;
    // A prediction also needs to know how the candidates of other tunings did here.
    for (const auto& result : reader_.results(tuning.row.id, db::Reader::Reading::no_parameters))
      add(result.configuration, /*is_candidate=*/false);
    tables_.tunings.push_back({&tuning, std::move(results)});
  }

  void add_default(const std::vector<ShippedCandidates>& shipped) {
    for (const auto& [tuning, candidates] : shipped) {
      const auto found = fallbacks(stored_.program, {.device = tuning->device, .problem = tuning->row.problem});
      if (found.empty()) continue;
      tables_.default_variant = add_variant(*tuning, found.front(), /*limits=*/nullptr);
      return;
    }
  }

  const db::Reader& reader_;
  const StoredSpace& stored_;
  const CPlanSettings& settings_;
  db::EvidenceReader evidence_{stored_.program, reader_.connection(), stored_.id};
  std::map<VariantKey, std::size_t> variants_;
  HeaderTables tables_;
};

}  // namespace

HeaderTables header_tables(const ExportRequest& request, CPlanSettings settings) {
  const db::Reader reader(request.connection);
  const std::vector<ShippedCandidates> shipped = shipped_candidates(reader, request.stored, request.tunings);
  try {
    return HeaderTableBuilder(reader, request.stored, settings).build(shipped);
  } catch (const NotInC& cause) {
    settings.sizes_vary = false;
    HeaderTables tables = HeaderTableBuilder(reader, request.stored, settings).build(shipped);
    tables.warnings.push_back(
        fmt::format("{}: the header serves only the sizes that were measured, since it cannot work this out: {}",
                    request.stored.program.name, cause.what()));
    return tables;
  }
}

}  // namespace cltune::formats
