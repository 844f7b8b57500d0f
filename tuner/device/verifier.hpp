#pragma once

#include <string>
#include <vector>

#include "device/inspector.hpp"
#include "device/stage.hpp"

namespace cltune {

/// Judges what a launch left in a stage's buffers. Every fault is thrown as Rejected, in the host's words.
class Verifier {
 public:
  /// With an `inspector`, a large buffer comes to the host only if the device cannot vouch for it. Construct the
  /// verifier before the first launch, since it takes the inputs' checksums then.
  Verifier(const OpenDevice& device, Workspace& workspace, const Stage& stage, Inspector* inspector);

  /// The guards are whole and the inputs unchanged.
  void check_memory() const;

  /// The outputs match their references, and none still holds the poison of `salt`. Returns a line for each check.
  std::vector<std::string> check_outputs(const JobData& data, std::uint32_t salt) const;

  /// Copies a buffer's contents out.
  void read(std::size_t buffer, SharedArray& into) const;

  /// No scalar of a buffer holds the poison of salt 1 where `before` holds that of salt 0.
  void check_written(std::size_t buffer, const SharedArray& before) const;

 private:
  bool inspects(const StagedBuffer& buffer) const;
  void check_guards(const BufferPlan& buffer, const Block& block) const;
  void check_input(std::size_t index) const;
  std::string check_output(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const;

  const OpenDevice& device_;
  Workspace& workspace_;
  const Stage& stage_;
  Inspector* inspector_;
};

}  // namespace cltune
