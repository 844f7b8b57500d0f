#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "search/strategy.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

using Commands = std::vector<CommandReference>;

std::string roff_text(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\n' ? "\n\\&" : std::string(1, c);
  return escaped + "\n";
}

std::string man_page(const Commands& commands) {
  std::string page = ".TH CLTUNE 1 \"\" \"cltune " CLTUNE_VERSION R"("
.SH NAME
cltune \- find the fastest correct configuration of an OpenCL or CUDA kernel
.SH SYNOPSIS
.B cltune
.I COMMAND
[options]
.SH COMMANDS
)";
  for (const auto& command : commands) {
    page += ".SS cltune " + command.name + "\n" + roff_text(command.summary + ".");
    for (const auto& option : command.options)
      page += ".TP\n.B " + roff_text(std::string(trim(join(option.flags, ", ") + " " + option.value))) +
              roff_text(option.help);
    page += ".PP\n.nf\n" + roff_text(command.examples) + ".fi\n";
  }
  return page + R"(.SH EXIT STATUS
0 done; 1 no correct configuration, no match, or too slow; 2 bad usage or input; 3 no device, an unusable database, or a
fault of the machine; 4 internal error; 130 interrupted.
.SH SEE ALSO
The manual is installed under
.IR share/cltune/docs .)";
}

// The words that an option's value can be, if they are few.
std::string choices_of(const OptionReference& option) {
  if (option.value.find('|') != std::string::npos) return join(split(option.value, '|'), " ");
  if (option.value == "FORMAT") return "db header csv t4 kernel-tuner clblast";
  if (option.value == "DEVICE") return "gpu cpu accelerator";
  return option.flags == std::vector<std::string>{"--strategy"} ? join(strategy_names(), " ") : "";
}

std::string bash_script(const Commands& commands) {
  std::vector<std::string> names;
  std::string flag_cases;
  std::map<std::string, std::string> choices;
  for (const auto& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags;
    for (const auto& option : command.options) {
      flags.insert(flags.end(), option.flags.begin(), option.flags.end());
      if (!choices_of(option).empty()) choices[join(option.flags, "|")] = choices_of(option);
    }
    flag_cases += fmt::format("      {}) words='{}' ;;\n", command.name, join(flags, " "));
  }
  std::string choice_cases;
  for (const auto& [flags, words] : choices) choice_cases += fmt::format("      {}) words='{}' ;;\n", flags, words);
  return fmt::format(R"(_cltune() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _cltune cltune)",
                     join(names, " "), flag_cases, choice_cases);
}

std::string zsh_script(const Commands& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const auto& command : commands) {
    names.push_back(command.name);
    cases += "  " + command.name + ") _arguments '*:file:_files'";
    for (const auto& option : command.options) {
      const std::string value = option.value.empty()         ? ""
                                : choices_of(option).empty() ? ":value:_files"
                                                             : ":value:(" + choices_of(option) + ")";
      for (const auto& flag : option.flags) cases += fmt::format(" '*{}{}'", flag, value);
    }
    cases += " ;;\n";
  }
  return fmt::format(
      "#compdef cltune\nif ((CURRENT == 2)); then\n  compadd {}\n  return\nfi\nshift words\n((CURRENT--))\ncase "
      "$words[1] in\n{}esac",
      join(names, " "), cases);
}

std::string fish_script(const Commands& commands) {
  std::vector<std::string> lines;
  for (const auto& command : commands) {
    lines.push_back(fmt::format("complete -c cltune -f -n __fish_use_subcommand -a {} -d {}", command.name,
                                shell_word(command.summary)));
    for (const auto& option : command.options) {
      if (option.flags.empty()) continue;
      std::string line = fmt::format("complete -c cltune -n '__fish_seen_subcommand_from {}'", command.name);
      for (const auto& flag : option.flags)
        line += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
      if (!option.value.empty())
        line += choices_of(option).empty() ? " -r" : " -x -a " + shell_word(choices_of(option));
      lines.push_back(line + " -d " + shell_word(option.help));
    }
  }
  return join(lines, "\n");
}

}  // namespace

ExitCode manual_command(const Arguments& arguments) {
  const std::map<std::string, std::string (*)(const Commands&)> writers{
      {"man", man_page}, {"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};
  if (!writers.contains(lower_case(arguments.target)))
    throw InputError(unknown_word("kind", arguments.target, {"man", "bash", "zsh", "fish"}));
  const std::string text = writers.at(lower_case(arguments.target))(arguments.reference);
  arguments.json ? say_json(Json::Object{{"text", text}}) : say(text);
  return done;
}

}  // namespace cltune::cli
