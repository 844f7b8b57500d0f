#include "tuning/priors.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/values.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_priors = 3;
constexpr std::size_t most_read = 32;

// In units of a change of size by a factor of e.
double unlikeness(const DeviceInfo& a, const DeviceInfo& b) {
  if (same_product(a.name, b.name)) return a.driver == b.driver ? 0 : 0.5;
  if (a.type != b.type) return 12;
  return a.vendor == b.vendor ? 3 : 5;
}

constexpr double other_revision = 2;
constexpr double other_cache = 1;
constexpr double one_result = 20;  // Divided by the number of results.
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

// A change of a list's values keeps the revision, but leaves results that the run cannot reuse.
bool mostly_left_the_space(const std::vector<NamedResult>& results, const Domain& domain) {
  const auto kept = std::count_if(results.begin(), results.end(), [&](const NamedResult& result) {
    const auto configuration = domain.find(result.parameters);
    return configuration && domain.parameters_of(*configuration) == result.parameters;
  });
  return 2 * static_cast<std::size_t>(kept) < results.size();
}

}  // namespace

std::vector<StoredPrior> stored_priors(const Domain& domain, const db::RunWriter& writer, bool own_too) {
  std::vector<std::string> names;
  for (const auto& parameter : domain.scope().space().parameters) names.push_back(parameter.name);
  std::vector<Source> sources = sources_by_nearness(domain, writer);
  sources.resize(std::min(sources.size(), most_read));
  std::multimap<double, StoredPrior> by_worth;
  for (auto& source : sources) {
    // No further one can come first, however many results it has.
    if (by_worth.size() >= most_priors && std::next(by_worth.begin(), most_priors - 1)->first <= source.distance) break;
    std::vector<NamedResult> results;
    for (auto& row : writer.reader().ranked_results(source.tuning)) {
      results.push_back({std::move(row.parameters), row.time_ms});
    }
    if (source.tuning == writer.tuning() && !own_too) {
      if (!mostly_left_the_space(results, domain)) continue;
      source.origin += ", with other values";
    }
    if (auto prior = make_prior(names, domain.values(), results)) {
      const double distance = source.distance + one_result / static_cast<double>(prior->rows.size());
      by_worth.emplace(distance, StoredPrior{std::move(source.origin), std::move(*prior)});
    }
  }
  std::vector<StoredPrior> priors;
  for (auto& entry : by_worth) {
    if (priors.size() < most_priors) priors.push_back(std::move(entry.second));
  }
  return priors;
}

}  // namespace cltune
