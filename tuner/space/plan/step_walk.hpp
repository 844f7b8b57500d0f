#pragma once

#include <functional>

#include "space/scope.hpp"

namespace cltune {

/// Receives a launch's commands one at a time.
struct StepVisitor {
  std::function<void(StepPlan)> run;
  /// Gives a buffer's contents after the commands so far, valid until the next call. If this is absent, only the first
  /// pass of each loop is visited.
  std::function<ArrayView(std::size_t buffer)> read;
  std::optional<std::uint64_t> most_passes;  ///< The whole walk ends once its innermost loops have had this many.
};

/// A kernel call without its arguments. Throws InputError.
StepPlan plan_kernel_call(const Scope& scope, const StepSpec& spec);

/// Works out the commands of `steps` for the configuration that `scope` is bound to. Returns, for each buffer's name,
/// the buffer that it stands for after all swaps. Throws InputError.
std::vector<std::size_t> walk_steps(Scope scope, const std::vector<StepSpec>& steps,
                                    const std::vector<BufferPlan>& buffers, const StepVisitor& visitor);

/// The name of a step's kernel. In CUDA it may have a namespace and a template's arguments.
std::string kernel_name(const Scope& scope, const StepSpec& spec);

}  // namespace cltune
