#include "launch/checked_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include <cltune/error.hpp>

#include "space/plan/step_walk.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_listed_steps = 256;

[[noreturn]] void refuse(Status status, std::string detail) {
  throw Rejected{{status, Phase::setup, std::move(detail)}};
}

// All that the checks of a kernel call depend on, besides the kernel's name and the plan's buffers.
std::vector<std::uint64_t> shape_of(const StepPlan& step) {
  std::vector<std::uint64_t> shape = step.local;
  shape.reserve(shape.size() + 2 * step.arguments.size());
  for (const auto& argument : step.arguments) {
    const auto* local = std::get_if<LocalArgument>(&argument);
    const auto* named = std::get_if<BufferArgument>(&argument);
    const auto* value = std::get_if<ValueArgument>(&argument);
    const auto* fields = std::get_if<StructArgument>(&argument);
    shape.push_back(argument.index());
    shape.push_back(local    ? local->bytes
                    : named  ? named->buffer
                    : value  ? value->bytes.size() * 16 + static_cast<int>(value->type.scalar)
                    : fields ? fields->bytes.size()
                             : 0);
  }
  return shape;
}

AssemblerReport report_on(const BuiltProgram& program, const std::string& kernel) {
  const auto found = program.products.reports.find(kernel);
  return found != program.products.reports.end() ? found->second : AssemblerReport();
}

const Signature& find_signature(const BuiltProgram& program, const std::string& kernel) {
  std::vector<std::string> names;
  for (const auto& signature : program.products.signatures) {
    if (signature.kernel == kernel) return signature;
    names.push_back(signature.kernel);
  }
  refuse(Status::launch_failed, unknown_word("kernel", kernel, names));
}

// Some drivers take a struct of any size, and none knows what a buffer holds.
void check_structs(ProgramCache& programs, const BuiltProgram& program, const Signature& signature,
                   const StepPlan& step, const std::vector<BufferPlan>& buffers) {
  for (std::size_t k = 0; k < signature.arguments.size(); ++k) {
    const auto* value = std::get_if<StructArgument>(&step.arguments[k]);
    const auto* named = std::get_if<BufferArgument>(&step.arguments[k]);
    std::uint64_t bytes = value != nullptr ? value->bytes.size() : 0;
    if (named != nullptr && buffers[named->buffer].structs) bytes = buffers[named->buffer].structs->bytes;
    const std::string type = base_type(signature.arguments[k]);
    if (bytes == 0 || type == "void" || parse_element_type(type)) continue;
    const std::uint64_t told = signature.arguments[k].bytes;
    if (const auto declared = told > 0 ? told : programs.other_size_of(program, type, bytes);
        declared && declared != bytes) {
      refuse(Status::launch_failed,
             fmt::format("{}: the argument '{}' has the type {} of {}, but the struct of args[{}] has {}; list the "
                         "same fields in the same order",
                         step.kernel, signature.arguments[k].name, type, count_of(*declared, "byte"), k,
                         count_of(bytes, "byte")));
    }
  }
}

// OpenCL's drivers launch kernels well beyond the advised group size, so there the launch itself decides.
void check_resources(const StepPlan& step, const KernelFacts& facts, const DeviceFacts& device) {
  const auto refuse_for = [&](std::uint64_t needed, const std::string& what, std::uint64_t limit) {
    if (needed > limit) refuse(Status::unfit, step.kernel + ": " + beyond_the_limit(needed, what, limit));
  };
  // PoCL aborts the process rather than refuse this.
  refuse_for(facts.local_bytes, "bytes of local memory", device.info.limits.local_mem_size);
  std::vector<std::uint64_t> local = step.local;
  local.resize(3, step.local.empty() ? 0 : 1);
  const std::uint64_t size = local[0] * local[1] * local[2];
  if (device.multiprocessor && facts.registers && size > 0) {
    refuse_for(residence_on(*device.multiprocessor, size, *facts.registers, 0).registers_of_a_group,
               fmt::format("registers, at {} for each of {} work-items,", *facts.registers, size),
               device.multiprocessor->registers);
  }
  if (facts.refuses_larger_groups && size > facts.advised_group_size) {
    refuse(Status::unfit,
           fmt::format("{}: a block of {} threads exceeds the kernel's limit of {} by {}; see its __launch_bounds__",
                       step.kernel, size, facts.advised_group_size, size - facts.advised_group_size));
  }
  if (!facts.required_local.empty() && facts.required_local != local) {
    refuse(Status::launch_failed,
           fmt::format("{} has reqd_work_group_size {}, but the launch {}", step.kernel,
                       format_sizes(facts.required_local),
                       step.local.empty() ? "gives no local size" : "has " + format_sizes(step.local)));
  }
}

// Only the images that steps use are checked, so that a configuration which does without one also runs on a device
// that lacks its format.
void check_images(Device& device, const StepPlan& step, const std::vector<BufferPlan>& buffers) {
  for (const auto& argument : step.arguments) {
    const auto* named = std::get_if<BufferArgument>(&argument);
    if (named == nullptr || !buffers[named->buffer].image) continue;
    if (const auto cause = device.why_no_image(buffers[named->buffer]))
      refuse(Status::unfit, fmt::format("image '{}': {}", buffers[named->buffer].name, *cause));
  }
}

// A part may differ in every pass of a loop.
void check_memory(const CheckedStep& step, const CheckedPlan& plan, const DeviceFacts& device) {
  const std::uint64_t constant_limit = device.info.limits.max_constant_buffer_size;
  for (std::size_t k = 0; k < step.arguments.size(); ++k) {
    const auto* named = std::get_if<BufferArgument>(&step.arguments[k]);
    if (named == nullptr) continue;
    const BufferPlan& buffer = plan.buffers()[named->buffer];
    const auto [offset, bytes] = named->part.value_or(BufferPart{0, plan.chunks().bytes_in(0, buffer)});
    if (offset % device.part_alignment != 0) {
      refuse(Status::unfit,
             fmt::format("a part starts at byte {}, but this device's sub-buffers start at multiples of {}", offset,
                         device.part_alignment));
    }
    if (step.signature != nullptr && k < step.signature->arguments.size() &&
        step.signature->arguments[k].space == AddressSpace::constant && bytes > constant_limit) {
      refuse(Status::unfit, fmt::format("{}: the {} bytes of '{}' exceed the device's {} of constant memory by {}",
                                        step.name, bytes, buffer.name, constant_limit, bytes - constant_limit));
    }
  }
}

}  // namespace

std::optional<std::string> why_too_large(const std::string& buffer, std::uint64_t bytes,
                                         const ProgramVariable& variable) {
  if (bytes <= variable.bytes) return std::nullopt;
  return fmt::format("the buffer '{}' has {}, but the source's variable has only {}", buffer, count_of(bytes, "byte"),
                     with_commas(variable.bytes));
}

CheckedPlan::CheckedPlan(ProgramCache& programs, std::shared_ptr<BuiltProgram> program, const LaunchPlan& plan,
                         std::optional<Scope> loops)
    : buffers_(plan.buffers), is_streamed_(plan.stream), has_loops_(loops), program_(std::move(program)) {
  if (plan.stream) chunks_ = {*plan.stream, plan.chunks.front().count};
  find_symbols();
  Checker checker{programs, plan.requires_group_size, std::move(loops)};
  if (plan.loops) checker.most_passes = plan.loops->most_passes;
  if (checker.loops && write_loops_out(checker)) return;
  for (std::uint32_t chunk = 0; chunk < plan.chunks.size(); ++chunk) {
    for (const auto& step : plan.chunks[chunk].steps)
      check(checker, step, [&](const CheckedStep& checked) { steps_.emplace_back(checked).chunk = chunk; });
  }
  if (checker.loops) walked_ = std::make_unique<Checker>(std::move(checker));
}

void CheckedPlan::find_symbols() {
  for (const Declaration& declared : program_->products.symbols) {
    const auto buffer = std::ranges::find(buffers_, declared.name, &BufferPlan::name);
    if (const auto cause = explain_mismatch(declared, *buffer)) refuse(Status::launch_failed, *cause);
    ProgramVariable& variable = program_->variables.at(declared.name);
    if (const auto cause = why_too_large(buffer->name, buffer->bytes(), variable)) refuse(Status::unfit, *cause);
    symbols_.resize(buffers_.size());
    symbols_[buffer - buffers_.begin()] = &variable;
  }
}

// Then a fault in a late pass shows before anything is launched, and a launch evaluates no expression.
bool CheckedPlan::write_loops_out(Checker& checker) {
  struct CannotBeListed {};
  try {
    const auto list = [&](const CheckedStep& step) {
      if (steps_.size() == most_listed_steps) throw CannotBeListed();
      steps_.push_back(step);
    };
    walk_loops(checker, list, [](std::size_t) -> ArrayView { throw CannotBeListed(); });
    return true;
  } catch (const CannotBeListed&) {
    steps_ = std::vector<CheckedStep>();
    return false;
  }
}

void CheckedPlan::walk(const std::function<void(const CheckedStep&)>& run,
                       const std::function<ArrayView(std::size_t)>& read) {
  if (walked_) return walk_loops(*walked_, run, read);
  for (const auto& step : steps_) run(step);
}

void CheckedPlan::walk_loops(Checker& checker, const std::function<void(const CheckedStep&)>& run,
                             const std::function<ArrayView(std::size_t)>& read) try {
  const auto check_and_run = [&](StepPlan step) { check(checker, std::move(step), run); };
  holders_ =
      walk_steps(*checker.loops, checker.loops->program().steps, buffers_, {check_and_run, read, checker.most_passes});
} catch (const InputError& error) {
  throw Rejected{{Status::launch_failed, Phase::launch, error.what()}};
}

void CheckedPlan::check(Checker& checker, StepPlan step, const std::function<void(const CheckedStep&)>& take) const {
  if (std::count(step.global.begin(), step.global.end(), 0) > 0) return;  // A late pass may have nothing left to do.
  if (const auto cause = why_too_many_groups(step, checker.programs.device().info().language()))
    refuse(Status::unfit, *cause);
  std::pair shape(step.kernel, shape_of(step));
  auto known = checker.shapes.find(shape);
  if (known == checker.shapes.end()) {
    CheckedStep first = step.kind == StepKind::kernel ? check_kernel(checker, step) : CheckedStep{step.kind};
    check_images(checker.programs.device(), step, buffers_);
    known = checker.shapes.emplace(std::move(shape), std::move(first)).first;
  }
  CheckedStep checked = known->second;
  checked.timed = step.timed;
  checked.arguments = std::move(step.arguments);
  checked.name = std::move(step.kernel);
  checked.grid.dimensions = static_cast<std::uint32_t>(step.global.size());
  std::copy(step.global.begin(), step.global.end(), checked.grid.global.begin());
  std::copy(step.local.begin(), step.local.end(), checked.grid.local.begin());
  check_memory(checked, *this, checker.programs.device().facts());
  take(checked);
}

CheckedStep CheckedPlan::check_kernel(const Checker& checker, const StepPlan& step) const {
  const DeviceLimits& limits = checker.programs.device().info().limits;
  if (const auto cause = why_unfit(step, checker.requires_group_size, limits)) refuse(Status::unfit, *cause);
  const auto signature = std::make_shared<Signature>(find_signature(*program_, step.kernel));
  KernelFacts facts;
  DeviceKernel* kernel = checker.programs.kernel(*program_, step.kernel, step.arguments, facts);
  signature->count = facts.argument_count;
  if (checker.programs.device().info().language() == Language::cuda)
    *signature = as_launched(*signature, step, buffers_);
  if (const auto cause = explain_mismatch(*signature, step, buffers_)) refuse(Status::launch_failed, *cause);
  check_structs(checker.programs, *program_, *signature, step, buffers_);
  if (!facts.registers) facts.registers = report_on(*program_, step.kernel).registers;
  check_resources(step, facts, checker.programs.device().facts());
  return {.kernel = kernel, .signature = signature, .facts = std::make_shared<KernelFacts>(std::move(facts))};
}

Resources CheckedPlan::resources_of(const CheckedStep& step, const DeviceFacts& device) const {
  const KernelFacts& facts = *step.facts;
  Resources resources{
      .registers = facts.registers, .local_bytes = facts.local_bytes, .private_bytes = facts.private_bytes};
  const AssemblerReport report = report_on(*program_, step.name);
  resources.spill_bytes = report.spill_bytes;
  const std::uint64_t size = step.grid.group_size();
  if (size == 0) return resources;
  std::uint64_t resident = device.info.type == DeviceType::cpu ? 1 : 0;
  // Several named barriers limit the resident groups too, by rules that differ from card to card.
  if (device.multiprocessor && facts.registers && report.barriers <= 1) {
    const Residence residence = residence_on(*device.multiprocessor, size, *facts.registers, facts.local_bytes);
    resident = residence.groups;
    resources.occupancy = residence.occupancy;
    if (residence.limit != nullptr) resources.occupancy_limit = residence.limit;
  }
  const double items = std::accumulate(step.grid.global.begin(), step.grid.global.begin() + step.grid.dimensions, 1.0,
                                       std::multiplies());
  if (resident > 0) resources.rounds = items / static_cast<double>(size * resident * device.info.limits.compute_units);
  return resources;
}

}  // namespace cltune
