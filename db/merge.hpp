#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace cltune::db {

/// What one source added.
struct Merged {
  std::string source;
  std::size_t new_runs = 0;
  std::size_t completed_runs = 0;  ///< Runs of which the target had only a part.
  std::size_t known_runs = 0;      ///< Runs to which the source added nothing.
  std::size_t new_results = 0;
};

/// Adds the sources' runs to the database at `target`, which is created if need be. After an exception, nothing has
/// been added. Throws InputError for a source that is missing or is the target, and DatabaseError for an unusable file.
/// `between_runs` may throw to abandon the merge.
std::vector<Merged> merge(const std::string& target, const std::vector<std::string>& sources,
                          const std::function<void()>& between_runs = {});

}  // namespace cltune::db
