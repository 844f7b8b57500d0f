#include "core/launch_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace cltune {
std::string beyond_the_limit(std::uint64_t needed, std::string_view what, std::uint64_t limit) {
  return fmt::format("{} {} exceed the device's {} by {}", needed, what, limit, needed - limit);
}

std::optional<std::string> why_unfit(const StepPlan& step, bool requires_group_size, const DeviceLimits& limits) {
  const std::uint64_t largest_group = limits.largest_group(requires_group_size);
  // OpenCL 2.1 and later run an empty range as a success that takes no time, so it would win.
  if (std::count(step.global.begin(), step.global.end(), 0) > 0) {
    return fmt::format("{}: the global size {} has no work-items", step.kernel, format_sizes(step.global));
  }
  double group = 1;
  for (const auto size : step.local) group *= static_cast<double>(size);
  if (group > static_cast<double>(largest_group)) {
    return fmt::format("{}: the local size {} exceeds the device's limit of {} work-items by {:.0f}", step.kernel,
                       format_sizes(step.local), largest_group, group - static_cast<double>(largest_group));
  }
  for (std::size_t axis = 0; axis < step.local.size(); ++axis) {
    if (step.local[axis] > limits.max_work_item_sizes()[axis]) {
      return fmt::format("{}: the local size {} exceeds the device's limit of {} in dimension {} by {}", step.kernel,
                         format_sizes(step.local), limits.max_work_item_sizes()[axis], axis,
                         step.local[axis] - limits.max_work_item_sizes()[axis]);
    }
  }
  double local_bytes = 0;
  for (const auto& argument : step.arguments) {
    if (const auto* local = std::get_if<LocalArgument>(&argument)) local_bytes += static_cast<double>(local->bytes);
  }
  if (local_bytes > static_cast<double>(limits.local_mem_size)) {
    return step.kernel + ": " +
           beyond_the_limit(static_cast<std::uint64_t>(std::min(local_bytes, 1e19)), "bytes of local memory",
                            limits.local_mem_size);
  }
  return std::nullopt;
}

std::optional<std::string> why_too_many_groups(const StepPlan& step, Language language) {
  for (std::size_t axis = 0; axis < step.local.size(); ++axis) {
    const std::uint64_t groups = step.global[axis] / step.local[axis];
    if (groups <= most_groups(language).at(axis)) continue;
    return fmt::format("{}: {} blocks exceed the device's limit of {} in dimension {}", step.kernel,
                       with_commas(groups), with_commas(most_groups(language).at(axis)), axis);
  }
  return std::nullopt;
}

std::optional<std::string> why_buffers_are_unfit(const LaunchPlan& plan, const DeviceLimits& limits) {
  const auto size = [](std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  double total = 0;
  for (const auto& buffer : plan.buffers) {
    const std::uint64_t bytes = plan.bytes_of(buffer, plan.chunks.front().count);
    if (bytes > limits.max_mem_alloc_size) {
      return fmt::format("buffer '{}' needs {} ({} bytes), but the device's largest buffer is {} ({} bytes)",
                         buffer.name, size(bytes), bytes, size(limits.max_mem_alloc_size), limits.max_mem_alloc_size);
    }
    const std::size_t copies = buffer.streamed ? std::min(plan.stream->depth(), plan.chunks.size())
                               : buffer.image  ? 2
                                               : 1;
    if (buffer.memory == Memory::device) total += static_cast<double>(bytes) * static_cast<double>(copies);
  }
  if (total > static_cast<double>(limits.global_mem_size)) {
    return fmt::format("the buffers need {} together, but the device has {}", format_bytes(total),
                       size(limits.global_mem_size));
  }
  return std::nullopt;
}

std::optional<std::string> why_unfit(const LaunchPlan& plan, const DeviceLimits& limits) {
  for (const auto& buffer : plan.buffers) {
    if (buffer.size == 0) return fmt::format("buffer '{}' has no elements", buffer.name);
  }
  if (auto cause = why_buffers_are_unfit(plan, limits)) return cause;
  for (const auto& chunk : plan.chunks) {
    if (chunk.steps.empty() && !plan.loops) return "no step runs, since every 'if' is false";
    for (const auto& step : chunk.steps) {
      if (auto cause = why_unfit(step, plan.requires_group_size, limits)) return cause;
      if (auto cause = why_too_many_groups(step, plan.language)) return cause;
    }
  }
  return std::nullopt;
}

bool CheckPlan::compare_as_complex(const BufferPlan& checked, const std::vector<bool>& parts) {
  const std::vector<StructScalar> scalars = checked.element_layout().scalars;
  const auto is_part = [&](std::size_t k) { return parts[k % parts.size()]; };
  // In a buffer of plain floats, a number takes two elements, so those must keep their order.
  const bool spans_elements = !checked.structs && scalars.size() == 1;
  if (reduce || (spans_elements && (unordered || partial || checked.size % 2 == 1))) return false;
  std::vector<Tolerance> marked = tolerances;
  for (std::size_t k = 0; k < scalars.size(); ++k) {
    if (!is_part(k)) {
      if (!checked.structs) return false;
      continue;
    }
    const auto& [name, type, offset] = scalars[k];
    const bool has_pair = k + 1 < scalars.size() && is_part(k + 1) && scalars[k + 1].type == type &&
                          scalars[k + 1].offset == offset + size_of(type);
    if (!is_floating(type) || !(has_pair || spans_elements)) return false;
    marked[k].is_complex = true;
    if (has_pair) marked[++k].is_complex = true;
  }
  tolerances = std::move(marked);
  return true;
}

std::string format_sizes(const std::vector<std::uint64_t>& sizes) {
  std::string text;
  for (const auto size : sizes) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text;
}

}  // namespace cltune
