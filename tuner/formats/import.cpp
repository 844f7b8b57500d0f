#include "formats/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <cltune/error.hpp>

#include "base/text.hpp"
#include "formats/gzip.hpp"
#include "formats/import_fields.hpp"

namespace cltune::formats {
namespace {

constexpr std::size_t most_parameters = 256;

// How many brackets are open at the end of the text. A string that is still open counts as one.
int open_brackets(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    depth += (c == '{' || c == '[' ? 1 : 0) - (c == '}' || c == ']' ? 1 : 0);
    if (c != '"') continue;
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    if (at >= text.size()) return depth + 1;
  }
  return depth;
}

// Kernel Tuner appends whole rows, and closes the two outer braces only when it ends. Returns whether it had not.
bool close_cache(std::string& text, const std::string& path) {
  if (text.find("\"tune_params") == std::string::npos || text.find("\"cache\"") == std::string::npos) return false;
  const int open = open_brackets(text);
  const std::size_t last = text.find_last_not_of(" \t\n,");
  if (open == 2 && (text[last] == '}' || text[last] == '{')) {
    text.resize(last + 1);
    text += "}}";
    return true;
  }
  if (open < 2) return false;
  // Brackets are also left open by damage further up, whose place the parser names.
  if (const std::size_t whole = text.rfind("},", last); whole != std::string::npos && whole > text.find("\"cache\"")) {
    Json::parse_data(text.substr(0, whole + 1) + "}}", path);
  }
  throw InputError(
      fmt::format("{}:{}: the file ends within a row; fetch it again, or delete that row to import the rest", path,
                  std::count(text.data(), text.data() + last, '\n') + 1));
}

db::Import read_any(const JsonNode& root) {
  const Json& json = root.json();
  if (json.find("cache") != nullptr) return read_kernel_tuner(root);
  if (const auto results = root.is_object() ? root.find("results") : std::nullopt) {
    const auto* rows = results->json().get_if<Json::Array>();
    if (rows == nullptr) results->fail_type("a list of results");
    const bool like_clblast =
        json.find("kernel_family") != nullptr || (!rows->empty() && rows->front().find("parameters") != nullptr);
    return like_clblast ? read_clblast(root) : read_t4(root);
  }
  const bool is_space = json.find("ConfigurationSpace") != nullptr || json.find("launch") != nullptr;
  root.fail(
      is_space
          ? "this describes a search space, and holds no results; tune it with `cltune run`"
          : "this is not a Kernel Tuner cache, T4 results or a CLBlast tuner file: it has no 'cache' and no 'results'");
}

bool lacks_time(const db::ImportedResult& result) { return !result.failure && result.time_ms == 0; }

// The last row counts, as it does for Kernel Tuner, but it neither clears a wrong result nor loses a time for none.
void drop_duplicates(ResultFile& file) {
  std::vector<db::ImportedResult> kept;
  std::map<Parameters, std::size_t> places;
  for (auto& result : file.import.results) {
    const auto [place, is_new] = places.emplace(result.parameters, kept.size());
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

// A time of 0 would beat every real one.
void fail_untimed(ResultFile& file, const JsonNode& root) {
  auto& results = file.import.results;
  const auto untimed = static_cast<std::size_t>(std::count_if(results.begin(), results.end(), lacks_time));
  if (untimed == 0) return;
  if (std::none_of(results.begin(), results.end(), [](const auto& result) { return result.time_ms > 0; })) {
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

}  // namespace

ResultFile read_result_file(const std::string& path) {
  std::string text = read_maybe_gzipped(path);
  if (text.starts_with("SQLite format 3")) throw InputError(path + ": this is a database; add it with `cltune merge`");
  const bool interrupted = close_cache(text, path);
  const Json json = Json::parse_data(text, path);
  const JsonNode root(json, path);
  ResultFile file{read_any(root)};
  db::Import& import = file.import;
  if (import.results.empty()) root.fail("the file holds no results");
  if (import.parameters.size() > most_parameters) {
    root.fail(fmt::format("{} parameters pass the limit of {}", import.parameters.size(), most_parameters));
  }
  import.file = path.substr(path.rfind('/') + 1);
  import.interrupted = interrupted;
  drop_duplicates(file);
  fail_untimed(file, root);
  return file;
}

}  // namespace cltune::formats
