#include "runners/watched_run.hpp"

#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/installation.hpp"
#include "support/text.hpp"

namespace cltune {

std::optional<std::string> find_watcher(Language language) {
  if (auto chosen = environment(watcher_variable(language))) return is_file(*chosen) ? chosen : std::nullopt;
  std::vector<std::string> folders = split(environment("PATH").value_or(""), ':');
  if (language == Language::cuda) {
    for (const std::string& toolkit : cuda_toolkits()) folders.push_back(toolkit + "/bin");
  }
  for (const std::string& folder : folders) {
    std::string path = folder + "/" + lower_case(watcher_name(language));
    if (folder.starts_with('/') && is_file(path)) return path;
  }
  return std::nullopt;
}

WatchedRun run_under_launcher(WorkerSettings settings, protocol::Open device, const Job& job, const JobData& data) {
  // To the launcher, "/proc/self/exe" would be the launcher itself.
  if (settings.program.starts_with("/proc/self/")) settings.program = own_binary();
  // Without guard bytes, an access beside a buffer is outside all memory.
  device.settings.cache = CacheMode::warm;
  device.settings.guard_bytes = 0;
  device.settings.is_watched = true;
  WatchedRun run{.outcome = {Failure()}};
  try {
    Worker worker(std::move(settings));
    worker.open(std::move(device));
    Ending ending = worker.run(job, data);
    worker.close();
    if (const auto* fault = std::get_if<EnvironmentFault>(&ending)) {
      run.machine_fault = fault->cause;
    } else {
      run.outcome = std::get<Outcome>(std::move(ending));
    }
  } catch (const DeviceError& error) {
    run.machine_fault = error.what();
  }
  return run;
}

}  // namespace cltune
