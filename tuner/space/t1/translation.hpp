#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/json.hpp"

/// Turns a T1 tuning-input file into the definition of a space.
namespace cltune::t1 {

/// Gives the identifiers in a kernel's file and its includes. Throws InputError, starting with `place`.
using IdentifierReader = std::function<std::set<std::string>(const std::string& file, const std::string& place,
                                                             const std::vector<std::string>& include_folders)>;

/// The file's Budget and Search.
struct Search {
  std::optional<std::uint64_t> count;
  std::optional<double> fraction;
  std::optional<double> seconds;
  std::string strategy;
};

struct Translation {
  Json::Object counting;  ///< The keys that say which configurations there are.
  Json::Object running;   ///< The others. What a refusal concerns is missing from them.
  Search search;
  std::vector<std::pair<std::string, std::string>> t1_places;  ///< Paths in those keys, and their places in the file.
  std::vector<std::string> warnings;
  std::vector<std::string> refusals;  ///< Why it cannot run.

  /// All keys, as one object.
  Json definition() const;
};

/// Whether a JSON document is meant as a T1 file.
bool is_t1(const Json& document);

/// Translates the document of the file `path`, for a definition whose relative paths start from `folder`. Throws
/// InputError only for what prevents counting.
Translation translate(const Json& document, const std::string& path, const std::string& folder,
                      const IdentifierReader& read_identifiers);

}  // namespace cltune::t1
