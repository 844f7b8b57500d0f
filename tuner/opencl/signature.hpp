#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"

namespace cltune {

enum class AddressSpace : std::uint8_t { value, global, constant, local };

/// One argument, as a kernel declares it.
struct Declaration {
  std::string name;
  std::string type;  ///< "float*", "uint", or a typedef's name.
  AddressSpace space = AddressSpace::value;
};

struct Signature {
  std::string kernel;
  std::uint32_t count = 0;
  std::vector<Declaration> arguments;  ///< Empty if the driver does not tell.
};

/// How a step's arguments fail to fit the kernel's signature, and what to write instead.
std::optional<std::string> explain_mismatch(const Signature& signature, const StepPlan& step,
                                            const std::vector<BufferPlan>& buffers);

}  // namespace cltune
