#include <fmt/core.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "platform/files.hpp"
#include "starter/starter.hpp"
#include "support/text.hpp"

namespace cltune::cli {

ExitCode init_command(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const bool print = arguments.output == "-";
  const bool from_t1 = lower_case(arguments.target).ends_with(".json");
  if (from_t1 && !arguments.kernel.empty()) throw InputError("--kernel: a T1 file names its kernel itself");
  const std::string path =
      arguments.output.empty()
          ? fs::path(arguments.target).replace_extension(from_t1 ? ".space.json" : ".json").string()
          : arguments.output;
  const std::string source =
      fs::path(absolute_path(arguments.target)).lexically_proximate(absolute_path(folder_of(path)));
  const Starter starter = from_t1 ? write_starter_from_t1(arguments.target, folder_of(path))
                                  : write_starter(arguments.target, source, arguments.kernel);
  if (print) {
    say(starter.text.substr(0, starter.text.size() - 1));
  } else {
    if (absolute_path(path) == absolute_path(arguments.target))
      throw InputError(fmt::format("{}: that is {}; name another with -o", path,
                                   from_t1 ? "the T1 file itself" : "the kernel's own file"));
    if (is_file(path) && !arguments.options.force) {
      throw InputError(path + ": the file exists; name another with -o, or overwrite it with --force");
    }
    write_file(path, starter.text);
    arguments.json ? say_json(Json::Object{{"file", path}, {"advice", starter.advice}}) : say("Wrote " + path);
  }
  if (arguments.json) return done;
  flush_output();
  for (const auto& line : starter.advice) log::note("  " + line);
  if (!print) log::note(fmt::format("  Then: cltune try {0}, and cltune run {0}", shell_word(path)));
  return done;
}

}  // namespace cltune::cli
