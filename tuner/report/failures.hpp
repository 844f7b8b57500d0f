#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "db/reader.hpp"
#include "support/json.hpp"

namespace cltune::report {

/// A key that groups failures: it is equal if they share a status, and their details' first lines differ only in
/// numbers.
std::string cause_pattern(Status status, std::string_view detail);

/// The details and logs of a whole page, each held once.
class Texts {
 public:
  /// Adds a text unless it is known, and returns its position. The middle of a very long text is cut out.
  std::size_t add(const std::string& text);

  /// Like add(), but returns nullopt for a new text once the page holds as much as a browser opens quickly.
  std::optional<std::size_t> add_if_room(const std::string& text);

  const Json::Array& all() const { return texts_; }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
  Json::Array texts_;
  std::size_t bytes_ = 0;
};

/// The failed rows by cause: [{status, rows, details, logs, timeout_s}]. `details` and `logs` are positions in `texts`.
/// A log is null if there was no room for it, but the first few logs of each cause are always kept.
Json failure_causes(const std::vector<db::ResultRow>& rows, Texts& texts);

}  // namespace cltune::report
