#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "lookup/across_revisions.hpp"

namespace cltune {

/// Looks up one space, as its files are now, in the user's database and in those that an application ships.
class Layers {
 public:
  /// The user's database need not exist. Throws DatabaseError.
  Layers(const Space& space, const std::string& own, const std::vector<std::string>& shipped);

  /// The nearest match in any layer, and of equal ones the user's own. A configuration that is known to be wrong in one
  /// layer is not served from another, and one that failed at an awkward size is served only where it was tuned.
  /// Without any result it gives the default, or else some valid configuration,
  /// neither of which counts as verified. Throws DatabaseError, and InputError if nothing can be served.
  Answer best(const Query& query) const;

  /// `first`, and then the next best verified configurations that were measured as near to the query.
  std::vector<Answer> contenders(Query query, const Answer& first) const;

 private:
  struct Layer {
    std::unique_ptr<db::Connection> connection;
    std::shared_ptr<const StoredSpace> stored;
    std::set<Parameters> wrong;
    std::vector<db::SizeTrial> failed_trials;
    std::set<Parameters> unchecked;  // At a check_at problem that the space's constraints have since come to allow.
  };

  void add(const std::string& path, bool must_exist);
  std::optional<Answer> stored_best(const Query& query) const;
  const db::SizeTrial* failed_trial(const Parameters& parameters) const;
  bool is_wrong(const Parameters& parameters, const Layer* except) const;

  std::shared_ptr<const StoredSpace> present_;
  std::vector<Layer> layers_;
};

}  // namespace cltune
