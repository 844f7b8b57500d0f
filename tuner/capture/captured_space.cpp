#include "capture/captured_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <map>
#include <set>

#include "capture/captured_launch.hpp"
#include "capture/merged_space.hpp"
#include "platform/parallel.hpp"
#include "runners/local_devices.hpp"
#include "space/privacy.hpp"
#include "starter/experiments.hpp"
#include "support/text.hpp"

namespace cltune::capture {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_name = 100;
constexpr std::size_t most_launches_of_a_kernel = 16;
constexpr std::uint64_t bytes_replayed_at_once = 1 << 30;
constexpr std::size_t largest_draft = 16 << 20;

// One launch's space, in a folder of its own inside the recording, so that a kill leaves nothing of it.
struct UnfinishedSpace {
  UnfinishedSpace(const RecordedLaunch& of, const std::string& parent) : recorded(of), folder(parent) {}

  const RecordedLaunch& recorded;
  TemporaryFolder folder;
  CapturedLaunch written;
  Json definition;
};

std::string description_of(const CapturedKernel& kernel, std::uint64_t launches) {
  const std::size_t count = kernel.origin.launches.size();
  return fmt::format(
      "{}{}: {} like {}.{}{}", capture_description, kernel.replayed_on.name, count_of(launches, "launch"),
      count == 1 ? "this one" : fmt::format("the {} that '{}' selects", count, kernel.origin.index),
      kernel.tie.empty() ? "" : fmt::format(" The kernel depends on its local size, since {}.", kernel.tie),
      kernel.verified ? "" : " Its replay is not verified.");
}

// Gathers the data of all launches in the first one's folder.
void number_data_files(const std::list<UnfinishedSpace>& spaces) {
  const fs::path first = fs::path(spaces.front().folder.path());
  std::size_t launch = 0;
  for (const UnfinishedSpace& space : spaces) {
    for (const std::string& file : data_files_of(space.definition))
      fs::rename(path_from(space.folder.path(), file), first / file_of_launch(file, std::to_string(launch)));
    ++launch;
  }
}

// How many of the launches fit side by side on any device, and still end well within their time limit.
std::size_t room_for_replays(const std::vector<RecordedKernel>& kernels,
                             std::chrono::duration<double, std::milli> limit) {
  double longest_ms = 1;
  std::uint64_t largest = 1;
  for (const RecordedKernel& kernel : kernels) {
    for (const RecordedLaunch& launch : kernel.captured) {
      std::uint64_t bytes = 0;
      for (const MemoryRecord& memory : launch.record.memory) bytes += memory.bytes;
      largest = std::max(largest, bytes);
      longest_ms = std::max(longest_ms, launch.total_ms / static_cast<double>(launch.launches));
    }
  }
  return std::max<std::size_t>(
      std::min(bytes_replayed_at_once / largest, static_cast<std::size_t>(limit.count() / 2 / longest_ms)), 1);
}

// One source with other macros is another kernel of the same name.
class SpaceNames {
 public:
  std::string take(const std::string& kernel) {
    const std::lock_guard lock(mutex_);
    const std::string stem = is_identifier(kernel) ? kernel.substr(0, longest_name) : "kernel";
    std::string name = stem;
    for (int k = 2; !taken_.insert(name).second; ++k) name = fmt::format("{}_{}", stem, k);
    return name;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> taken_;
};

// Each thread needs its own.
class SpaceWriter {
 public:
  SpaceWriter(Recording& recording, std::string folder, SpaceNames& names, const std::vector<std::string>& summed,
              const RunOptions& options)
      : recording_(recording),
        folder_(std::move(folder)),
        names_(names),
        summed_(summed),
        devices_(options, Language::opencl, /*one_queue=*/true),
        stop_(options.cancel) {}

  // The first result counts all launches that no other does.
  std::vector<CapturedKernel> write(const RecordedKernel& kernel, const std::string& name) {
    std::vector<CapturedKernel> results;
    std::vector<std::string> failures;
    Launches left;
    for (const RecordedLaunch& launch : kernel.captured) {
      if (left.size() < most_launches_of_a_kernel) left.push_back(&launch);
    }
    while (!left.empty()) {
      std::optional<CapturedKernel> written;
      const std::string failure =
          failure_of([&] { written = write_space(kernel, left, results.empty() ? name : names_.take(name)); });
      written ? results.push_back(std::move(*written)) : failures.push_back(failure);
    }
    if (results.empty()) return {without_space(kernel, failures.empty() ? kernel.why_not_heaviest : failures.front())};
    CapturedKernel& first = results.front();
    first.launches = kernel.launches;
    first.total_ms = kernel.total_ms;
    for (const CapturedKernel& other : std::span(results).subspan(1)) {
      first.launches -= other.launches;
      first.total_ms -= other.total_ms;
    }
    if (!kernel.why_not_heaviest.empty())
      first.notes.push_back(fmt::format("A launch that took more time is missing: {}.", kernel.why_not_heaviest));
    if (!failures.empty())
      first.notes.push_back(fmt::format("A launch of another size is missing: {}.", failures.front()));
    return results;
  }

 private:
  using Launches = std::list<const RecordedLaunch*>;

  static CapturedKernel row_for(const RecordedKernel& kernel) {
    return {kernel.record.name, kernel.record.device, 0, 0, kernel.record.is_chosen};
  }

  static CapturedKernel without_space(const RecordedKernel& kernel, const std::string& failure) {
    CapturedKernel result = row_for(kernel);
    result.launches = kernel.launches;
    result.total_ms = kernel.total_ms;
    const std::string why = !result.is_chosen                ? "--kernel leaves it out"
                            : !kernel.record.refusal.empty() ? kernel.record.refusal
                            : !failure.empty()               ? failure
                                                             : "none of its launches was captured";
    result.notes = {fmt::format("No space: {}.", why)};
    return result;
  }

  void add_launch(const KernelRecord& kernel, const RecordedLaunch& launch, const std::string& name,
                  std::list<UnfinishedSpace>& spaces) {
    if (stop_.requested()) throw Interrupted();
    const DeviceInfo& device = device_of(kernel);
    auto& worker = workers_[describe(device)];
    if (!worker) worker = devices_.open_worker(device);
    std::list<UnfinishedSpace> added;
    UnfinishedSpace& space = added.emplace_back(launch, recording_.path_of("."));
    const Destination to{recording_, absolute_path(space.folder.path()), name, *worker, device, summed_};
    space.written = write_launch(kernel, launch.record, to);
    space.definition = Json::parse(read_text(to.space_path(), largest_draft), to.space_path());
    spaces.splice(spaces.end(), added);
  }

  // Launches can share a space if they differ in numbers and data alone. This spares most others a replay.
  static bool may_merge(const UnfinishedSpace& first, const LaunchRecord& other) {
    const LaunchRecord& own = first.recorded.record;
    return first.written.verified && own.global.size() == other.global.size() && own.offset == other.offset &&
           own.memory.size() == other.memory.size() && (own.local == other.local || !first.written.tie.empty());
  }

  // Takes the first launch from `left`, and all that can be further problems of its space.
  CapturedKernel write_space(const RecordedKernel& kernel, Launches& left, const std::string& name) {
    std::list<UnfinishedSpace> spaces;
    const RecordedLaunch& heaviest = *left.front();
    left.pop_front();
    add_launch(kernel.record, heaviest, name, spaces);
    const UnfinishedSpace& first = spaces.front();
    const std::string index = index_for(first.definition);
    std::vector<Json> definitions{first.definition};
    left.remove_if([&](const RecordedLaunch* launch) {
      if (!may_merge(first, launch->record) ||
          !failure_of([&] { add_launch(kernel.record, *launch, name, spaces); }).empty())
        return false;
      definitions.push_back(spaces.back().definition);
      if (spaces.back().written.verified && merged_space(definitions, index)) return true;
      definitions.pop_back();
      spaces.pop_back();
      return false;
    });

    CapturedKernel result = row_for(kernel);
    result.space = name + ".json";
    result.verified = first.written.verified;
    result.notes = first.written.notes;
    result.arguments = first.written.arguments;
    result.tie = first.written.tie;
    result.replayed_on = device_of(kernel.record);
    result.origin = {.kernel = kernel.record.name,
                     .programs = kernel.programs,
                     .index = spaces.size() > 1 ? index : "",
                     .is_tied_to_groups = !result.tie.empty(),
                     .refusal = first.written.refusal};
    for (const UnfinishedSpace& space : spaces) {
      result.launches += space.recorded.launches;
      result.total_ms += space.recorded.total_ms;
      result.origin.launches.push_back(original_of(space.recorded));
    }
    if (spaces.size() > 1) number_data_files(spaces);
    Json::Object members =
        *(spaces.size() > 1 ? merged_space(definitions, index).value() : first.definition).get_if<Json::Object>();
    set_member(members, "description", description_of(result, result.launches));
    const std::string path = path_from(first.folder.path(), result.space);
    write_file(path, lay_out(in_usual_order(members)) + "\n");
    write_origin(path, result.origin, result.replayed_on);
    for (const std::string& entry : {name, result.space})
      fs::rename(path_from(first.folder.path(), entry), path_from(folder_, entry));
    return result;
  }

  const DeviceInfo& device_of(const KernelRecord& kernel) {
    for (const auto& device : devices_.all()) {
      if (driver_name(device.name) == trim(kernel.device) && device.platform == trim(kernel.platform)) return device;
    }
    throw DeviceError(fmt::format("cltune does not find its device, {}; see `cltune devices`", kernel.device));
  }

  Recording& recording_;
  std::string folder_;
  SpaceNames& names_;
  const std::vector<std::string>& summed_;
  LocalDevices devices_;
  Stop stop_;
  std::map<std::string, std::unique_ptr<Worker>> workers_;
};

}  // namespace

std::string failure_of(const std::function<void()>& work) try {
  work();
  return "";
} catch (const Interrupted&) {
  return "cltune was interrupted";
} catch (const std::exception& error) {
  if (!is_expected(error)) throw;
  return first_line(error.what());
}

std::vector<CapturedKernel> write_spaces(Recording& recording, const std::string& folder,
                                         const std::vector<std::string>& summed, const RunOptions& options) {
  const std::vector<RecordedKernel> kernels = recording.kernels();
  SpaceNames names;
  std::vector<std::string> first_names;
  first_names.reserve(kernels.size());
  for (const RecordedKernel& kernel : kernels)
    first_names.push_back(kernel.captured.empty() ? "" : names.take(kernel.record.name));
  std::vector<std::vector<CapturedKernel>> written(kernels.size());
  std::atomic<std::size_t> next = 0;
  on_threads(std::min({experiment_threads(options), kernels.size(), room_for_replays(kernels, options.timeout)}),
             [&](std::size_t /*thread*/) {
               SpaceWriter writer(recording, absolute_path(folder), names, summed, options);
               for (std::size_t k = next++; k < kernels.size(); k = next++)
                 written[k] = writer.write(kernels[k], first_names[k]);
             });
  std::vector<CapturedKernel> results;
  for (std::vector<CapturedKernel>& some : written) std::ranges::move(some, std::back_inserter(results));
  std::ranges::stable_sort(results, std::greater(), &CapturedKernel::total_ms);
  return results;
}

}  // namespace cltune::capture
