#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"
#include "support/wire.hpp"

namespace cltune {

enum class AddressSpace : std::uint8_t { value, global, constant, local };

/// One argument, as a kernel declares it.
struct Declaration {
  std::string name;
  std::string type;  ///< "float*", "uint", or a typedef's name.
  AddressSpace space = AddressSpace::value;
  bool is_read_only = false;  ///< A pointer to constant data, or a read_only image.
  std::uint64_t bytes = 0;    ///< Of the value, or of what the pointer points to. 0 if the compiler does not tell.
};
CLTUNE_WIRE_FIELDS(Declaration, name, type, space, is_read_only, bytes)

/// The type's name without its star: "float", "uint", or a typedef's name.
std::string base_type(const Declaration& declaration);

struct Signature {
  std::string kernel;
  std::uint32_t count = 0;
  std::vector<Declaration> arguments;         ///< Empty if the driver does not tell.
  std::vector<std::uint64_t> required_local;  ///< The three sizes of reqd_work_group_size, or none.
};
CLTUNE_WIRE_FIELDS(Signature, kernel, count, arguments, required_local)

/// A source can ask the compiler a question through a kernel of this name, which writes the answer to its one argument,
/// the bytes `cltune_out`.
inline constexpr const char* probe_kernel = "cltune_probe";

/// That kernel's text up to its body.
std::string probe_heading(Language language);

/// What the compiler says about a source that builds.
struct Inspection {
  std::vector<Signature> signatures;
  std::string probed;  ///< What the probe kernel wrote, into bytes that were zero.
};
CLTUNE_WIRE_FIELDS(Inspection, signatures, probed)

/// A CUDA kernel's signature with an entry for each of a step's arguments: also for local memory and samplers, which
/// are none of the kernel's, and with an image where the kernel takes its handle.
Signature as_launched(Signature signature, const StepPlan& step, const std::vector<BufferPlan>& buffers);

/// Why a buffer's elements do not fit the variable that it stands for, if they do not.
std::optional<std::string> explain_mismatch(const Declaration& symbol, const BufferPlan& buffer);

/// How a step's arguments fail to fit the kernel's signature, and what to write instead.
std::optional<std::string> explain_mismatch(const Signature& signature, const StepPlan& step,
                                            const std::vector<BufferPlan>& buffers);

}  // namespace cltune
