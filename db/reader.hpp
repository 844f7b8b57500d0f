#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cltune/types.hpp>

#include "core/ceilings.hpp"
#include "core/coverage.hpp"
#include "core/device_info.hpp"
#include "core/estimate.hpp"
#include "core/objective.hpp"
#include "core/outcome.hpp"
#include "core/race_check.hpp"
#include "db/schema.hpp"
#include "space/fingerprint.hpp"
#include "support/json.hpp"

namespace cltune::db {

/// How far down a tuning's ranking a look-up goes for a valid configuration.
inline constexpr std::size_t most_runners_up = 1000;

/// The file that results were imported from.
struct Origin {
  std::string format;     ///< As its importer names it, such as "t4".
  std::string file;       ///< Without its folder.
  bool verified = false;  ///< The file shows that its tuner compared the outputs with a reference.
};

/// One revision of a space.
struct SpaceRow {
  Id id = 0;
  std::string name;
  std::string fingerprint;
  std::string path;
  std::string definition;
  std::string source;
  bool imported = false;  ///< See imports.hpp.
};

/// The revision's program. Throws DatabaseError if it cannot be read.
Program restore(const SpaceRow& revision);

struct TuningRow {
  Id id = 0;
  Id device = 0;
  Problem problem;
  CacheMode cache = CacheMode::cold;
  Id space = 0;
  bool verified = false;  ///< Its results were compared with a reference.
  bool finished = false;  ///< A run got as far as the finals.
};

/// A correct configuration of one tuning.
struct RankedRow {
  Id configuration = 0;
  Parameters parameters;
  Estimate time;          ///< Has a confidence interval only for a finalist.
  bool finalist = false;  ///< If false, `time` is from screening.
  OtherMetrics metrics;
  bool suspect = false;  ///< See Judgement.

  /// What it is ranked by.
  double score() const { return metrics.objective.value_or(time.median); }
};

struct ResultRow {
  Id configuration = 0;
  Parameters parameters;
  std::optional<Failure> failure;
  std::optional<double> time_ms;  ///< From screening.
  bool passed_check_at = false;   ///< It is known to be right at every check_at problem.
  double timeout_s = 0;           ///< The time limit of the run that measured it.
  double build_ms = 0;
  Id run = 0;
  std::optional<std::size_t> place;  ///< Its place in the finals, from 1. Only ranked_results sets it.
  OtherMetrics metrics;
  bool suspect = false;  ///< See Judgement.
  Resources resources;
  Dismissal dismissal;  ///< If it is too_slow.

  /// What it is ranked by. A failure has nothing.
  std::optional<double> score() const { return metrics.objective ? metrics.objective : time_ms; }
};

/// A current result with all that was recorded of it.
struct ResultDetails {
  ResultRow result;                ///< A finalist has the finals' time.
  std::vector<double> samples_ms;  ///< The samples behind that time, if they are stored.
  std::string started_at;          ///< When its run began.
};

struct RunRow {
  std::string started_at;
  bool unfinished = false;
  std::string strategy;
  std::optional<Origin> origin;
  /// The configurations whose current results the run measured, in order, each with its seconds into the run if known.
  std::vector<std::pair<Id, std::optional<double>>> results;
};

/// Queries over a connection that holds the current format. They throw DatabaseError.
class Reader {
 public:
  explicit Reader(Connection& connection) : connection_(connection) {}

  Connection& connection() const { return connection_; }

  std::vector<std::string> space_names() const;

  /// The space's revision with that fingerprint, or without a fingerprint its current revision. An imported revision is
  /// current only if cltune never ran the space.
  std::optional<SpaceRow> space(const std::string& name, const std::optional<std::string>& fingerprint = {}) const;

  /// The id of the revision that holds a program.
  std::optional<Id> revision_id(const Program& program) const {
    return connection_.run("SELECT id FROM spaces WHERE name = ? AND fingerprint = ?", program.name,
                           program.fingerprint);
  }

  /// The revision that look-ups use: the latest, skipping any that was run but has no correct result, as after a typo
  /// in the kernel. If that skips them all, the latest. Nothing if cltune never ran the space.
  std::optional<SpaceRow> serving_space(const std::string& name) const;

  std::map<Id, DeviceInfo> devices() const;

  Ceilings ceilings(Id device) const;

  /// Every device, most recently used first.
  std::vector<Id> latest_devices() const;

  /// A revision's current tunings, newest first. Each device, problem and cache mode has one: that of the latest test.
  std::vector<TuningRow> tunings(Id space, std::optional<Id> device = {}) const;

  /// The same for some tunings, if they are current.
  std::vector<TuningRow> tunings(const std::set<Id>& ids) const;

  /// A revision's tunings that hold any result, those of earlier tests too.
  std::vector<TuningRow> tunings_of_all_tests(Id space) const;

  enum class Made : std::uint8_t { by_runs, by_imports, either_way };

  /// The revisions under a name, the latest first. Those that cltune ran come before the imported ones.
  std::vector<SpaceRow> spaces(const std::string& name, Made made = Made::by_runs) const;

  bool is_tuned(Id space, Id device) const;

  std::optional<TuningRow> tuning(Id space, Id device, const Problem& problem, CacheMode cache) const;

  /// The finalists of the finals that decide the winner, in order of place, without any that have failed since.
  /// Empty if that leaves only far slower ones, such as the default, since better results were then not in the finals.
  std::vector<RankedRow> finalists(Id tuning) const;

  /// Those finalists that the samples cannot tell from the first.
  std::set<Id> ties(Id tuning) const;

  /// The steadiness of the run that held those finals.
  std::optional<Steadiness> steadiness(Id tuning) const;

  /// As of the tuning's last run. An import has none.
  std::optional<Coverage> coverage(Id tuning) const;

  /// The first `limit` of the results that are not refuted, and are known to be right at every check_at problem: the
  /// finalists near the winner in their order, then the rest by their scores, and last the suspects in the same way.
  std::vector<RankedRow> ranking(Id tuning, std::size_t limit) const;

  /// Goes down the ranking until `accepts` returns true, and returns whether it has.
  bool find_in_ranking(Id tuning, const std::function<bool(const RankedRow&)>& accepts) const;

  /// To read the parameters takes most of the time that a result does.
  enum class Reading { everything, no_parameters };

  /// The latest result of every configuration, in the order of measurement. A refuted pass has the failure instead.
  std::vector<ResultRow> results(Id tuning, Reading reading = Reading::everything) const;

  /// The latest results in display order: the winner, the rest by their scores, then failures. Finalists have their
  /// places and their figures from the finals.
  std::vector<ResultRow> ranked_results(Id tuning, Reading reading = Reading::everything) const;

  /// The failure in the result that a Verdict names.
  Failure failure(Id result) const;

  TestFingerprint test(Id tuning) const;

  /// The first and the last problem of each range that was tuned on a device.
  std::vector<std::pair<Problem, Problem>> ranges(Id space, Id device, CacheMode cache) const;

  /// The source of that result, if it is correct and its space generates one for each configuration.
  std::optional<std::string> generated_source(Id tuning, Id configuration) const;

  /// The score from the screening of a configuration's latest result, infinite for a failure. Faster than
  /// result().
  std::optional<double> screening_score(Id tuning, Id configuration) const;

  std::map<Status, std::size_t> counts(Id tuning) const;

  /// When the tuning's last run began.
  std::string last_run(Id tuning) const;

  std::optional<Id> configuration(Id space, const Parameters& parameters) const;

  std::optional<RaceCheck> race_check(Id space, const Parameters& parameters, const Problem& problem) const;

  /// Whether any configuration of a revision was too slow for Oclgrind.
  bool has_too_slow_race_check(Id space) const;

  // import_origins.cpp defines the next three.

  /// The file that a configuration's latest result came from. Nothing if cltune measured it.
  std::optional<Origin> origin(Id tuning, Id configuration) const;

  /// The file last imported into a tuning. `verified` is true only if it holds for all of the tuning's files.
  std::optional<Origin> origin(Id tuning) const;

  /// Every file that a tuning's current results came from, by name.
  std::vector<Origin> origins(Id tuning) const;

  /// A tuning's runs, the oldest first.
  std::vector<RunRow> runs(Id tuning) const;

  /// A tuning's current results, in the order of measurement.
  std::vector<ResultDetails> result_details(Id tuning) const;

  /// The timeline of a finalist's median launch, or null if the launch was a single command.
  Json timeline(Id tuning, Id configuration) const;

  /// Every parameter that any stored configuration of a revision has, or only those that have several values there.
  std::vector<std::string> parameter_names(Id space, bool only_varied = false) const;

 private:
  /// results(), where the finalists have their places and their figures from the finals.
  std::vector<ResultRow> results_with_finals(Id tuning, Reading reading) const;

  Connection& connection_;
};

}  // namespace cltune::db
