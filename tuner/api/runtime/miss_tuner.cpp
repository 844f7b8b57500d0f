#include "api/runtime/miss_tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_waiting_problems = 64;
constexpr std::size_t most_requested_problems = 4096;
// The rest of the time is for starting, and for the finals.
constexpr double searching_share_of_limit = 0.6;
constexpr std::chrono::seconds time_to_store_results{3};

// An application that embeds its files may have no temporary folder, but tuning needs the database's to be writable.
std::unique_ptr<TemporaryFolder> folder_for_files(const std::string& database) try {
  return std::make_unique<TemporaryFolder>();
} catch (const InputError&) {
  make_writable_folder(folder_of(database));
  return std::make_unique<TemporaryFolder>(folder_of(database));
}

}  // namespace

MissTuner::MissTuner(TuningCommand command, std::chrono::duration<double> time_limit, std::function<void()> on_results)
    : command_(std::move(command)),
      time_limit_(time_limit),
      on_results_(std::move(on_results)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::unique_lock<std::mutex> MissTuner::lock_for_caller() {
  if (!origin_.is_this_process()) throw DeviceError("a Kernel that was made before fork() cannot tune in the child");
  return std::unique_lock(mutex_);
}

void MissTuner::request(const Problem& problem) {
  const auto lock = lock_for_caller();
  if (waiting_.size() >= most_waiting_problems || requested_.size() >= most_requested_problems) return;
  if (requested_.insert(problem).second) waiting_.push_back(problem);
  changed_.notify_all();
}

void MissTuner::wait(const Problem* problem) {
  auto lock = lock_for_caller();
  changed_.wait(lock, [&] {
    return problem != nullptr ? std::count(waiting_.begin(), waiting_.end(), *problem) == 0 : waiting_.empty();
  });
  if (!failure_.empty()) throw DeviceError(std::exchange(failure_, ""));
}

void MissTuner::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Problem problem = waiting_.front();
    lock.unlock();
    std::string failure;
    try {
      tune(problem, stop);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    on_results_();
    lock.lock();
    if (!failure.empty()) failure_ = failure;
    waiting_.pop_front();
    changed_.notify_all();
  }
}

void MissTuner::tune(const Problem& problem, const std::stop_token& stop) const {
  std::optional<CleanUpAfterKill> clean_up;
  const auto folder = command_.files.empty() ? nullptr : folder_for_files(command_.database);
  const std::string root = folder ? absolute_path(folder->path()) : "";
  if (folder) clean_up.emplace(root);
  for (const auto& [name, bytes] : command_.files) {
    make_writable_folder(folder_of(path_from(root, name)));
    write_file(path_from(root, name), bytes);
  }
  std::vector<std::string> words{cltune_, "run", path_from(root, command_.space), "--quiet",
                                 "--db=" + command_.database};
  words.insert(words.end(), command_.flags.begin(), command_.flags.end());
  words.push_back(fmt::format("--time={}", searching_share_of_limit * time_limit_.count()));
  for (const auto& [name, size] : problem) words.push_back(fmt::format("--set={}={}", name, size));
  try {
    Process process(words, "", -1, {"CLTUNE_MPI=0", "CLTUNE_CEILINGS=off"});
    if (clean_up) clean_up->watch(process);
    const auto runs_on = [&](std::chrono::duration<double> limit, const std::stop_token& unless) {
      const auto began = std::chrono::steady_clock::now();
      while (!process.ended() && !unless.stop_requested() && std::chrono::steady_clock::now() - began < limit)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return !process.ended();
    };
    if (runs_on(time_limit_, stop)) {
      process.interrupt();
      runs_on(time_to_store_results, {});
    } else if (const ProcessEnd end = process.wait(); !end.succeeded) {
      throw DeviceError(fmt::format("tuning ended with {}:\n{}", end.text, trim(process.take_output())));
    }
  } catch (const std::system_error& error) {
    throw DeviceError(fmt::format("cannot start '{}' to tune: {}; set CLTUNE_WORKER to the cltune program",
                                  words.front(), error.code().message()));
  }
}

}  // namespace cltune
