#pragma once

#include <deque>
#include <map>
#include <set>

#include "runners/workers/worker.hpp"

/// Spreads PoCL's compiling over all cores.
///
/// PoCL builds in two steps, each on one core. The second generates code for one local size, and happens only inside a
/// launch, so no binary from a builder (runners/workers/build_pool.hpp) saves it. But PoCL keeps both steps in a cache
/// that all processes share. So when a job needs code that is new, the measuring worker and one more process for each
/// further core *rehearse* the waiting jobs side by side: they launch a few groups of each, and throw the results away.
///
/// Caveats:
///  - Nothing is timed meanwhile, since the device shares its cores with the compilers.
///  - A rehearsal pays only if compiling takes longer than launching, so there are none while the cache has the code.
///  - A rehearsal says nothing of its configuration. After one that costs a process, there are no more.
namespace cltune {

class Rehearsals {
 public:
  struct Waiting {
    const Job* job;
    const JobData* data;
  };

  /// `worker` is the measuring one, and must outlive this object. Unless `many_follow`, other processes start only once
  /// builds have shown that they pay.
  Rehearsals(Worker& worker, DeviceInfo device, DeviceSettings settings, std::size_t cores, bool many_follow);

  /// If the first job needs new code, rehearses it together with some of the others.
  void prepare(const std::vector<Waiting>& waiting);

  /// Takes the outcome of a job's screening, and adds what its rehearsal spent on compiling.
  void complete(const Job& job, Outcome& outcome);

 private:
  using Turn = std::vector<Waiting>;  ///< What one process rehearses in a row.

  std::vector<Turn> turns_for(const std::vector<Waiting>& waiting) const;
  void note(const Job& job, const Outcome& outcome, bool is_a_rehearsal);

  Worker& worker_;
  DeviceInfo device_;
  DeviceSettings settings_;
  std::size_t cores_;
  bool many_follow_;
  std::deque<Worker> others_;
  std::set<std::string> programs_;
  std::map<std::string, double> compiled_;  ///< For each piece of code, the time that no result has been given yet.
  std::optional<double> gain_ms_;           ///< Of rehearsing one job, by the latest ones.
  bool has_failed_ = false;
};

}  // namespace cltune
