#include "tuning/planned_launches.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <unordered_map>

#include <cltune/error.hpp>

#include "space/plan/step_walk.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_shapes_kept = 50'000;

// A multiple of 64 also suits those of AMD's cards whose wavefronts have 32.
double warp_of(const DeviceInfo& device) {
  if (device.type != DeviceType::gpu) return 0;
  return device.vendor.starts_with("Advanced Micro Devices") || device.vendor.starts_with("AMD") ? 64 : 32;
}

LaunchShape shape_of(const StepPlan& step) {
  LaunchShape shape{.items = 1};
  for (const std::uint64_t size : step.global) shape.items *= static_cast<double>(size);
  if (!step.local.empty()) shape.group_size = shape.group_width = static_cast<double>(step.local.front());
  for (std::size_t axis = 1; axis < step.local.size(); ++axis)
    shape.group_size *= static_cast<double>(step.local[axis]);
  for (const Argument& local : step.arguments)
    shape.local_bytes += static_cast<double>(std::get<LocalArgument>(local).bytes);
  return shape;
}

// Works out launches' shapes, for far more configurations than are ever planned. It evaluates only the formulas of the
// kernels' sizes, and only once for configurations that agree in all that those read.
class ShapePlanner {
 public:
  ShapePlanner(Scope scope, const DeviceLimits& limits, const ConfigurationSet& set, const Parameters& fixed)
      : scope_(std::move(scope)), limits_(limits), set_(set) {
    const Program& program = scope_.program();
    const std::vector<std::string> names = program.parameter_names();
    const auto add = [&](const Formula& formula) { reads_.insert(formula.reads.begin(), formula.reads.end()); };
    for_each_step(program.steps, [&](const StepSpec& step) {
      if (step.kind != StepKind::kernel || !step.body.empty()) return;
      kernels_.push_back(&step);
      for (const std::size_t slot : reads_of(step.kernel)) reads_.insert(slot);
      std::ranges::for_each(step.range, add);
      std::ranges::for_each(step.local, add);
      if (step.condition) add(*step.condition);
      for (const ArgumentSpec& argument : step.arguments) {
        if (const auto* local = std::get_if<LocalSpec>(&argument)) add(local->bytes);
      }
    });
    if (program.stream) add(program.stream->chunk);
    for (std::size_t k = 0; k < names.size(); ++k) {
      const std::size_t slot = program.slots.parameters + k;
      const auto column = std::ranges::find(set.names(), names[k]);
      if (column == set.names().end()) {
        scope_.set(slot, to_expr(fixed.at(names[k])));
      } else if (reads_.contains(slot)) {
        columns_.emplace_back(column - set.names().begin(), slot);
      }
    }
    // The first chunk, and the first pass of each loop.
    for (const std::size_t slot : reads_) {
      if (slot >= program.slots.stream) scope_.set(slot, expr::Value(expr::Integer{0}));
    }
  }

  LaunchShape operator()(const ValueIndices& configuration) {
    read_values_.clear();
    for (const auto& [column, slot] : columns_) read_values_.push_back(configuration[column]);
    if (shapes_.size() == most_shapes_kept) shapes_.clear();
    const auto [found, is_new] = shapes_.try_emplace(read_values_);
    if (is_new) found->second = plan(configuration);
    return found->second;
  }

 private:
  LaunchShape plan(const ValueIndices& configuration) try {
    const Program& program = scope_.program();
    for (const auto& [column, slot] : columns_) scope_.set(slot, to_expr(set_.values()[column][configuration[column]]));
    for (const std::size_t slot : reads_) {
      if (scope_.is_computed(slot)) scope_.set(slot, scope_.evaluate(program.variable_at(slot)));
    }
    if (program.stream) scope_.set(program.slots.stream + 1, scope_.evaluate(program.stream->chunk));
    LaunchShape largest;
    bool fits = true;
    for (const StepSpec* spec : kernels_) {
      if (spec->condition && !expr::truthy(scope_.evaluate(*spec->condition))) continue;
      StepPlan step = plan_kernel_call(scope_, *spec);
      for (const ArgumentSpec& argument : spec->arguments) {
        if (const auto* local = std::get_if<LocalSpec>(&argument))
          step.arguments.emplace_back(LocalArgument{scope_.count(local->bytes)});
      }
      fits &= !why_unfit(step, program.requires_group_size, limits_);
      if (const LaunchShape shape = shape_of(step); spec->timed && shape.items > largest.items) largest = shape;
    }
    largest.fits = fits;
    return largest;
  } catch (const InputError&) {
    return {};  // If the configuration is ever proposed, its result will say why.
  }

  Scope scope_;
  DeviceLimits limits_;
  const ConfigurationSet& set_;
  std::vector<const StepSpec*> kernels_;
  std::set<std::size_t> reads_;
  std::vector<std::pair<std::size_t, std::size_t>> columns_;  // The set's parameters that are read, and their slots.
  ValueIndices read_values_;
  std::unordered_map<ValueIndices, LaunchShape, ValueIndicesHash> shapes_;
};

}  // namespace

std::string build_key(const BuildOptions& options) { return options.text + "\n" + join(options.kernels, "\n"); }

Launches planned_launches(const Space& space, const Problem& problem, const DeviceInfo& device,
                          const ConfigurationSet& set, JobFactory* factory, const Parameters& fixed) {
  const auto planner = std::make_shared<ShapePlanner>(Scope(space, problem, device), device.limits, set, fixed);
  Launches launches{.shape_of = [planner](const ValueIndices& configuration) { return (*planner)(configuration); },
                    .warp = warp_of(device),
                    .compute_units = static_cast<double>(device.limits.compute_units)};
  // To plan with a generator is to run it.
  if (factory == nullptr || space.generator) return launches;
  launches.keys_of = [&space, &set, problem, factory, fixed](const ValueIndices& configuration) -> LaunchKeys {
    Parameters parameters = fixed;
    for (std::size_t k = 0; k < configuration.size(); ++k)
      parameters[set.names()[k]] = set.values()[k][configuration[k]];
    const JobFactory::Planned planned = factory->plan(space, parameters, problem);
    if (planned.failure) return {};
    // An objective may read parameters, and so give twins different scores.
    return {build_key(planned.plan.build()), space.objective ? "" : factory->twin_key(planned)};
  };
  return launches;
}

}  // namespace cltune
