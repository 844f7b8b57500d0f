#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/evidence.hpp"
#include "db/reader.hpp"
#include "db/rows.hpp"

namespace cltune::db {

/// Where a run measures, and how.
struct RunDescription {
  DeviceInfo device;
  Problem problem;
  CacheMode cache = CacheMode::cold;
  TestFingerprint test;
  std::string strategy;
  std::uint64_t seed = 0;
  double timeout_s = 0;
  std::optional<std::uint64_t> valid;  ///< The number of valid configurations, if they can be counted.
};

/// One finalist's samples, and what they show.
struct FinalistSamples {
  Parameters parameters;
  std::vector<double> samples_ms;
  std::vector<TimelineEvent> timeline;  ///< The timeline of a typical sample.
  Estimate time;
  Estimate ratio;  ///< Of its score to the first finalist's, within rounds.
  OtherMetrics metrics;
};

/// Records one run. Each call is one transaction: when it returns, what it stored survives any crash.
class RunWriter {
 public:
  /// `connection` must be migrated. It and `space` must outlive the writer. Makes the space's program its current
  /// revision.
  RunWriter(Connection& connection, const Space& space, const RunDescription& run);

  Reader reader() const { return Reader(connection_); }
  /// The evidence for the program as it is stored now.
  EvidenceReader evidence() const { return {space_, connection_, key_.space}; }
  const Space& space() const { return space_; }
  const DeviceInfo& device() const { return device_; }
  const TuningKey& key() const { return key_; }
  Id tuning() const { return tuning_; }

  /// Stores results. A configuration's result from an earlier run is kept as superseded.
  void record(const std::vector<NewResult>& results);

  /// Replaces the times and metrics of correct results of this run, and adds to their samples.
  void retime(const std::vector<NewResult>& results);

  /// Removes the tuning's current results of these configurations.
  void remove_results(const std::vector<Id>& configurations);

  /// Stores the finals that rank the best results, the first place first.
  void record_finals(const std::vector<FinalistSamples>& ranking);

  /// Multiplies the screening times of all the tuning's current results. Their samples stay as they were measured.
  void scale_screening_times(double factor);

  /// Stores that the tuning's checks would pass a kernel that computes nothing.
  void mark_unverified() { connection_.run("UPDATE tunings SET verified = 0 WHERE id = ?", tuning_); }
  bool is_verified() const { return connection_.run("SELECT verified FROM tunings WHERE id = ?", tuning_) == 1; }

  /// Stores that a configuration is right at every check_at problem that allows it.
  void record_check_at(const Parameters& parameters);

  /// The check_at problems that allow a configuration.
  std::vector<Problem> check_at_problems(const Parameters& parameters) const;

  void record_size_trials(const std::vector<std::pair<Parameters, SizeTrial>>& trials);

  void record_race_check(const Parameters& parameters, const Problem& problem, const RaceCheck& check);

  void record_ceiling(Limit limit, Ceiling ceiling) {
    add_ceiling(connection_, key_.device, limit, ceiling.value, ceiling.is_steady);
  }

  /// `measured` counts the valid configurations that have a result, from any run.
  void end(bool interrupted, const Steadiness& steadiness = {}, std::optional<std::uint64_t> measured = {},
           const std::string& energy_sensor = "");

 private:
  void add_check_at_passes(const Parameters& parameters);
  void settle_and_commit(Transaction& transaction, const std::set<Parameters>& measured = {});

  Connection& connection_;
  const Space& space_;
  DeviceInfo device_;
  TuningKey key_;
  Id tuning_ = 0;
  Id run_ = 0;
};

/// Stores that every problem from `first` to `last` lies in a range that was tuned. `first` must have been tuned
/// itself.
void record_range(Connection& connection, const Program& program, const DeviceInfo& device, CacheMode cache,
                  const Problem& first, const Problem& last);

}  // namespace cltune::db
