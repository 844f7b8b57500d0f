#include "tuning/preflight.hpp"

#include <fmt/core.h>

#include <cltune/error.hpp>

#include "core/values.hpp"
#include "measure/host_data.hpp"
#include "platform/host.hpp"
#include "space/plan/planner.hpp"

namespace cltune {

std::optional<std::string> too_large(const Space& space, const LaunchPlan& plan, const DeviceInfo& device,
                                     std::optional<std::uint64_t> available) {
  if (auto cause = why_buffers_are_unfit(plan, device.limits)) return cause;
  double bytes = host_bytes(space, plan);
  for (const auto& buffer : plan.buffers) {
    if (device.type == DeviceType::cpu || buffer.streamed || buffer.memory == Memory::mapped) {
      bytes += static_cast<double>(buffer.bytes());
    }
  }
  if (!available || bytes <= static_cast<double>(*available)) return std::nullopt;
  return fmt::format("its buffers and references need {} of host memory, but {} is free", format_bytes(bytes),
                     format_bytes(static_cast<double>(*available)));
}

void preflight(const Domain& domain, const Enumeration& enumeration, const DeviceInfo& device, std::size_t limit,
               bool check_memory) {
  const Space& space = domain.scope().space();
  const std::vector<ValueIndices> chosen = enumeration.probes(limit);
  const auto available = check_memory ? available_host_memory() : std::nullopt;
  std::vector<Problem> problems{domain.scope().problem()};
  for (const auto& changes : space.check_at) problems.push_back(with_sizes(problems.front(), changes, space.path));

  for (const auto& problem : problems) {
    Scope scope(space, problem, device);
    std::optional<std::string> refusal;
    bool any_fits = !check_memory;
    for (const auto& configuration : chosen) {
      if (&problem != &problems.front() && !admits(scope, domain.parameters_of(configuration))) continue;
      for (std::size_t k = 0; k < configuration.size(); ++k) {
        scope.set(space.slots.parameters + k, to_expr(domain.values()[k][configuration[k]]));
      }
      scope.evaluate_variables();
      const LaunchPlan plan = make_plan(scope);
      workload_of(scope);
      if (any_fits) continue;
      refusal = too_large(space, plan, device, available);
      any_fits = !refusal;
    }
    if (refusal) {
      throw InputError(fmt::format("{}: the problem {} is too large for {}: {}; choose a smaller one", space.path,
                                   to_text(problem), device.name, *refusal));
    }
  }
}

}  // namespace cltune
