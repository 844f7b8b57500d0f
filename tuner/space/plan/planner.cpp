#include "space/plan/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace cltune {
namespace {

using Kind = expr::Value::Kind;

constexpr std::uint64_t max_chunks = 4096;
constexpr std::uint64_t max_queues = 16;
constexpr std::uint64_t max_size = std::numeric_limits<std::int64_t>::max();

ElementType resolve_type(const Scope& scope, const Template& name) {
  const auto type = parse_element_type(scope.text(name));
  if (!type) scope.fail(name.place, {}, fmt::format("'{}' is not an OpenCL C type", scope.text(name)));
  return *type;
}

std::string build_options(const Scope& scope) {
  std::vector<std::string> words;
  for (const auto& macro : scope.space().macros) {
    words.push_back(fmt::format("-D {}={}", macro.name, scope.token(macro.formula)));
  }
  for (const auto& option : scope.space().options) {
    if (std::string word = scope.text(option, true); !word.empty()) words.push_back(std::move(word));
  }
  return join(words, " ");
}

LaunchPlan plan_build_and_buffers(const Scope& scope) {
  LaunchPlan plan{.options = build_options(scope), .requires_group_size = scope.space().requires_group_size};
  for (const auto& spec : scope.space().buffers) {
    const ElementType type = resolve_type(scope, spec.type);
    const std::uint64_t size = scope.count(spec.size);
    if (size > max_size / type.bytes()) scope.fail(spec.size, fmt::format("{} elements fit no memory", size));
    plan.buffers.push_back(
        {spec.name, type, size, spec.access, scope.choice<Memory>(spec.memory, "memory"), spec.streamed});
  }
  return plan;
}

// The value's bytes as a scalar of that type. Empty if the type cannot hold the value.
std::string scalar_bytes(ScalarType type, const expr::Value& value) {
  if (value.kind() == Kind::string || value.kind() == Kind::list) return "";
  return visit_type(type, [&]<class T>(T scalar) -> std::string {
    if constexpr (std::is_same_v<T, Half>) {
      scalar = to_half(expr::to_double(value));
      if (std::isinf(to_float(scalar)) && !std::isinf(expr::to_double(value))) return "";
    } else if constexpr (std::is_floating_point_v<T>) {
      scalar = static_cast<T>(expr::to_double(value));
      if (std::isinf(scalar) && !std::isinf(expr::to_double(value))) return "";
    } else {
      const auto number = whole_number(value);
      if (!number || *number < std::numeric_limits<T>::min() || *number > std::numeric_limits<T>::max()) return "";
      scalar = static_cast<T>(*number);
    }
    return {reinterpret_cast<const char*>(&scalar), sizeof scalar};
  });
}

ValueArgument plan_value(const Scope& scope, const ValueSpec& spec) {
  ValueArgument argument{resolve_type(scope, spec.type), ""};
  const expr::Value value = scope.evaluate(spec.value);
  const auto components = value.kind() == Kind::list ? value.list() : expr::Value::List(argument.type.width, value);
  if (components.size() != argument.type.width) {
    scope.fail(spec.value, fmt::format("a {} has {}, not {}", name_of(argument.type),
                                       count_of(argument.type.width, "component"), components.size()));
  }
  for (const auto& component : components) {
    const std::string bytes = scalar_bytes(argument.type.scalar, component);
    if (bytes.empty()) {
      scope.fail(spec.value,
                 fmt::format("the type {} cannot hold {}", name_of(argument.type.scalar), expr::repr(component)));
    }
    argument.bytes += bytes;
  }
  argument.bytes.resize(argument.type.bytes());
  return argument;
}

StepPlan plan_step(const Scope& scope, const StepSpec& spec) {
  StepPlan step{.kernel = scope.text(spec.kernel)};
  if (!is_identifier(step.kernel)) {
    scope.fail(spec.kernel.place, {}, fmt::format("'{}' cannot be a kernel's name", step.kernel));
  }
  for (const auto& size : spec.local) step.local.push_back(scope.count(size));
  const auto zeros = static_cast<std::size_t>(std::count(step.local.begin(), step.local.end(), 0));
  if (zeros > 0 && (zeros < step.local.size() || spec.counts_groups)) {
    scope.fail(spec.local.front(),
               "a local size of 0 lets the driver choose, but only in every dimension at once, and "
               "with 'global' rather than 'groups'");
  }
  if (zeros > 0) step.local.clear();

  for (std::size_t axis = 0; axis < spec.range.size(); ++axis) {
    const std::uint64_t range = scope.count(spec.range[axis]);
    const std::uint64_t local = step.local.empty() ? 1 : step.local[axis];
    const std::uint64_t groups = spec.counts_groups ? range : (range + local - 1) / local;
    if (groups > max_size / local) scope.fail(spec.range[axis], "the global size passes 2**63");
    step.global.push_back(groups * local);
  }
  for (const auto& argument : spec.arguments) {
    if (const auto* local = std::get_if<LocalSpec>(&argument)) {
      step.arguments.emplace_back(LocalArgument{scope.count(local->bytes)});
    } else if (const auto* value = std::get_if<ValueSpec>(&argument)) {
      step.arguments.emplace_back(plan_value(scope, *value));
    } else {
      step.arguments.emplace_back(std::get<BufferArgument>(argument));
    }
  }
  return step;
}

ChunkPlan plan_chunk(Scope& scope, const std::vector<StepSpec>& steps, std::uint64_t first, std::uint64_t count) {
  scope.set(scope.space().slots.stream, expr::Value(expr::Integer{first}));
  scope.set(scope.space().slots.stream + 1, expr::Value(expr::Integer{count}));
  ChunkPlan chunk{first, count, {}};
  for (const auto& step : steps) chunk.steps.push_back(plan_step(scope, step));
  return chunk;
}

void plan_stream(Scope& scope, const StreamSpec& spec, LaunchPlan& plan) {
  const std::uint64_t items = scope.count(spec.items, 1);
  const std::uint64_t chunk = scope.count(spec.chunk, 1);
  const std::uint64_t queues = scope.count(spec.queues, 1);
  if (queues > max_queues) scope.fail(spec.queues, fmt::format("{} queues pass the limit of {}", queues, max_queues));
  if ((items + chunk - 1) / chunk > max_chunks) {
    scope.fail(spec.chunk,
               fmt::format("{} items in chunks of {} pass the limit of {} chunks", items, chunk, max_chunks));
  }
  for (const auto& buffer : plan.buffers) {
    if (buffer.streamed && buffer.size % items != 0) {
      scope.fail(spec.items, fmt::format("the {} elements of '{}' do not divide into {} equal items", buffer.size,
                                         buffer.name, items));
    }
  }
  plan.stream = {items, static_cast<std::uint32_t>(queues), scope.choice<HostMemory>(spec.host, "host memory"),
                 scope.choice<Schedule>(spec.schedule, "schedule")};
  for (std::uint64_t first = 0; first < items; first += chunk) {
    plan.chunks.push_back(plan_chunk(scope, scope.space().steps, first, std::min(chunk, items - first)));
  }
}

}  // namespace

LaunchPlan make_plan(const Scope& scope) {
  const Space& space = scope.space();
  LaunchPlan plan = plan_build_and_buffers(scope);
  Scope chunk_scope = scope;
  if (space.stream) {
    plan_stream(chunk_scope, *space.stream, plan);
  } else {
    plan.chunks.push_back(plan_chunk(chunk_scope, space.steps, 0, 1));
  }
  for (const auto& check : space.checks) {
    Tolerance tolerance = default_tolerance(plan.buffers[check.buffer].type.scalar);
    if (check.rtol) tolerance.rtol = scope.amount(*check.rtol);
    if (check.atol) tolerance.atol = scope.amount(*check.atol);
    if (check.total_atol) tolerance.total_atol = scope.amount(*check.total_atol);
    plan.checks.push_back({check.buffer, check.reduce, tolerance});
  }
  return plan;
}

LaunchPlan make_reference_plan(const Scope& scope, const KernelReference& reference) {
  LaunchPlan plan = plan_build_and_buffers(scope);
  for (auto& buffer : plan.buffers) buffer.streamed = false;
  const auto& stream = scope.space().stream;
  Scope chunk_scope = scope;
  plan.chunks.push_back(plan_chunk(chunk_scope, reference.steps, 0, stream ? scope.count(stream->items, 1) : 1));
  return plan;
}

Workload workload_of(const Scope& scope) {
  Workload workload;
  if (scope.space().bytes) workload.bytes = scope.amount(*scope.space().bytes);
  if (scope.space().flops) workload.flops = scope.amount(*scope.space().flops);
  return workload;
}

}  // namespace cltune
