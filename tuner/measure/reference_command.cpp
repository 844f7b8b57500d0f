#include "measure/reference_command.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>
#include <system_error>
#include <thread>

#include "arrays/npy.hpp"
#include "platform/process.hpp"

namespace cltune {
namespace {

std::set<std::size_t> named_buffers(const Slots& slots, const CommandReference& command) {
  std::set<std::size_t> buffers;
  for (const auto& argument : command.arguments) {
    for (const std::size_t slot : reads_of(argument)) {
      if (slots.is_buffer(slot)) buffers.insert(slot - slots.buffers);
    }
  }
  return buffers;
}

// Runs the command. Returns why it failed, or "" if it succeeded.
std::string run(const std::vector<std::string>& arguments, const std::string& folder,
                const std::string& temporary_folder, std::chrono::duration<double> limit, Stop stop) {
  try {
    const CleanUpAfterKill clean_up(temporary_folder);
    Process process(arguments, folder);
    clean_up.watch(process);
    for (const auto start = std::chrono::steady_clock::now(); !process.ended();) {
      stop.check();
      process.limit_output();
      if (std::chrono::steady_clock::now() - start > limit) {
        return fmt::format("took more than {:g} s; a larger options.timeout allows more", limit.count());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    process.kill();
    const ProcessEnd end = process.wait();
    if (end.succeeded) return "";
    const std::string printed(trim(process.take_output()));
    return fmt::format("ended with {}{}", end.text, printed.empty() ? "" : ":\n" + printed);
  } catch (const std::system_error& error) {
    return fmt::format("cannot start: {}. No shell is used, so give each argument as an item of its own",
                       error.code().message());
  }
}

}  // namespace

void run_reference_command(Scope scope, const CommandReference& command, const std::vector<BufferPlan>& buffers,
                           const JobData& data, std::size_t checked, std::chrono::duration<double> limit, Stop stop,
                           const std::function<void(const std::string&)>& read) {
  const Space& space = scope.space();
  const TemporaryFolder folder;
  const auto path_of = [&](std::size_t buffer) {
    return absolute_path(folder.path() + "/" + buffers[buffer].name + ".npy");
  };
  for (const std::size_t buffer : named_buffers(space.slots, command)) {
    scope.set(space.slots.buffers + buffer, expr::Value(path_of(buffer)));
    if (data.initial[buffer]) write_npy(path_of(buffer), data.initial[buffer]->view(), buffers[buffer].type.width);
  }
  // An inout buffer's file is there already. Backdating it shows whether the command wrote it.
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  std::filesystem::last_write_time(path_of(checked), long_ago, ignored);

  std::vector<std::string> arguments;
  for (const auto& argument : command.arguments) arguments.push_back(scope.text(argument));
  std::string fault = run(arguments, folder_of(space.path), absolute_path(folder.path()), limit, stop);
  if (fault.empty() && std::filesystem::last_write_time(path_of(checked), ignored) <= long_ago) {
    fault = fmt::format("did not write the file that {{{}}} names", buffers[checked].name);
  }
  if (!fault.empty()) scope.fail(command.place, {}, fmt::format("'{}' {}", arguments.front(), fault));
  read(path_of(checked));
}

}  // namespace cltune
