#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "db/sqlite.hpp"

namespace cltune::db {

/// Copies rows from one database to another, with the rows that they refer to. Rows that the target already has are
/// completed, never duplicated. The caller holds a transaction on each database. Every call throws DatabaseError.
class Copier {
 public:
  enum class Detail {
    everything,
    for_shipping,  ///< No samples, logs, folders or environment variables.
  };

  Copier(Connection& source, Connection& target, Detail detail) : source_(source), target_(target), detail_(detail) {}

  /// These copy the row with the given id in the source, and return its id in the target.
  Id device(Id id);
  Id space(Id id);

  /// Copies a run's results, samples, finals and size trials.
  void contents(Id run);
  void finals(Id run);
  void size_trials(Id run);

  /// Copies one result, and returns its id in the target. It is superseded until `finish`.
  Id result(Id id);

  /// Decides in each tuning that has gained anything which results are current and which finals count, and settles.
  void finish();

  std::size_t new_runs() const { return new_runs_.size(); }
  std::size_t completed_runs() const { return completed_runs_.size(); }
  std::size_t new_results() const { return new_results_; }

 private:
  struct Run {
    Id id;
    Id tuning;
    bool has_just_ended = false;  ///< The target had only a copy from while it was running.
  };

  Id configuration(Id id);
  Id tuning(Id id, std::optional<Id> known);
  const Run& copied_run(Id id);
  void samples(Id run, Id copy);
  void note_change(const Run& run);

  Connection& source_;
  Connection& target_;
  Detail detail_;
  std::map<Id, Id> devices_, spaces_, tunings_;
  std::unordered_map<Id, Id> configurations_;
  std::map<Id, Run> runs_;
  std::set<std::string> names_;
  std::set<Id> changed_tunings_, new_runs_, completed_runs_;
  std::size_t new_results_ = 0;
};

}  // namespace cltune::db
