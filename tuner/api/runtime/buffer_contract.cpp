#include "api/runtime/buffer_contract.hpp"

#include <fmt/core.h>

#include "space/fingerprint_walk.hpp"
#include "space/plan/planner.hpp"
#include "space/space.hpp"

namespace cltune {
namespace {

void add_given_buffers(const Program& program, FingerprintWalk& walk) {
  for (const BufferSpec& buffer : program.buffers) {
    if (!is_own_scratch(buffer)) walk.add_buffer(buffer, {});
  }
}

void add_fills_and_checks(const Program& program, FingerprintWalk& walk) try {
  Test test = stated_test(program);
  walk.add(test.fills);
  for (CheckSpec& check : test.checks) {
    // A reference kernel follows a configuration only in the parameters that the buffers depend on.
    if (std::holds_alternative<KernelReference>(check.reference)) {
      check.reference = FunctionReference();
      add_given_buffers(program, walk);
    }
    walk.add(check);
  }
} catch (const InputError&) {
  for (std::size_t slot = program.slots.parameters; slot < program.slots.variables; ++slot)
    walk.add(slot_formula(program, slot, ""));
}

}  // namespace

BufferContracts::BufferContracts(const Program& program, const DeviceInfo& device)
    : program_(program), device_(device) {
  FingerprintWalk walk(program);
  add_fills_and_checks(program, walk);
  for (const BufferSpec& buffer : program.buffers) {
    if (!is_own_scratch(buffer) && (buffer.structs || !buffer.image.empty())) walk.add_buffer(buffer, {});
  }
  const auto is_own = [&](std::size_t k) { return is_own_scratch(program.buffers[k]); };
  for_each_step(program.steps, [&](const StepSpec& step) {
    for (const auto& argument : step.arguments) {
      const auto* named = std::get_if<BufferTemplate>(&argument);
      if (named != nullptr && !std::ranges::all_of(named->candidates, is_own)) walk.add(*named);
    }
  });
  meaningful_ = walk.reads();
  add_given_buffers(program, walk);
  for_each_step(program.steps, [&](const StepSpec& step) { walk.add_if("if", step.condition); });
  can_differ_ = std::ranges::any_of(walk.reads(), [&](std::size_t slot) { return program.slots.is_parameter(slot); });
}

std::optional<std::size_t> BufferContracts::of(const Problem& problem, const Parameters& parameters) const try {
  Scope scope(program_, problem, device_);
  scope.bind(parameters);
  const LaunchPlan plan = make_plan(scope);
  std::string text = scope.describe({meaningful_.begin(), meaningful_.end()});
  const std::set<std::size_t> used = buffers_in(plan.chunks.front().steps);
  for (std::size_t k = 0; k < plan.buffers.size(); ++k) {
    if (is_own_scratch(program_.buffers[k])) continue;
    const BufferPlan& buffer = plan.buffers[k];
    text +=
        fmt::format(", {} {} {}", used.contains(k) || buffer.is_symbol, buffer.bytes(), name_of(buffer.type.scalar));
  }
  return std::hash<std::string>()(text);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace cltune
