#pragma once

#include <optional>

#include "core/launch_plan.hpp"
#include "space/scope.hpp"
#include "space/test.hpp"

namespace cltune {

/// The plan of the configuration that `scope` is bound to. Throws InputError.
LaunchPlan make_plan(const Scope& scope);

/// The same with the checks of a test.
LaunchPlan make_plan(const Scope& scope, const Test& test);

/// The configuration's plan, if the program holds it and it fits the device at that problem. A program without steps,
/// which only lists another tuner's parameters, accepts any configuration. The plan has no steps then, nor where it
/// depends on a function that the program lacks.
std::optional<LaunchPlan> valid_plan(const Program& program, const Problem& problem, const DeviceInfo& device,
                                     const Parameters& parameters, const CallValues& given = {});

/// The plan that runs a reference's kernels on that configuration's buffers, all resident, with no checks.
LaunchPlan make_reference_plan(const Scope& scope, const KernelReference& reference);

/// The work of one launch, as far as the space states it.
struct Workload {
  std::optional<double> bytes;
  std::optional<double> flops;
};

/// Throws InputError.
Workload workload_of(const Scope& scope);

/// GB/s from bytes, or GFLOP/s from flops.
inline std::optional<double> billions_per_second(std::optional<double> amount, double time_ms) {
  return amount ? std::optional(*amount / time_ms * 1e-6) : std::nullopt;
}

/// The start of the option that defines a macro. NVRTC takes an option and its value as one word.
inline std::string macro_option(Language language, const std::string& name) {
  return (language == Language::cuda ? "-D" : "-D ") + name + "=";
}

}  // namespace cltune
