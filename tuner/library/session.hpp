#pragma once

#include <functional>
#include <mutex>

#include "library/problem_run.hpp"
#include "library/rig.hpp"

namespace cltune {

/// A space and the devices that it is tuned on: what a Tuner holds.
class Session {
 public:
  /// Gives the stations to tune on, in place of the devices of this machine that the options choose.
  using Recruit = std::function<Stations(Rig&)>;

  /// Reads the space. Throws InputError.
  Session(const std::string& space_file, TunerOptions options, Recruit recruit = {});

  /// See Tuner::tune_all. With `one_model`, throws InputError if the devices are of several.
  std::vector<Report> tune(const Problem& sizes, bool one_model = false);

 private:
  using Team = std::vector<Station*>;

  TunerOptions one_at_a_time(TunerOptions options);
  void gather();
  Report tune_on(const Problem& problem, const Target& target) const;
  Report tune_alone(const Problem& problem);
  Report tune_team(const Problem& problem, const Team& team) const;
  std::vector<Report> tune_side_by_side(const Problem& problem) const;
  Report labelled(Report report, const Problem& problem) const;

  std::recursive_mutex callback_mutex_;
  TunerOptions options_;
  Space space_;
  Rig rig_;
  Recruit recruit_;
  bool gathered_ = false;
  Stations stations_;        ///< None for a single device of this machine, which the rig drives.
  std::vector<Team> teams_;  ///< One for each model.
};

}  // namespace cltune
