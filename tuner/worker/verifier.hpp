#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/user_verifier.hpp"

namespace cltune {

/// A check that an output has passed.
struct PassedCheck {
  std::string sentence;
  std::optional<double> error;  ///< The largest absolute difference from the reference. A command gives none.
};

/// Checks what a launch left in its buffers. Each function throws Rejected for the first fault that it finds.
class Verifier {
 public:
  /// All arguments must outlive the verifier.
  Verifier(const PreparedLaunch& launch, const LaunchPlan& plan, const JobData& data, UserVerifier& user_verifier)
      : launch_(launch), plan_(plan), data_(data), user_verifier_(user_verifier) {}

  void check_guards() const;

  /// Checks that the guards and the inputs are unchanged.
  void check_memory() const;

  /// Checks that the outputs match their references, and that none still holds the poison of `salt`.
  std::vector<PassedCheck> check_outputs(std::uint32_t salt) const;

  /// Checks the outputs of a plan whose first launch was right. A space without references has nothing to check.
  void check_repeated_launch(std::uint32_t salt) const;

  /// Checks that a buffer was fully written. A scalar is unwritten if it holds the poison of salt 1 after this launch,
  /// and held the poison of salt 0 in `before`.
  void check_written(std::size_t buffer, const SharedArray& before) const;

 private:
  void check_input(std::size_t index) const;
  PassedCheck check_output(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const;
  PassedCheck check_reduction(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const;

  const PreparedLaunch& launch_;
  const LaunchPlan& plan_;
  const JobData& data_;
  UserVerifier& user_verifier_;
};

}  // namespace cltune
