#pragma once

#include <string>
#include <vector>

#include "space/space.hpp"
#include "support/json.hpp"

/// Turns a T1 tuning-input file into the definition of a space.
namespace cltune::t1 {

struct Translation {
  Json::Object counting;  ///< The keys that determine which configurations exist.
  Json::Object running;   ///< The other keys, without the parts that could not be translated.
  Language language = Language::opencl;
  SearchRequest search;
  std::vector<std::pair<std::string, std::string>> t1_places;  ///< Paths in those keys, and their places in the file.
  std::vector<std::string> warnings;
  std::vector<std::string> refusals;  ///< Why the file cannot run.

  /// All keys, as one object.
  Json definition() const;

  /// Maps each path in the definition to the place in the T1 file that it, or else its nearest parent, came from.
  PlaceOfPath places() const;
};

/// Whether a JSON document is meant as a T1 file.
bool is_t1(const Json& document);

/// Translates the document of the file `path`, for a definition whose relative paths start from `folder`. Throws
/// InputError only for errors that prevent counting the configurations; other errors become refusals.
Translation translate(const Json& document, const std::string& path, const std::string& folder);

}  // namespace cltune::t1
