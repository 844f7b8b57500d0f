#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>

#include <cltune/error.hpp>

#include "core/values.hpp"
#include "formats/export.hpp"
#include "formats/exporters/exchange.hpp"
#include "formats/import_fields.hpp"
#include "space/constraints/enumeration.hpp"
#include "space/read/formula_reader.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

constexpr std::uint64_t most_unmeasured = 200'000;

// The keys that a cache row holds beside the parameters.
constexpr std::array row_keys{"time",          "times",          "compile_time", "verification_time", "benchmark_time",
                              "strategy_time", "framework_time", "timestamp",    "__error__",         own_status_key};

const char* error_name(Status status) {
  if (status == Status::unfit) return "InvalidConfig";
  return status == Status::build_failed ? "CompilationFailedConfig" : "RuntimeFailedConfig";
}

class Cache {
 public:
  explicit Cache(const Program& space) : names_(space.parameter_names()), values_(names_.size()) {
    for (const auto& name : names_) {
      if (std::ranges::count(row_keys, name) == 0) continue;
      throw InputError(fmt::format("a Kernel Tuner cache cannot hold a parameter called '{}'; use --format t4", name));
    }
  }

  std::size_t size() const { return lines_.size(); }

  void set_values(const std::vector<std::vector<Value>>& values) { values_ = values; }

  // Adds a row. Returns false if its parameters differ from the space's, or if another row has the same key.
  bool add(const db::ResultDetails& row, const std::string& status) {
    const Parameters& parameters = row.result.parameters;
    if (parameters.size() != names_.size()) return false;
    std::vector<const Value*> own;
    std::string key;
    for (const std::string& name : names_) {
      const auto found = parameters.find(name);
      if (found == parameters.end()) return false;
      // The key holds each value as Python prints it.
      key.append(own.empty() ? "" : ",").append(expr::str(to_expr(found->second)));
      own.push_back(&found->second);
    }
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (std::ranges::find(values_[k], *own[k]) == values_[k].end()) values_[k].push_back(*own[k]);
    }
    if (!keys_.insert(key).second) return false;
    Json json = Json::Object{};
    for (std::size_t k = 0; k < own.size(); ++k) json.add(names_[k], to_json(*own[k]));
    if (const auto& failure = row.result.failure) {
      // Older releases of Kernel Tuner look for the error's name under "time".
      json.add("time", error_name(failure->status))
          .add("__error__", error_name(failure->status))
          .add(own_status_key, status);
    } else {
      json.add("time", row.result.time_ms).add("times", row.samples_ms);
    }
    json.add("compile_time", row.result.build_ms).add("verification_time", 0);
    json.add("benchmark_time", std::accumulate(row.samples_ms.begin(), row.samples_ms.end(), 0.0));
    json.add("strategy_time", 0).add("framework_time", 0);
    if (!row.started_at.empty()) json.add("timestamp", row.started_at);
    lines_.push_back(Json(key).dump() + ": " + json.dump());
    return true;
  }

  // Kernel Tuner treats a cache as complete only if it ends in exactly these characters.
  std::string text(Json::Object header) const {
    Json lists = Json::Object{};
    for (std::size_t k = 0; k < names_.size(); ++k) {
      Json::Array list;
      for (const auto& value : values_[k]) list.push_back(to_json(value));
      lists.add(names_[k], std::move(list));
    }
    header.insert(header.end(), {{"tune_params_keys", names_}, {"tune_params", lists}, {"objective", "time"}});
    std::string text = "{\n";
    for (const auto& [key, value] : header) text += fmt::format("\"{}\": {},\n", key, value.dump());
    text += "\"cache\": {\n";
    for (const std::string& line : lines_) text.append(&line == &lines_.front() ? "" : ",\n").append(line);
    text += "}\n}";
    return text;
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<Value>> values_;
  std::unordered_set<std::string> keys_;
  std::vector<std::string> lines_;
};

// Kernel Tuner's simulation mode fails on a valid configuration that is missing from the cache, so all are listed.
void add_unmeasured(Cache& cache, const Domain& domain, std::vector<std::string>& warnings) {
  const Enumeration enumeration(domain);
  const std::size_t measured = cache.size();
  const auto valid = enumeration.size();
  if (!valid || *valid > measured + most_unmeasured) {
    warnings.emplace_back(
        "the space is too large to list what was not measured; simulate it with Kernel Tuner's tune_cache, which keeps "
        "to the cache's rows");
    return;
  }
  for (std::uint64_t index = 0; index < *valid; ++index) {
    cache.add({{.parameters = domain.parameters_of(enumeration.at(index)), .failure = Failure{Status::unfit}}},
              unmeasured_status);
  }
  if (cache.size() == measured) return;
  warnings.push_back(fmt::format("{} without a result, written as InvalidConfig so that a simulation can run",
                                 count_of(cache.size() - measured, "configuration")));
}

std::string kernel_name(const Program& space) {
  return space.steps.size() == 1 && !space.steps.front().kernel.parts.empty()
             ? fixed_text(space.steps.front().kernel).value_or(space.name)
             : space.name;
}

}  // namespace

Exported export_kernel_tuner(const ExportRequest& request) {
  const StoredSpace& stored = request.stored;
  if (request.tunings.empty()) return {};
  const StoredTuning& tuning = request.tunings.front();
  const auto rows = exchanged_results(request.connection, tuning);
  const DeviceInfo& device = tuning.device;
  Exported exported;
  Cache cache(stored.program);
  // An imported space has no constraints, so its unmeasured configurations cannot be listed.
  std::optional<Domain> domain;
  if (stored.program.has_launch())
    cache.set_values(domain.emplace(Scope(stored.program, tuning.row.problem, device)).values());
  for (const auto& row : rows) {
    if (cache.add(row, keyword(row.result.failure ? row.result.failure->status : Status::ok))) ++exported.rows;
  }
  if (exported.rows < rows.size()) {
    exported.warnings.push_back(
        fmt::format("{} left out, whose parameters the cache's keys cannot express; --format t4 keeps all",
                    count_of(rows.size() - exported.rows, "result")));
  }
  if (domain) add_unmeasured(cache, *domain, exported.warnings);

  Json::Array sizes;
  for (const auto& size : ordered_sizes(tuning)) sizes.push_back(size.second);
  exported.bytes = cache.text({{"device_name", driver_name(device.name)},
                               {"kernel_name", kernel_name(stored.program)},
                               {"problem_size", sizes.size() == 1 ? sizes.front() : Json(sizes)},
                               {own_header_key, own_header(tuning)}});
  return exported;
}

}  // namespace cltune::formats
