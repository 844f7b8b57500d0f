#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "core/outcome.hpp"
#include "space/scope.hpp"
#include "space/source/compiled_text.hpp"
#include "space/space.hpp"

/// Twins are configurations that a device cannot tell apart: they have the same program after preprocessing, the same
/// launch, the same inputs and the same checks. Only the first of them is built and timed, and the others get its
/// outcome. Configurations that have only the program in common share its build.
///
/// Two configurations may be twins at one problem and not at another, so each is verified at other sizes by itself.
namespace cltune {

/// Recognises twins among the configurations of one space.
class TwinFinder {
 public:
  /// `space` must outlive it.
  explicit TwinFinder(const Space& space);

  /// Gives a plan of the space's source the options of the first plan that had the same program.
  void share_build(LaunchPlan& plan);

  /// A text that only twins have in common. `plan` is that of `scope`, with its checks, and shares its build.
  std::string key(const Scope& scope, const LaunchPlan& plan) const;

 private:
  const Space& space_;
  std::vector<std::size_t> tested_slots_;  ///< What the inputs and the checks depend on.
  std::optional<CompiledText> text_;       ///< Made for the first plan that has options.
  std::map<BuildOptions, std::string> shared_options_;
  std::unordered_map<std::string, std::string> options_by_text_;
};

/// Holds twins back until the first of them has been screened.
class TwinOutcomes {
 public:
  struct Twin {
    Parameters parameters;
    Ending ending;
    Parameters first;
  };

  /// Returns false if the configuration is the first with that key, and so must be screened.
  bool hold_back(const std::string& key, const Parameters& parameters);

  /// Takes the ending of a configuration that had to be screened.
  void answer(const Parameters& parameters, const Ending& ending);

  /// A twin whose ending is known, if any is left.
  std::optional<Twin> take();

 private:
  struct Family {
    Parameters first;
    std::optional<Outcome> outcome;
    std::vector<Parameters> waiting;
  };

  std::unordered_map<std::string, Family> families_;
  std::map<Parameters, std::string> unanswered_keys_;
  std::deque<Twin> answered_;
};

}  // namespace cltune
