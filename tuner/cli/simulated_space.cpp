#include "cli/simulated_space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/log.hpp"
#include "cli/sizes.hpp"
#include "cli/space_file.hpp"
#include "core/values.hpp"
#include "platform/files.hpp"
#include "runners/local_devices.hpp"
#include "space/domain.hpp"
#include "space/t1/translation.hpp"
#include "tuning/planned_launches.hpp"

namespace cltune::cli {
namespace {

// A table does not say what it was recorded on. Nearly every GPU has these limits, or larger ones.
DeviceInfo any_gpu() {
  constexpr std::uint64_t largest_group = 1024;
  constexpr std::uint64_t ample_bytes = std::uint64_t{1} << 40;
  DeviceInfo device;
  DeviceLimits& limits = device.limits;
  limits.max_work_group_size = largest_group;
  limits.max_work_item_size_x = limits.max_work_item_size_y = limits.max_work_item_size_z = largest_group;
  limits.local_mem_size = 48 << 10;
  limits.global_mem_size = limits.max_mem_alloc_size = limits.max_constant_buffer_size = ample_bytes;
  limits.fp64 = limits.fp16 = 1;
  return device;
}

// The space of a T1 file that cannot run, with its launch's sizes but no source or arguments. Throws InputError.
Space sizes_of_t1_file(const std::string& path) {
  const t1::Translation translation =
      t1::translate(Json::parse(read_text(path, max_space_bytes), path), path, folder_of(path));
  Json::Object keys = translation.counting;
  keys.emplace_back("source", "absent.cl");
  keys.emplace_back("buffers", Json::Object{});
  for (const auto& [key, value] : translation.running) {
    if (key != "launch") continue;
    Json::Object step = *value.get_if<Json::Object>();
    std::erase_if(step, [](const auto& member) { return member.first == "args" || member.first == "kernel"; });
    keys.emplace_back(key, Json(step).add("kernel", "absent").add("args", Json::Array{}));
  }
  return load_space("launch", Json(keys).dump(), {.sources = {{"absent.cl", "kernel void absent() {}"}}});
}

// An export has a column for each size.
Problem problem_of_table(const Space& space, const Recording& recording, const Arguments& arguments) {
  Problem sizes;
  for (std::size_t k = 0; k < recording.names().size(); ++k) {
    const std::string& name = recording.names()[k];
    const std::vector<Value>& values = recording.values()[k];
    const auto* size = std::get_if<std::int64_t>(&values.front());
    if (std::ranges::count(space.parameter_names(), name) > 0) continue;
    if (!space.problem.contains(name)) {
      throw InputError(fmt::format("{}: the column '{}' is no parameter or size of {}{}", arguments.target, name,
                                   space.path, did_you_mean(name, space.parameter_names())));
    }
    if (values.size() > 1 || size == nullptr)
      throw InputError(fmt::format("{}: the size '{}' must be one whole number in all rows", arguments.target, name));
    sizes[name] = *size;
  }
  return with_set_sizes(with_sizes(space.problem, sizes, arguments.target), parse_one_set(arguments.sets));
}

Parameters parameters_without_a_column(const Domain& domain, const Recording& recording, const std::string& table) {
  const Program& program = domain.scope().program();
  Parameters fixed;
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    const std::string& name = program.parameters[k].name;
    if (std::ranges::count(recording.names(), name) > 0) continue;
    fixed[name] = domain.values()[k].front();
    if (domain.values()[k].size() == 1) continue;
    const std::string cause = fmt::format("{}: there is no column '{}', but {} gives that parameter {}", table, name,
                                          program.path, count_of(domain.values()[k].size(), "value"));
    if (!program.default_parameters || !program.default_parameters->contains(name)) throw InputError(cause);
    fixed[name] = program.default_parameters->at(name);
    log::warning(fmt::format("{}; all rows are taken to have its default, {}", cause, to_text(fixed[name])));
  }
  return fixed;
}

// Compares some rows with their twins among the rows that differ from them in one parameter. If many of the times
// disagree, the table was recorded with another source. Returns the rows of such a pair.
std::optional<std::pair<std::size_t, std::size_t>> unlike_twins(const Launches& launches, const Recording& recording,
                                                                const std::vector<NamedResult>& rows) {
  constexpr std::size_t rows_compared = 64;
  constexpr double beyond_noise = 1.1;
  constexpr std::size_t pairs_for_one_by_chance = 5;
  Random random(0);
  std::size_t pairs = 0;
  std::vector<std::pair<std::size_t, std::size_t>> unlike;
  for (std::size_t k = 0; k < rows_compared; ++k) {
    const ValueIndices one = recording.sample(random).value();
    const std::string key = launches.keys_of(one).twin;
    for (std::size_t p = 0; p < one.size() && !key.empty(); ++p) {
      ValueIndices other = one;
      other[p] = static_cast<std::uint32_t>((one[p] + 1) % recording.values()[p].size());
      if (other == one || !recording.contains(other) || launches.keys_of(other).twin != key) continue;
      const std::pair pair(recording.row_of(one), recording.row_of(other));
      const auto [fast, slow] =
          std::minmax({rows[pair.first].objective.value_or(HUGE_VAL), rows[pair.second].objective.value_or(HUGE_VAL)});
      ++pairs;
      if (slow > beyond_noise * fast) unlike.push_back(pair);
    }
  }
  return unlike.size() * pairs_for_one_by_chance > pairs ? std::optional(unlike.front()) : std::nullopt;
}

}  // namespace

SimulatedSpace::SimulatedSpace(const Arguments& arguments, const Recording& recording,
                               const std::vector<NamedResult>& rows)
    : space_(load_space_to_count(space_file(arguments.space))) {
  const std::string path = space_.path;
  const std::vector<std::string> refusals = space_.refusals;
  if (!refusals.empty()) {
    try {
      space_ = sizes_of_t1_file(path);
      space_.path = path;
      log::warning(refusals.front() + " (so the search sees only the launch's sizes, and no twins)");
    } catch (const InputError&) {
      log::warning(join(refusals, "\n") + " (so --space is not used)");
      return;
    }
  }
  if (rows.empty()) return;
  const bool needs_a_device = !arguments.options.device.empty() || uses_device(space_);
  const DeviceInfo device =
      needs_a_device ? LocalDevices(arguments.options, space_.language).chosen().front() : any_gpu();
  const Problem problem = problem_of_table(space_, recording, arguments);
  const Parameters fixed =
      parameters_without_a_column(Domain(Scope(space_, problem, device)), recording, arguments.target);
  if (refusals.empty()) factory_.emplace(space_, device, Parameters(), arguments.options.timeout, Stop(), nullptr);
  launches_ = planned_launches(space_, problem, device, recording, factory_ ? &*factory_ : nullptr, fixed);
  // The device that the table was recorded on took every launch that has a time.
  launches_.shape_of = [&recording, &rows, planned = launches_.shape_of](const ValueIndices& configuration) {
    LaunchShape shape = planned(configuration);
    shape.fits = shape.fits || (recording.contains(configuration) && rows[recording.row_of(configuration)].objective);
    return shape;
  };
  if (const auto unlike = launches_.keys_of ? unlike_twins(launches_, recording, rows) : std::nullopt) {
    log::warning(
        fmt::format("{}: rows {} and {} below the heading are twins in {}, but their times differ, as do those of "
                    "others. The table "
                    "seems to be of another source, so no rows share a build or a result",
                    arguments.target, unlike->first + 1, unlike->second + 1, path));
    launches_.keys_of = nullptr;
  }
}

}  // namespace cltune::cli
