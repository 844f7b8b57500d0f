#include "tuning/priors.hpp"

#include <algorithm>
#include <tuple>

#include "model/values.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_priors = 3;
constexpr std::size_t most_read = 12;

// In units of a change of size by a factor of e.
double unlikeness(const DeviceInfo& a, const DeviceInfo& b) {
  if (a.name == b.name) return a.driver == b.driver ? 0 : 0.5;
  if (a.type != b.type) return 12;
  return a.vendor == b.vendor ? 3 : 5;
}

constexpr double other_revision = 2;
constexpr double other_cache = 1;
constexpr double other_tuner = 1;  // On top of other_revision: it timed in its own way, and perhaps another kernel.

struct Source {
  double distance;
  db::Id tuning;
  std::string origin;
};

std::vector<Source> sources_by_nearness(const Domain& domain, const db::RunWriter& writer) {
  const db::Reader reader = writer.reader();
  const auto devices = reader.devices();
  const DeviceInfo& own = devices.at(writer.device());
  std::vector<Source> sources;
  for (const db::Id revision : reader.revisions(domain.scope().space().name)) {
    for (const auto& tuning : reader.tunings(revision)) {
      const auto device = devices.find(tuning.device);
      if (device == devices.end()) continue;  // Another process has just added it.
      const bool edited = revision != writer.space();
      const bool recached = tuning.cache != writer.cache();
      const auto imported = reader.origin(tuning.id);
      const double distance = unlikeness(own, device->second) +
                              shape_distance(tuning.problem, domain.scope().problem()) + (edited ? other_revision : 0) +
                              (recached ? other_cache : 0) + (imported ? other_tuner : 0);
      std::string origin = "on " + device->second.name;
      if (!imported && device->second.name == own.name && device->second.driver != own.driver)
        origin += " under another driver";
      if (!tuning.problem.empty()) origin += " at " + to_text(tuning.problem);
      if (recached) origin += ", " + keyword(tuning.cache) + " cache";
      if (edited) origin += imported ? ", imported from " + imported->file : ", of another revision";
      sources.push_back({distance, tuning.id, std::move(origin)});
    }
  }
  std::sort(sources.begin(), sources.end(), [](const Source& a, const Source& b) {
    return std::tie(a.distance, b.tuning) < std::tie(b.distance, a.tuning);
  });
  return sources;
}

}  // namespace

std::vector<StoredPrior> stored_priors(const Domain& domain, const db::RunWriter& writer, bool own_too) {
  std::vector<std::string> names;
  for (const auto& parameter : domain.scope().space().parameters) names.push_back(parameter.name);
  std::vector<StoredPrior> priors;
  std::size_t read = 0;
  for (auto& source : sources_by_nearness(domain, writer)) {
    if (source.tuning == writer.tuning() && !own_too) continue;
    if (priors.size() == most_priors || ++read > most_read) break;
    std::vector<NamedResult> results;
    for (auto& row : writer.reader().ranked_results(source.tuning)) {
      results.push_back({std::move(row.parameters), row.time_ms});
    }
    if (auto prior = make_prior(names, domain.values(), results)) {
      priors.push_back({std::move(source.origin), std::move(*prior)});
    }
  }
  return priors;
}

}  // namespace cltune
