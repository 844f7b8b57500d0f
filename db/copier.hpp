#pragma once

#include <cstddef>
#include <map>
#include <set>

#include "db/rows.hpp"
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

  /// Copies a run's finalists, and its steadiness.
  void finals(Id run);

  void size_trial(Id run, Id configuration);

  /// Copies one result. It is marked as superseded until recompute_winner runs for its tuning.
  void result(Id id);

  /// The target's tunings that have gained anything.
  const std::set<Id>& changed_tunings() const { return changed_tunings_; }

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
  Id tuning(Id id);
  const Run& copied_run(Id id);
  void failure(Id source_result, Id target_result);
  bool origin(Id source_run, Id target_run);  // False for a run that was not imported.
  void coverage(Id source_run, Id target_run);
  void note_change(const Run& run);

  Connection& source_;
  Connection& target_;
  Detail detail_;
  bool has_sources_ = source_.has_table("generated_sources");
  std::string result_query_ =
      "SELECT run_id, configuration_id, status, time_ms, build_ms, vetted, elapsed_s, superseded, error, energy_mj, "
      "objective FROM results r" +
      join_metrics(source_) + "WHERE id = ?";
  std::map<Id, Id> devices_, spaces_, configurations_, tunings_;
  std::map<Id, Run> runs_;
  std::set<Id> changed_tunings_, new_runs_, completed_runs_;
  std::size_t new_results_ = 0;
};

}  // namespace cltune::db
