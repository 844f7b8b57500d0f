#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "cli/command_options.hpp"
#include "cli/commands.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

constexpr const char* overview_footer = R"(Start with:
  cltune run search_spaces/sum.json    tune the example
  cltune best sum                      show its winner
  cltune capture -o spaces -- ./app    write a space for each kernel of your program
  cltune apply spaces -- ./app         run it with the winners, after `cltune run spaces`
  cltune init my_kernel.cl             write a space for a kernel that has no program yet

`cltune COMMAND --help` lists a command's options.
Exit codes: 0 done; 1 no correct configuration, no match, or slower than --fail-slower; 2 bad usage or input;
3 no device, an unusable database, or a fault of the machine; 4 internal error; 130 interrupted.)";

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App*) { return true; });
}

std::vector<CommandReference> reference_of(const CLI::App& app) {
  std::vector<CommandReference> commands;
  for (const auto* command : commands_of(app)) {
    auto& described =
        commands.emplace_back(CommandReference{command->get_name(), command->get_description(), command->get_footer()});
    for (const auto* option : command->get_options()) {
      if (option->get_group().empty()) continue;
      OptionReference entry{{},
                            option->get_positional()      ? option->get_name()
                            : option->get_type_size() > 0 ? option->get_type_name()
                                                          : "",
                            option->get_description()};
      for (const auto& name : option->get_snames()) entry.flags.push_back("-" + name);
      for (const auto& name : option->get_lnames()) entry.flags.push_back("--" + name);
      if (option->get_expected_max() == 0) entry.value.clear();
      described.options.push_back(std::move(entry));
    }
  }
  return commands;
}

// CLI11's own name for a hidden option is empty.
std::string flag_of(const CLI::Option& option) {
  return option.get_lnames().empty() ? option.get_name() : "--" + option.get_lnames().front();
}

// The option of any of `commands` that `word` leaves in need of a value, as "--db", "--db=" and "-qd" do, or null.
const CLI::Option* option_in_need(const std::vector<const CLI::App*>& commands, const std::string& word) {
  const auto with_a_value = [&](const std::string& name) -> const CLI::Option* {
    for (const auto* command : commands) {
      const auto* option = command->get_option_no_throw(name);
      if (option != nullptr && option->get_expected_min() > 0) return option;
    }
    return nullptr;
  };
  if (word.starts_with("--")) return with_a_value(word.substr(0, word.size() - (word.ends_with('=') ? 1 : 0)));
  for (std::size_t k = 1; word.starts_with('-') && k < word.size(); ++k) {
    if (const auto* option = with_a_value({'-', word[k]})) return k + 1 == word.size() ? option : nullptr;
  }
  return nullptr;
}

// What the words are, before CLI11 sees them. CLI11 takes whatever follows an option as its value, so `--db --json`
// would create a database of that name, and it knows a command's options only after the command.
struct Outline {
  std::optional<int> command;  // The position of the command's name.
  std::string mistake;         // The first option that lacks its value, as a message.
};

Outline outline_of(const CLI::App& app, int argc, const char* const* argv) {
  const auto is_option = [](std::string_view word) {
    return word.size() > 1 && word[0] == '-' && std::string_view("0123456789.").find(word[1]) == std::string_view::npos;
  };
  Outline outline;
  std::vector<const CLI::App*> commands = commands_of(app);
  bool expects_command = true;
  for (int k = 1; k < argc && argv[k] != std::string_view("--"); ++k) {
    const std::string word = argv[k];
    if (!is_option(word) && std::exchange(expects_command, false)) {
      std::erase_if(commands, [&](const auto* command) { return command->get_name() != word; });
      if (!commands.empty()) outline.command = k;
    }
    const auto* option = option_in_need(commands, word);
    if (option == nullptr) continue;
    const bool has_next = k + 1 < argc && !word.ends_with('=');
    if (has_next && !is_option(argv[k + 1])) {
      ++k;
    } else if (outline.mistake.empty()) {
      outline.mistake =
          flag_of(*option) + (has_next ? fmt::format(": its value is missing, since {} is an option", argv[k + 1])
                                       : " needs a value after it");
    }
  }
  return outline;
}

InputError with_pointer_to_help(const std::string& message, const std::string& command) {
  return InputError{message + "\nSee `cltune " + (command.empty() ? "" : command + " ") + "--help`."};
}

// A usage error with a spelling suggestion. CLI11 alone would only say that the word was not expected.
InputError usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  const CLI::App& scope = chosen.empty() ? app : *chosen.front();
  std::vector<std::string> words;
  for (const auto* command : commands_of(scope)) words.push_back(command->get_name());
  for (const auto* option : scope.get_options()) words.push_back(flag_of(*option));
  const auto extras = app.remaining(true);
  std::string message = error.what();
  for (const auto* option : scope.get_options()) {
    // CLI11's words for this are "At Most 1 required".
    if (option->get_expected_max() == 1 && option->count() > 1) message = flag_of(*option) + " can be given only once";
  }
  if (!extras.empty()) {
    const std::string word = extras.front().substr(0, extras.front().find('='));
    const char* kind = word.starts_with('-') ? "unknown option"
                       : chosen.empty()      ? "unknown command"
                                             : "unexpected argument";
    message =
        kind + (" '" + extras.front() + "'") + (word == "tune" ? " (did you mean 'run'?)" : did_you_mean(word, words));
  }
  return with_pointer_to_help(message, chosen.empty() ? "" : scope.get_name());
}

// Every command takes these, even if its help leaves them out, so that a script can pass them throughout.
void add_global_options(CLI::App& scope, Arguments& arguments) {
  const auto lacks = [&](const char* name) { return scope.get_option_no_throw(name) == nullptr; };
  if (lacks("--db")) scope.add_option("--db", arguments.options.database)->group("");
  if (lacks("--json")) scope.add_flag("--json", arguments.json)->group("");
  if (lacks("--verbose")) scope.add_flag("-v,--verbose", arguments.verbose)->group("");
  if (lacks("--quiet")) scope.add_flag("-q,--quiet", arguments.quiet)->group("");
  scope.add_flag("--for-python", arguments.for_python)->group("");
  auto* version = scope.set_version_flag("--version", "cltune " CLTUNE_VERSION);
  if (scope.get_parent() != nullptr) version->group("");
}

}  // namespace

Command::Command(CLI::App& app, Arguments& arguments, const std::string& name, ExitCode (*function)(const Arguments&),
                 const std::string& summary, const std::string& examples)
    : app_(*app.add_subcommand(name, summary)), arguments_(arguments) {
  app_.group("Commands")->footer("Examples:\n" + examples);
  app_.callback([&arguments, function] { arguments.command = function; });
  flag("--json", arguments.json, "Print JSON rather than text");
}

Command& Command::target(const std::string& name, const std::string& help) {
  app_.add_option(name, arguments_.target, help)->required()->type_name("");
  return *this;
}

Command& Command::operands(const std::string& name, const std::string& help, bool required) {
  app_.add_option(name, arguments_.operands, help)->required(required)->type_name("");
  return *this;
}

Command& Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& kind, const std::string& help,
                         const std::function<void(const std::string&)>& take) {
  app_.add_option_function<std::string>(name, take, help)->type_name(kind);
  return *this;
}

Command& Command::list(const std::string& name, const std::string& kind, std::vector<std::string>& values,
                       const std::string& help) {
  app_.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
  return *this;
}

std::string_view command_word(int argc, const char* const* argv) {
  Arguments unused;
  CLI::App app;
  add_commands(app, unused);
  const auto command = outline_of(app, argc, argv).command;
  return command ? argv[*command] : "";
}

std::variant<Arguments, ExitCode> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("cltune finds the fastest correct configuration of an OpenCL or CUDA kernel, and remembers it.",
               "cltune");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  add_commands(app, arguments);
  app.footer(overview_footer);
  add_global_options(app, arguments);
  for (auto* command : app.get_subcommands([](CLI::App*) { return true; })) add_global_options(*command, arguments);
  const Outline outline = outline_of(app, argc, argv);
  const std::string command = outline.command ? argv[*outline.command] : "";
  if (!outline.mistake.empty()) throw with_pointer_to_help(outline.mistake, command);
  // A captured program's words must reach it as they are, and CLI11 would read lists in them.
  const bool runs_program = command == "capture" || command == "apply";
  const auto* own_end = runs_program ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
  std::vector<const char*> words(argv, own_end);
  if (const auto at = outline.command) std::rotate(words.begin() + 1, words.begin() + *at, words.begin() + *at + 1);
  const auto lacks_separator = [&] { return runs_program && app.get_subcommand(command)->count("COMMAND") > 0; };
  const std::string separator_advice = std::string("put -- before the program, as in: cltune ") +
                                       (command == "apply" ? "apply" : "capture -o") + " captured -- ./app --size 3";
  try {
    app.parse(static_cast<int>(words.size()), words.data());
    if (lacks_separator()) throw InputError(separator_advice);
    if (own_end != argv + argc) arguments.operands.insert(arguments.operands.end(), own_end + 1, argv + argc);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return done;
  } catch (const CLI::ParseError& error) {
    if (lacks_separator()) throw InputError(separator_advice);
    throw usage_error(app, error);
  }
  if (arguments.command == manual_command) arguments.reference = reference_of(app);
  if (arguments.command != nullptr) return arguments;
  std::cerr << app.help();
  return bad_input;
}

}  // namespace cltune::cli
