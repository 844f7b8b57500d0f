#pragma once

#include <cltune/kernel.hpp>

#include "launch/checked_plan.hpp"
#include "support/text.hpp"

namespace cltune {

/// The position of the buffer that has a name, among plans or specifications. Throws InputError if there is none.
template <class Buffer>
std::size_t position_of_buffer(const std::vector<Buffer>& buffers, std::string_view name) {
  for (std::size_t k = 0; k < buffers.size(); ++k) {
    if (buffers[k].name == name) return k;
  }
  std::vector<std::string> names;
  for (const auto& buffer : buffers) names.push_back(buffer.name);
  throw InputError(unknown_word("buffer", name, names));
}

/// The arguments of one call of Kernel::enqueue, matched by name with a plan's buffers and with its kernels' values.
/// Every function throws InputError for a wrong argument. One object serves call after call, and so keeps its room.
class CallArguments {
 public:
  /// With `replaces_scratch`, a scratch buffer that does not fit counts as left out, since the application may have
  /// made it for an earlier configuration. `program` must outlive this object.
  CallArguments(const Program& program, bool replaces_scratch)
      : program_(program), replaces_scratch_(replaces_scratch) {}

  /// Checks the names, and that each buffer or image is what the plan needs. Both lists must outlive their use here.
  void take(Device& device, const CheckedPlan& plan, std::span<const KernelArgument> given);

  /// Null if the call leaves that buffer out, or if it is streamed.
  DeviceMemory* memory(std::size_t buffer) const { return memory_[buffer]; }

  /// The host's memory, or the buffer, that the call gives for a streamed buffer.
  CopyEnd home_of(std::size_t buffer) const { return homes_[buffer]; }

  /// The length of a symbol's array, where the caller knows it, as Python does. Otherwise 0.
  std::uint64_t stated_bytes(std::size_t buffer) const { return stated_bytes_[buffer]; }

  bool has_values() const { return !values_.empty(); }

  /// The bytes that the call gives for a step's argument, or else the `planned` ones. They last until the next step.
  const void* value(const CheckedStep& step, std::size_t index, const std::string& planned);

 private:
  struct GivenValue {
    const KernelArgument* given = nullptr;
    std::optional<ValueArgument> replaced;  ///< What the space has for the first argument of this name.
    std::uint64_t converted = 0;
  };

  void take_value(const CheckedPlan& plan, const KernelArgument& given);

  const Program& program_;
  bool replaces_scratch_;
  std::vector<DeviceMemory*> memory_;
  std::vector<std::uint64_t> stated_bytes_;
  std::vector<CopyEnd> homes_;
  std::vector<GivenValue> values_;
};

}  // namespace cltune
