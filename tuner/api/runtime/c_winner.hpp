#pragma once

#include <optional>
#include <vector>

#include <cltune/runtime.h>
#include <cltune/runtime.hpp>

namespace cltune {

/// The C view of a winner, and the owner of all that the view points to.
class CWinner : public cltune_winner {
 public:
  explicit CWinner(Winner winner);
  CWinner(const CWinner&) = delete;
  CWinner& operator=(const CWinner&) = delete;

  const Winner& winner() const { return winner_; }

 private:
  void describe_steps();

  Winner winner_;
  std::optional<double> time_ms_;
  std::vector<cltune_parameter> parameters_;
  std::vector<cltune_size> sizes_;
  std::vector<cltune_step> steps_;
  std::vector<cltune_local_argument> local_arguments_;  // Of all steps, one after another.
};

}  // namespace cltune
