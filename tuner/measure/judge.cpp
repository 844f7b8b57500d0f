#include "measure/judge.hpp"

#include <fmt/core.h>

#include <map>

#include "measure/user_command.hpp"
#include "support/hash.hpp"

namespace cltune {

void Judge::judge(const JudgePlan& command, const PreparedLaunch& launch, const LaunchPlan& plan) {
  std::map<std::size_t, BufferContents> contents;
  Fingerprint seen;
  for (const auto& word : command.words) {
    for (const auto& part : word) {
      const auto* buffer = std::get_if<std::size_t>(&part);
      if (buffer != nullptr && !contents.contains(*buffer)) contents.emplace(*buffer, launch.contents(*buffer));
      seen.add(buffer == nullptr
                   ? std::get<std::string>(part)
                   : digest({static_cast<const char*>(contents.at(*buffer).view.data), plan.buffers[*buffer].bytes()}));
    }
  }
  if (accepted_.contains(seen.digest())) return;

  const TemporaryFolder files;
  std::vector<std::string> arguments;
  for (const auto& word : command.words) {
    std::string& argument = arguments.emplace_back();
    for (const auto& part : word) {
      const auto* buffer = std::get_if<std::size_t>(&part);
      argument += buffer == nullptr ? std::get<std::string>(part)
                                    : write_buffer_file(files, plan.buffers[*buffer], contents.at(*buffer).view);
    }
  }
  const auto fault = run_command(arguments, command.folder, files, {});
  if (!fault) {
    accepted_.insert(seen.digest());
    return;
  }
  const std::string detail = fmt::format("the 'verify' command '{}' {}", arguments.front(), fault->text);
  if (!fault->refused) throw DeviceError(detail);
  const std::string first_line = detail.substr(0, detail.find('\n'));
  throw Rejected{{Status::wrong_result, Phase::verify, first_line, std::nullopt,
                  detail.substr(std::min(first_line.size() + 1, detail.size()))}};
}

}  // namespace cltune
