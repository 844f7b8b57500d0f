#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ceilings.hpp"
#include "core/objective.hpp"
#include "db/sqlite.hpp"
#include "db/standing.hpp"
#include "space/fingerprint.hpp"

/// The statements that runs, imports and merges share. The caller holds a write transaction.
namespace cltune::db {

/// What the results of one tuning have in common.
struct TuningKey {
  Id space = 0;
  Id device = 0;
  Problem problem;
  CacheMode cache = CacheMode::cold;
  TestFingerprint test;
  bool verified = false;
};

/// The tuning of that key, which is added if it is new. Tests are the same unless a part that both have differs.
Id tuning_id(Connection& connection, TuningKey key);

/// The configuration with those parameters, which is added if it is new.
Id configuration_id(Connection& connection, Id space, const Parameters& parameters);

/// One configuration's result.
struct NewResult {
  Parameters parameters;
  std::optional<Failure> failure;
  std::vector<double> samples_ms;
  double time_ms = 0;
  double build_ms = 0;
  bool passed_check_at = false;     ///< It is known to be right at every check_at problem.
  std::optional<double> elapsed_s;  ///< How long the run had been measuring.
  OtherMetrics metrics;
  std::string source;  ///< Empty unless the space generates one for each configuration.
  Resources resources;
  double least_ms = 0;  ///< If it is too_slow: the time of its largest part. `time_ms` is then its estimate.
};

/// Adds a result, which supersedes the configuration's current one in the tuning.
void add_result(Connection& connection, const TuningKey& key, Id tuning, Id run, const NewResult& result);

/// Adds samples after those that the stage has.
void add_samples(Connection& connection, Id run, Id configuration, std::string_view stage,
                 const std::vector<double>& samples_ms);

/// A launch at another problem than its tuning's.
struct SizeTrial {
  Problem problem;
  Occasion kind = Occasion::awkward;
  Status status = Status::ok;
  std::string detail;
};

void add_size_trial(Connection& connection, Id run, Id configuration, const SizeTrial& trial);

/// Keeps the better of a ceiling and the one that is stored.
void add_ceiling(Connection& connection, Id device, Limit limit, double value, bool is_steady);

/// The columns of `results` that hold its Resources, in the order of their fields.
inline const std::string resource_columns =
    "registers, spill_bytes, local_bytes, private_bytes, occupancy, occupancy_limit, rounds";

/// SQL for the present time or, if a clock was wrong, for just after the latest `column` in `rows`.
std::string date_after(const std::string& column, const std::string& rows);

/// The columns of `runs` that hold a Steadiness, in the order of its fields.
inline const std::string steadiness_columns =
    "steady, swing, stalled, delayed, measured_again, least_clock_mhz, most_clock_mhz, throttling, host_clock";

}  // namespace cltune::db
