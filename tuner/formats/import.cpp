#include "formats/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include <cltune/error.hpp>

#include "core/values.hpp"
#include "formats/gzip.hpp"
#include "formats/import_fields.hpp"
#include "support/text.hpp"

namespace cltune::formats {

// The build writes importers.inc, with an entry for each file in importers/.
#define CLTUNE_ENTRY(stem) extern const Importer stem##_importer;
#include "importers.inc"
#undef CLTUNE_ENTRY
#define CLTUNE_ENTRY(stem) &stem##_importer,
constexpr std::array all_importers{
#include "importers.inc"  // NOLINT(readability-duplicate-include)
};

namespace {

constexpr std::size_t most_parameters = 256;

// If the text ends inside the top-level "cache", the offset after its last whole row, or else after its opening brace.
std::optional<std::size_t> end_of_whole_rows(std::string_view text) {
  std::optional<std::size_t> end;
  std::string_view last_string;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const std::size_t begin = ++at;
      for (; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
      last_string = text.substr(begin, at - begin);
    } else if (c == '{' || c == '[') {
      if (++depth == 2 && c == '{' && last_string == "cache") end = at + 1;
    } else if (c == '}' || c == ']') {
      if (--depth < 2) end.reset();
      if (depth == 2 && end) end = at + 1;
    }
  }
  return end;
}

// Closes a cache whose run was interrupted: Kernel Tuner writes the last two braces only when it finishes. Returns
// whether the cache needed closing.
bool close_cache(std::string& text, const std::string& path, std::vector<std::string>& warnings) {
  const auto end = text.find("\"tune_params") != std::string::npos ? end_of_whole_rows(text) : std::nullopt;
  if (!end) return false;
  if (const std::size_t rest = text.find_first_not_of(" \t\n,", *end); rest != std::string::npos) {
    const auto line = std::count(text.data(), text.data() + rest, '\n') + 1;
    // Damage earlier in the file also leaves a row open. The whole rows after it must not be dropped silently.
    if (const std::size_t brace = text.rfind('}'); brace != std::string::npos && brace >= rest) {
      throw InputError(fmt::format(
          "{}:{}: this row is damaged, and never ends; fetch the file again, or delete the row", path, line));
    }
    warnings.push_back(fmt::format("the last row, from line {}, was cut short and is left out", line));
  }
  text.resize(*end);
  text += "}}";
  return true;
}

// A Kernel Tuner cache names its objective once; T4 names it in every result.
void warn_of_objective(const Json& json, std::vector<std::string>& warnings) {
  const Json* named = json.find("objective");
  const Json* results = json.find("results");
  if (const auto* rows = results != nullptr ? results->get_if<Json::Array>() : nullptr;
      rows != nullptr && !rows->empty()) {
    named = rows->front().find("objectives");
  }
  if (named == nullptr) return;
  const auto* list = named->get_if<Json::Array>();
  for (const Json& objective : list != nullptr ? *list : Json::Array(1, *named)) {
    const auto* name = objective.get_if<std::string>();
    if (name == nullptr || name->empty() || std::ranges::count(time_names, lower_case(*name)) > 0) continue;
    warnings.push_back(
        fmt::format("it was tuned for {}, but cltune ranks by time, so the best may differ", objective.dump()));
  }
}

db::Import read_any(const FileToImport& file) {
  for (const Importer* importer : all_importers) {
    if (auto import = importer->read(file)) return std::move(*import);
  }
  if (file.root && (file.root->find("ConfigurationSpace") || file.root->find("launch"))) {
    file.root->fail("this describes a search space, and holds no results; tune it with `cltune run`");
  }
  throw InputError(file.path + (trim(file.text).empty() ? ": the file is empty"
                                                        : ": this is not " + importable_formats(", and not ")));
}

bool lacks_time(const db::ImportedResult& result) { return !result.failure && result.time_ms == 0; }

// Of rows with the same configuration the last counts, as in Kernel Tuner. But no row replaces a wrong result, and a
// row without a time replaces nothing.
void drop_duplicates(ResultFile& file) {
  std::vector<db::ImportedResult> kept;
  kept.reserve(file.import.results.size());
  std::unordered_map<std::string, std::size_t> places;
  for (auto& result : file.import.results) {
    const auto [place, is_new] = places.emplace(to_json(result.parameters).dump(), kept.size());
    if (is_new) {
      kept.push_back(std::move(result));
      continue;
    }
    db::ImportedResult& earlier = kept[place->second];
    if (!lacks_time(result) && !(earlier.failure && earlier.failure->phase == Phase::verify))
      earlier = std::move(result);
  }
  if (const std::size_t repeats = file.import.results.size() - kept.size(); repeats > 0) {
    file.warnings.push_back(
        fmt::format("{} of a configuration that came before; the last counts", count_of(repeats, "row")));
  }
  file.import.results = std::move(kept);
}

// Marks results without a time as failed, since a time of 0 would beat every real time.
void fail_untimed(ResultFile& file, const JsonNode& root) {
  auto& results = file.import.results;
  const auto untimed = static_cast<std::size_t>(std::ranges::count_if(results, lacks_time));
  if (untimed == 0) return;
  if (std::ranges::none_of(results, [](const auto& result) { return result.time_ms > 0; })) {
    root.fail("no result has a time above 0, and cltune ranks by time alone");
  }
  for (auto& result : results) {
    if (!lacks_time(result)) continue;
    result.failure =
        Failure{Status::launch_failed, Phase::launch, "imported with a time that is missing, 0 or not finite"};
  }
  file.warnings.push_back(
      fmt::format("{} with a time that is missing, 0 or not finite, counted as failed", count_of(untimed, "row")));
}

ResultFile read_whole_file(const std::string& path) {
  std::string text = read_maybe_gzipped(path);
  if (text.starts_with("SQLite format 3")) throw InputError(path + ": this is a database; add it with `cltune merge`");
  std::vector<std::string> warnings;
  const bool interrupted = close_cache(text, path, warnings);
  const bool is_object = trim(text).starts_with('{');
  const Json json = is_object ? Json::parse_data(text, path) : Json();
  const JsonNode root(json, path);
  warn_of_objective(json, warnings);
  ResultFile file{read_any({path, text, is_object ? std::optional(root) : std::nullopt}), std::move(warnings)};
  db::Import& import = file.import;
  if (import.results.empty()) root.fail("the file holds no results");
  if (import.parameters.empty()) {
    for (const auto& parameter : import.results.front().parameters) import.parameters.push_back(parameter.first);
  }
  if (import.parameters.size() > most_parameters) {
    root.fail(fmt::format("{} parameters pass the limit of {}", import.parameters.size(), most_parameters));
  }
  import.file = path.substr(path.rfind('/') + 1);
  import.interrupted = interrupted;
  drop_duplicates(file);
  fail_untimed(file, root);
  return file;
}

}  // namespace

std::string importable_formats(std::string_view separator) {
  std::string text;
  for (const Importer* importer : all_importers)
    text.append(text.empty() ? "" : separator).append(importer->description);
  return text;
}

ResultFile read_result_file(const std::string& path) {
  try {
    return read_whole_file(path);
  } catch (const std::bad_alloc&) {
    throw InputError(path +
                     ": reading it needs more memory than is free; split the file, or import it on a larger machine");
  }
}

}  // namespace cltune::formats
