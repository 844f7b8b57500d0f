#include "capture/captured_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "capture/captured_source.hpp"
#include "starter/workgroups.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune::capture {
namespace {

using Sizes = std::vector<std::uint64_t>;

constexpr std::size_t work_digest_digits = 6;

// For each power of two in a range, the nearest divisor of `extent`. The global size is never rounded up, since the
// kernel may have no bounds check.
std::set<std::uint64_t> divisors_near_powers(std::uint64_t extent, std::uint64_t least, std::uint64_t most) {
  std::set<std::uint64_t> sizes;
  for (std::uint64_t power = std::min(least, most); power <= most; power *= 2) {
    const auto distance = [&](std::uint64_t size) {
      return std::abs(std::log2(static_cast<double>(size) / static_cast<double>(power)));
    };
    std::uint64_t nearest = 1;
    for (std::uint64_t size = 2; size <= most; ++size) {
      if (extent % size == 0 && distance(size) < distance(nearest)) nearest = size;
    }
    sizes.insert(nearest);
  }
  return sizes;
}

std::vector<Sizes> local_sizes_to_try(const Sizes& global, const Sizes& own, const DeviceLimits& limits) {
  // The least and the greatest extent to try along each axis.
  using Range = std::pair<std::uint64_t, std::uint64_t>;
  const std::vector<Range> ranges = global.size() == 1   ? std::vector<Range>{{16, 1024}}
                                    : global.size() == 2 ? std::vector<Range>{{8, 256}, {1, 16}}
                                                         : std::vector<Range>{{8, 64}, {1, 8}, {1, 4}};
  std::vector<Sizes> values;
  for (std::size_t axis = 0; axis < global.size(); ++axis) {
    const std::uint64_t most =
        std::min({ranges[axis].second, limits.max_work_item_sizes()[axis], limits.max_work_group_size});
    std::set<std::uint64_t> sizes = divisors_near_powers(global[axis], ranges[axis].first, most);
    sizes.insert({0, own[axis]});
    values.emplace_back(sizes.begin(), sizes.end());
  }
  return values;
}

// Returns why the local size is no parameter, or "".
std::string add_sizes(const LaunchRecord& launch, const Signature& signature, const Outline& outline,
                      const MacroValues& parameters, const DeviceInfo& device, Draft& draft) {
  draft.global.assign(launch.global.begin(), launch.global.end());
  Sizes local = launch.local;
  if (local.empty()) local = signature.required_local;
  if (!local.empty()) local.resize(launch.global.size());
  const auto tie = why_tied_to_local_size(outline, signature);
  if (!tie) {
    local.resize(launch.global.size());
    draft.add_local_sizes(local_sizes_to_try(launch.global, local, device.limits), local);
    return "";
  }
  const std::vector<std::string> assumed = assumed_local_size(outline, signature, launch.global.size(), parameters);
  draft.set_local_size(!local.empty() && evaluate_sizes(assumed, parameters) == local ? assumed : as_texts(local));
  return *tie;
}

Signature signature_of(Worker& worker, const CapturedSource& source, const std::string& kernel) {
  const auto built = worker.inspect(source.text, {source.options});
  if (const auto* failure = std::get_if<Failure>(&built))
    throw InputError("its source does not build again: " + failure->detail);
  for (const auto& signature : std::get<Inspection>(built).signatures) {
    if (signature.kernel != kernel) continue;
    if (signature.arguments.size() != signature.count) throw InputError("the driver does not describe its arguments");
    return signature;
  }
  throw InputError("its source, built again, has no such kernel");
}

// Results under one name are compared as revisions of one kernel, so launches that do other work get other names.
std::string name_in_results(const std::string& file_name, const LaunchRecord& launch, const Draft& draft) {
  Fingerprint work;
  work.add(draft.variables.dump()).add(Json(launch.global).dump());
  for (const auto& memory : launch.memory) work.add(memory.before);
  return fmt::format("{}-{}", file_name, work.digest().substr(0, work_digest_digits));
}

// `cltune apply` runs a kernel again to compare it, and builds the winner as a program of its own.
std::string why_never_replaced(const Outline& outline, const std::string& kernel) {
  const Tokens code = reachable_from(outline, kernel);
  if (std::ranges::count(code, "printf") > 0) return "it calls printf, so comparing it with a winner would print again";
  if (uses_lasting_variable(outline, kernel))
    return "it uses a variable of its program, which a winner could not share";
  return "";
}

}  // namespace

CapturedLaunch write_launch(const KernelRecord& kernel, const LaunchRecord& launch, const Destination& to) {
  const CapturedSource source = write_source(kernel.program, launch.offset, to.folder, to.name);
  const Signature signature = signature_of(to.worker, source, kernel.name);
  if (signature.count != launch.arguments.size()) throw InputError("built again, it has other arguments");

  Draft draft(source.text);
  draft.source = source.files.size() == 1 ? Json(source.files.front()) : Json(source.files);
  draft.kernel = kernel.name;
  MacroValues parameters;
  std::string defines;
  for (const auto& [name, value] : source.macros) {
    if (draft.add_macro(name, {value}, value)) parameters[name] = value;
    defines += fmt::format("#define {} {}\n", name, value);
  }
  if (!source.other_options.empty()) draft.add_option(join(source.other_options, " "));
  Conditionals conditionals(source.text);
  conditionals.resolve(to.worker, source.options);
  const Outline outline = outline_of(defines + conditionals.compiled_text());
  CapturedLaunch result{.tie = add_sizes(launch, signature, outline, parameters, to.device, draft),
                        .refusal = why_never_replaced(outline, kernel.name)};
  for (const Declaration& declared : signature.arguments) result.arguments.push_back(declared.name);
  auto buffers =
      add_arguments(launch, signature, argument_types(to.worker, source.text, source.options, signature), draft);
  draft.space_name = name_in_results(to.name, launch, draft);
  result.verified = write_with_checks(std::move(draft), std::move(buffers), outline, to, result.notes);
  return result;
}

}  // namespace cltune::capture
