#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "platform/files.hpp"
#include "runners/local_devices.hpp"
#include "starter/starter.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

MacroValues parse_macros(const std::vector<std::string>& definitions) {
  MacroValues macros;
  for (const auto& definition : definitions) {
    const std::size_t equals = definition.find('=');
    const std::string name = definition.substr(0, equals);
    if (!is_identifier(name) || !is_one_compiler_word(definition)) {
      throw InputError(
          fmt::format("-D {}: write NAME or NAME=VALUE, in ASCII without spaces, quotes or backslashes", definition));
    }
    macros[name] = equals == std::string::npos ? "1" : definition.substr(equals + 1);
  }
  return macros;
}

Starter starter_for_kernel(const Arguments& arguments, const std::string& folder) {
  const StarterRequest request{arguments.target, folder, arguments.kernel, parse_macros(arguments.macros),
                               arguments.include_folders};
  if (!is_readable(request.kernel_path)) cannot_read(request.kernel_path);
  LocalDevices devices(arguments.options, language_of_file(request.kernel_path), /*one_queue=*/true);
  const DeviceInfo chosen = devices.chosen().front();
  Starter starter = write_starter(*devices.open_worker(chosen), request);
  if (!starter.to_try) return starter;
  const auto cpu = std::ranges::find(devices.all(), DeviceType::cpu, &DeviceInfo::type);
  if (arguments.no_search || cpu == devices.all().end()) {
    starter.advice.push_back(untried_macros(
        *starter.to_try,
        arguments.no_search ? "--no-search is set" : "guessed sizes are safe only on a CPU device, such as PoCL's"));
    return starter;
  }
  log::status_line("Trying other values of the macros on the CPU");
  RunOptions options = arguments.options;
  options.cache = CacheMode::warm;
  tie_macros(starter, chosen.type == DeviceType::cpu ? chosen : *cpu, options);
  log::status_line("");
  return starter;
}

}  // namespace

ExitCode init_command(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const bool print = arguments.output == "-";
  const bool from_t1 = lower_case(arguments.target).ends_with(".json");
  if (from_t1 && !arguments.kernel.empty()) throw InputError("--kernel: a T1 file names its kernel itself");
  const std::string path =
      arguments.output.empty()
          ? fs::path(arguments.target).replace_extension(from_t1 ? ".space.json" : ".json").string()
          : arguments.output;
  if (!print && is_same_file(path, arguments.target)) {
    throw InputError(fmt::format("{}: that is {}; name another with -o", path,
                                 from_t1 ? "the T1 file itself" : "the kernel's own file"));
  }
  if (!print && is_file(path) && !arguments.options.force)
    throw InputError(path + ": the file exists; name another with -o, or overwrite it with --force");
  if (std::error_code ignored; !print && !fs::is_directory(folder_of(absolute_path(path)), ignored))
    throw InputError(path + ": its folder does not exist");
  const Starter starter = from_t1 ? write_starter_from_t1(arguments.target, folder_of(path))
                                  : starter_for_kernel(arguments, folder_of(path));
  if (print) {
    say(starter.text.substr(0, starter.text.size() - 1));
  } else {
    write_file(absolute_path(path), starter.text);
    arguments.json ? say_json(Json::Object{{"file", path}, {"advice", starter.advice}}) : say("Wrote " + path);
  }
  if (arguments.json) return done;
  flush_output();
  for (const auto& line : starter.advice) log::note("  " + line);
  if (!print) log::note(fmt::format("  Then: cltune try {0}, and cltune run {0}", shell_word(path)));
  return done;
}

}  // namespace cltune::cli
