#include "reference/command.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <set>
#include <system_error>
#include <thread>

#include "array/npy.hpp"
#include "base/process.hpp"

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

// Returns why it failed, or nothing.
std::string run(const std::vector<std::string>& arguments, const std::string& folder,
                std::chrono::duration<double> limit, Stop stop) {
  try {
    Process process(arguments, folder);
    for (const auto start = std::chrono::steady_clock::now(); !process.ended();) {
      stop.check();
      if (std::chrono::steady_clock::now() - start > limit) {
        return fmt::format("took more than {:g} s; a larger --timeout allows more", limit.count());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    process.kill();
    const std::string ending = process.wait();
    if (ending.empty()) return "";
    const std::string printed(trim(process.take_output()));
    return fmt::format("ended with {}{}", ending, printed.empty() ? "" : ":\n" + printed);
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
  // An inout buffer's file is there already. Dating it to 1970 shows whether the command wrote it.
  const std::array<timespec, 2> epoch{};
  utimensat(AT_FDCWD, path_of(checked).c_str(), epoch.data(), 0);

  std::vector<std::string> arguments;
  for (const auto& argument : command.arguments) arguments.push_back(scope.text(argument));
  std::string fault = run(arguments, folder_of(space.path), limit, stop);
  if (struct stat status{}; fault.empty() && (stat(path_of(checked).c_str(), &status) != 0 || status.st_mtime == 0)) {
    fault = fmt::format("did not write the file that {{{}}} names", buffers[checked].name);
  }
  if (!fault.empty()) scope.fail(command.place, {}, fmt::format("'{}' {}", arguments.front(), fault));
  read(path_of(checked));
}

}  // namespace cltune
