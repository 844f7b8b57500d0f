#include "space/plan/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "platform/files.hpp"
#include "space/domain.hpp"
#include "space/plan/checks.hpp"
#include "space/plan/step_walk.hpp"
#include "space/plan/values.hpp"
#include "space/read/formula_reader.hpp"

namespace cltune {
namespace {

constexpr std::uint64_t max_chunks = 4096;
constexpr std::uint64_t max_queues = 16;
constexpr std::uint64_t max_size = std::numeric_limits<std::int64_t>::max();

std::string build_options(const Scope& scope) {
  std::vector<std::string> words;
  for (const auto& macro : scope.program().macros) {
    words.push_back(macro_option(scope.program().language, macro.name) + scope.token(macro.formula));
  }
  for (const auto& option : scope.program().options) {
    if (std::string word = scope.text(option, true); !word.empty()) words.push_back(std::move(word));
  }
  return join(words, " ");
}

void plan_image(const Scope& scope, const BufferSpec& spec, BufferPlan& buffer) {
  const auto fail = [&](const std::string& cause) { scope.fail(spec.type.place, reads_of(spec.type), cause); };
  ImagePlan& image =
      buffer.image.emplace(ImagePlan{.normalized = spec.normalized && expr::truthy(scope.evaluate(*spec.normalized))});
  const std::size_t scalar_size = size_of(buffer.type.scalar);
  if (buffer.type.width == 3 || buffer.type.width > 4)
    fail("an image has 1, 2 or 4 channels, so it cannot hold " + name_of(buffer.type));
  if (scalar_size == 8) fail("an image's channels have at most 32 bits, so it cannot hold " + name_of(buffer.type));
  if (buffer.type.scalar == ScalarType::bf16) fail("an image cannot hold bfloat16");
  if (image.normalized && (scalar_size > 2 || is_floating(buffer.type.scalar)))
    fail("a normalized image holds char, uchar, short or ushort, not " + name_of(buffer.type));
  buffer.size = 1;
  for (const auto& extent : spec.image) {
    if (__builtin_mul_overflow(buffer.size, image.extents.emplace_back(scope.count(extent)), &buffer.size) ||
        buffer.size > max_size / 16)
      scope.fail(extent, "the image fits no memory");
  }
}

BufferPlan plan_buffer(const Scope& scope, const BufferSpec& spec) {
  BufferPlan buffer{spec.name,
                    spec.structs ? ElementType{ScalarType::u8} : resolve_type(scope, spec.type),
                    0,
                    spec.access,
                    scope.choice<Memory>(spec.memory, "memory"),
                    spec.streamed};
  buffer.is_symbol = spec.is_symbol;
  if (!spec.image.empty()) {
    plan_image(scope, spec, buffer);
    return buffer;
  }
  if (spec.structs) buffer.structs = plan_layout(scope, *spec.structs);
  const std::uint64_t size = scope.count(spec.size);
  const std::uint64_t stride = buffer.structs ? buffer.structs->bytes : buffer.type.bytes();
  if (size > max_size / stride) scope.fail(spec.size, fmt::format("{} elements fit no memory", size));
  buffer.size = buffer.structs ? size * stride : size;
  return buffer;
}

// A step whose condition depends on a loop's index or on the chunk counts as launched.
void add_kernels(const Scope& scope, const std::vector<StepSpec>& steps, std::vector<std::string>& kernels) {
  const auto varies = [&](std::size_t slot) { return slot >= scope.program().slots.stream; };
  for (const StepSpec& step : steps) {
    if (step.condition && std::ranges::none_of(step.condition->reads, varies) &&
        !expr::truthy(scope.evaluate(*step.condition)))
      continue;
    add_kernels(scope, step.body, kernels);
    if (step.kind != StepKind::kernel || !step.body.empty()) continue;
    if (std::string name = kernel_name(scope, step); std::ranges::count(kernels, name) == 0)
      kernels.push_back(std::move(name));
  }
}

LaunchPlan plan_build_and_buffers(const Scope& scope, const std::vector<StepSpec>& steps) {
  LaunchPlan plan{.options = build_options(scope), .requires_group_size = scope.program().requires_group_size};
  plan.language = scope.program().language;
  if (plan.language == Language::cuda) add_kernels(scope, steps, plan.kernels);
  plan.buffers.reserve(scope.program().buffers.size());
  for (const auto& spec : scope.program().buffers) plan.buffers.push_back(plan_buffer(scope, spec));
  return plan;
}

void add_chunk(Scope& scope, const std::vector<StepSpec>& steps, std::uint64_t first, std::uint64_t count,
               LaunchPlan& plan) {
  scope.set(scope.program().slots.stream, expr::Value(expr::Integer{first}));
  scope.set(scope.program().slots.stream + 1, expr::Value(expr::Integer{count}));
  ChunkPlan& chunk = plan.chunks.emplace_back(ChunkPlan{first, count, {}});
  walk_steps(scope, steps, plan.buffers, {[&](StepPlan step) { chunk.steps.push_back(std::move(step)); }});
}

std::optional<LoopScript> plan_loops(const Scope& scope, const std::vector<StepSpec>& steps,
                                     const std::string& reference_steps) {
  if (std::ranges::all_of(steps, [](const StepSpec& step) { return step.body.empty(); })) return std::nullopt;
  const Program& program = scope.program();
  LoopScript script{program.path, program.definition, reference_steps, scope.problem()};
  for (std::size_t slot = program.slots.parameters; slot < program.slots.buffers; ++slot) {
    if (program.slots.is_parameter(slot) || program.variable_at(slot).expression.calls_host())
      script.parameters[program.slots.names[slot]] = to_value(scope.values()[slot]).value_or(Value());
  }
  return script;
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
    add_chunk(scope, scope.program().steps, first, std::min(chunk, items - first), plan);
  }
}

}  // namespace

LaunchPlan make_plan(const Scope& scope) {
  const Program& program = scope.program();
  LaunchPlan plan = plan_build_and_buffers(scope, program.steps);
  Scope chunk_scope = scope;
  if (program.stream) {
    plan_stream(chunk_scope, *program.stream, plan);
  } else {
    add_chunk(chunk_scope, program.steps, 0, 1, plan);
    plan.loops = plan_loops(scope, program.steps, "");
  }
  return plan;
}

LaunchPlan make_plan(const Scope& scope, const Test& test) {
  LaunchPlan plan = make_plan(scope);
  plan_checks(scope, test, plan);
  return plan;
}

std::optional<LaunchPlan> valid_plan(const Program& program, const Problem& problem, const DeviceInfo& device,
                                     const Parameters& parameters, const CallValues& given) {
  const auto unknown_launch = [] { return LaunchPlan{.chunks = {ChunkPlan{}}}; };
  if (!program.has_launch()) return unknown_launch();
  try {
    Scope scope(program, problem, device, given);
    if (!admits(scope, parameters)) return std::nullopt;
    scope.bind(parameters);
    LaunchPlan plan = make_plan(scope);
    return why_unfit(plan, device.limits) ? std::nullopt : std::optional(std::move(plan));
  } catch (const InputError&) {
    // The space's expressions cannot be evaluated for this problem.
    return program.lacks_functions ? std::optional(unknown_launch()) : std::nullopt;
  }
}

LaunchPlan make_reference_plan(const Scope& scope, const KernelReference& reference) {
  LaunchPlan plan = plan_build_and_buffers(scope, reference.steps);
  for (auto& buffer : plan.buffers) buffer.streamed = false;
  const auto& stream = scope.program().stream;
  Scope chunk_scope = scope;
  add_chunk(chunk_scope, reference.steps, 0, stream ? scope.count(stream->items, 1) : 1, plan);
  plan.loops = plan_loops(scope, reference.steps, reference.json);
  return plan;
}

Workload workload_of(const Scope& scope) {
  Workload workload;
  if (scope.program().bytes) workload.bytes = scope.amount(*scope.program().bytes);
  if (scope.program().flops) workload.flops = scope.amount(*scope.program().flops);
  return workload;
}

}  // namespace cltune
