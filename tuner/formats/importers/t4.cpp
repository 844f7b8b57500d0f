#include <algorithm>
#include <cmath>
#include <map>

#include "formats/import_fields.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

template <class T>
T meaning_of(const JsonNode& node, std::string_view what, const std::map<std::string, T>& words) {
  if (const auto found = words.find(lower_case(trim(node.string()))); found != words.end()) return found->second;
  std::vector<std::string> choices;
  choices.reserve(words.size());
  for (const auto& word : words) choices.push_back(word.first);
  node.fail(unknown_word(what, node.string(), choices));
}

// The milliseconds in the unit that `object` names under `key`. Published files have "miliseconds".
double unit_of(const JsonNode& object, std::string_view key, double otherwise) {
  static const std::map<std::string, double> units{
      {"nanoseconds", 1e-6}, {"ns", 1e-6}, {"microseconds", 1e-3}, {"us", 1e-3}, {"milliseconds", 1},
      {"miliseconds", 1},    {"ms", 1},    {"seconds", 1e3},       {"s", 1e3}};
  return text_of(object, key).empty() ? otherwise : meaning_of(object.at(key, ""), "time unit", units);
}

double read_time(const JsonNode& row, double unit) {
  const auto measurements = row.find("measurements");
  if (!measurements) return 0;
  for (const auto& measurement : measurements->items()) {
    if (lower_case(text_of(measurement, "name")) != "time") continue;
    return duration_of(measurement.at("value", "it holds the time"), unit_of(measurement, "unit", unit));
  }
  return 0;
}

db::ImportedResult read_row(const JsonNode& row, double unit, db::Import& import) {
  static const std::map<std::string, Status> statuses{
      {"correct", Status::ok},        {"compile", Status::build_failed},     {"runtime", Status::launch_failed},
      {"timeout", Status::timed_out}, {"correctness", Status::wrong_result}, {"constraints", Status::unfit}};
  db::ImportedResult result{parameters_of(row.at("configuration", "it holds the parameters"), import)};
  const auto times = row.find("times");
  if (times) {
    result.build_ms =
        std::max(duration_of(times->find("compilation"), unit), duration_of(times->find("compilation_time"), unit));
  }
  // "correctness" tells nothing: Kernel Tuner writes 1 for failures, and for results that it never checked.
  const JsonNode invalidity = row.at("invalidity", R"(it is "correct", or says how the configuration failed)");
  if (const Status status = meaning_of(invalidity, "invalidity", statuses); status != Status::ok) {
    result.failure = failure_of(status, "invalidity '" + invalidity.string() + "'", row);
    return result;
  }
  result.time_ms = read_time(row, unit);
  if (times) {
    add_samples(result, times->find("runtimes"), unit);
    result.checked = duration_of(times->find("validation"), unit) > 0;
  }
  return result;
}

// Some versions of KTT write every value as a string, such as "64" or "0.500000".
void read_numbers_in_strings(db::Import& import) {
  for (const auto& result : import.results) {
    const auto is_string = [](const auto& parameter) { return std::holds_alternative<std::string>(parameter.second); };
    if (!std::all_of(result.parameters.begin(), result.parameters.end(), is_string)) return;
  }
  for (auto& result : import.results) {
    for (auto& [name, value] : result.parameters) {
      const std::string text = std::get<std::string>(value);
      if (const auto integer = parse_number<std::int64_t>(text)) {
        value = *integer;
      } else if (const auto number = parse_number<double>(text); number && std::isfinite(*number)) {
        value = *number;
      }
    }
  }
}

std::optional<db::Import> read(const FileToImport& file) {
  if (!file.root || !file.root->find("results")) return std::nullopt;
  if (!file.root->find("schema_version") && !file.root->find("metadata") &&
      !first_result_has(*file.root, "configuration"))
    return std::nullopt;
  const JsonNode& root = *file.root;
  db::Import import{.format = "t4"};
  double unit = 1;
  const auto metadata = root.find("metadata");
  if (metadata) {
    unit = unit_of(*metadata, "timeunit", unit);
    import.space = text_of(*metadata, "kernel_name");
    import.device = db::imported_device(text_of(*metadata, "device"));
    read_own_header(*metadata, import);
  }
  for (const auto& row : root.at("results", "it holds the results").items()) {
    import.results.push_back(read_row(row, unit, import));
  }
  if (metadata && text_of(*metadata, "autotuner") == "KTT") read_numbers_in_strings(import);
  return import;
}

}  // namespace

extern const Importer t4_importer{"T4 results", read};

}  // namespace cltune::formats
