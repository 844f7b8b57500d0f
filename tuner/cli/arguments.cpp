#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

#include "cli/commands.hpp"
#include "core/values.hpp"
#include "formats/import.hpp"
#include "search/strategy.hpp"
#include "space/formula.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

constexpr const char* overview_footer = R"(Start with:
  cltune run search_spaces/sum.json    tune the example
  cltune best sum                      show its winner
  cltune capture -o spaces -- ./app    write a space for each kernel of your program
  cltune init my_kernel.cl             write a space for a kernel that has no program yet

`cltune COMMAND --help` lists a command's options.
Exit codes: 0 done; 1 no correct configuration, no match, or slower than --fail-slower; 2 bad usage or input;
3 no device, an unusable database, or a fault of the machine; 4 internal error; 130 interrupted.)";

double parse_percent(const std::string& given, const std::string& flag) {
  const auto number = given.ends_with('%') ? parse_number<double>(given.substr(0, given.size() - 1)) : std::nullopt;
  if (number && *number >= 0 && *number <= 1e6) return *number;
  throw InputError(flag + ": '" + given + "' is not a percentage from 0% to 1000000%; write, say, 10%");
}

// One subcommand's options.
class Command {
 public:
  Command(CLI::App& app, Arguments& arguments, const std::string& name, ExitCode (*function)(const Arguments&),
          const std::string& summary, const std::string& examples)
      : app_(*app.add_subcommand(name, summary)), arguments_(arguments) {
    app_.group("Commands")->footer("Examples:\n" + examples);
    app_.callback([&arguments, function] { arguments.command = function; });
    flag("--json", arguments.json, "Print JSON rather than text");
  }

  Command& target(const std::string& name, const std::string& help) {
    app_.add_option(name, arguments_.target, help)->required()->type_name("");
    return *this;
  }

  Command& operands(const std::string& name, const std::string& help, bool required) {
    app_.add_option(name, arguments_.operands, help)->required(required)->type_name("");
    return *this;
  }

  Command& flag(const std::string& name, bool& value, const std::string& help) {
    app_.add_flag(name, value, help);
    return *this;
  }

  Command& option(const std::string& name, const std::string& kind, const std::string& help,
                  const std::function<void(const std::string&)>& take) {
    app_.add_option_function<std::string>(name, take, help)->type_name(kind);
    return *this;
  }

  template <class Target>
  Command& text(const std::string& name, const std::string& kind, Target& value, const std::string& help) {
    return option(name, kind, help, [&value](const std::string& given) { value = given; });
  }

  template <class Target>
  Command& count(const std::string& name, Target& value, const std::string& help) {
    return option(name, "N", help,
                  [&value, name](const std::string& given) { value = parse_size(given, name, "number"); });
  }

  template <class Target>
  Command& seconds(const std::string& name, Target& value, const std::string& help) {
    return option(name, "SECONDS", help, [&value, name](const std::string& given) {
      char* end = nullptr;
      value = std::chrono::duration<double>(std::strtod(given.c_str(), &end));
      if (given.empty() || (*end != '\0' && std::string_view(end) != "s")) {
        throw InputError(name + ": '" + given + "' is not a number of seconds");
      }
    });
  }

  Command& database() {
    return text("--db", "FILE", arguments_.options.database,
                "The database (default: $CLTUNE_DB, else ~/.local/share/cltune/results.db)");
  }

  Command& device(const std::string& more = "") {
    return text("-d,--device", "DEVICE", arguments_.options.device,
                "An index, platform:device, gpu, cpu, or part of a name" + more +
                    " (default: $CLTUNE_DEVICE, else the first GPU, "
                    "else the CPU)");
  }

  Command& sizes(const std::string& help = "Change a problem size, as in n=1e6") {
    return list("--set", "NAME=SIZE", arguments_.sets, help);
  }

  Command& cache(const std::string& help) {
    return option("--cache", "cold|warm", help, [&arguments = arguments_](const std::string& given) {
      arguments.cache = parse_keyword<CacheMode>(given);
      if (!arguments.cache) throw InputError("--cache: " + unknown_word("mode", given, all_keywords<CacheMode>()));
      arguments.options.cache = *arguments.cache;
    });
  }

  Command& list(const std::string& name, const std::string& kind, std::vector<std::string>& values,
                const std::string& help) {
    app_.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
    return *this;
  }

  Command& searching() {
    return count("--budget", arguments_.options.budget, "Measure at most N new configurations")
        .seconds("--time", arguments_.options.time, "Start no new configuration after this long")
        .flag("--auto-stop", arguments_.options.auto_stop,
              "Stop when more search is unlikely to pay (default for a large space)")
        .text("--strategy", "NAME", arguments_.options.strategy,
              join(strategy_names(), ", ") +
                  " (default: model if a limit may end the search, else promising_first, or exhaustive below 32 "
                  "configurations)")
        .count("--seed", arguments_.options.seed, "Seeds the search (default: 0)");
  }

  Command& measuring() {
    return cache("Flush the device's caches before each sample, or not (default: cold)")
        .seconds("--timeout", arguments_.options.timeout, "The longest that one launch may take (default: 10)")
        .seconds("--build-timeout", arguments_.options.build_timeout,
                 "The longest that one build may take (default: 120, or --timeout if longer)")
        .count("--guard-bytes", arguments_.options.guard_bytes,
               "Guard bytes at each end of a buffer (default: 65536; 0 leaves bounds to a tool such as Oclgrind)");
  }

  Command& driver() {
    return text("--driver", "VERSION", arguments_.driver, "Only this driver, as `cltune list` shows it, or imported");
  }

  Command& querying() {
    return target("NAME", "A space's name, or its file")
        .database()
        .device()
        .sizes("The problem size to ask about, as in n=1e6")
        .cache("The cache mode (default: cold, else warm)");
  }

  Command& filtering() {
    return database()
        .option("-d,--device", "DEVICE", "Only this model: part of a name, an index, gpu or cpu (default: every one)",
                [&device = arguments_.options.device](const std::string& given) {
                  // An unset shell variable must not widen the choice to every device.
                  if (trim(given).empty()) throw InputError("--device: the name is blank");
                  device = given;
                })
        .driver()
        .sizes("Only these sizes, as in n=1e6 or n=1e4,1e6 (default: all)")
        .cache("Only this cache mode (default: both)");
  }

 private:
  CLI::App& app_;
  Arguments& arguments_;
};

void add_measuring_commands(CLI::App& app, Arguments& arguments) {
  TunerOptions& options = arguments.options;
  Command(app, arguments, "run", run_command, "Tune a space, store the results, and show the winner",
          "  cltune run search_spaces/sum.json\n"
          "  cltune run search_spaces/gemm.json --set n=2048 --budget 200\n"
          "  cltune run search_spaces/add.json --set n=1e4,1e6,1e8 --device cpu\n"
          "  cltune run search_spaces/gemm.json --set n=128..4096 --time 60\n"
          "  cltune run search_spaces/gemm.json --device all:gpu\n"
          "  mpirun -n 4 cltune run search_spaces/gemm.json\n"
          "Stored results are reused. Ctrl-C ends with the best so far, and the next run resumes.")
      .operands("SPACE", "Spaces' JSON files, T1 files, shipped spaces' names, or folders of spaces", true)
      .database()
      .sizes("Change a problem size, as in n=1e6; or tune a list, n=1e4,1e6, or a range, n=128..4096")
      .searching()
      .flag("--force", options.force, "Measure again what is stored")
      .device("; or a list of these, all, or all:gpu")
      .measuring()
      .count("--builders", options.builders, "Processes that build ahead for each device (default: as many as pay)")
      .flag("-v,--verbose", arguments.verbose, "Log every result, and where the time went")
      .flag("-q,--quiet", arguments.quiet, "Log only warnings and errors");
  Command(app, arguments, "try", try_command, "Run one configuration, and show its build log, checks and timeline",
          "  cltune try search_spaces/sum.json pattern=blocked local_size=32\n  cltune try search_spaces/sum.json "
          "--best\nNothing is stored.")
      .target("SPACE", "A space's JSON file, a T1 file, or a shipped space's name")
      .operands("PARAMETER", "Parameter values, each as NAME=VALUE; the rest come from the space's default", false)
      .flag("--best", arguments.best, "Take the other values from the stored winner instead")
      .database()
      .sizes()
      .device()
      .measuring();
  Command(app, arguments, "compare", compare_command, "Say whether an edit or a new driver has made the winner slower",
          "  cltune compare blur.json\n  cltune compare blur.json --against main.db --fail-slower 10%\n"
          "The two winners race head to head if both can run, and are otherwise compared by their stored samples.\n"
          "Nothing is stored. Without --cache, a space that was only ever tuned warm is compared warm.")
      .target("SPACE", "A space's JSON file, a T1 file, or a shipped space's name")
      .option("--against", "FILE", "Compare with this database's winner (default: the previous revision's or driver's)",
              [&arguments](const std::string& given) {
                if (given.empty()) throw InputError("--against: the name is blank");
                arguments.against = given;
              })
      .option("--fail-slower", "PERCENT", "Exit with 1 if it is slower by more than this, as in 10%",
              [&arguments](const std::string& given) {
                arguments.fail_slower_percent = parse_percent(given, "--fail-slower");
              })
      .database()
      .sizes()
      .device()
      .measuring();
  Command(app, arguments, "check", check_command, "Validate a space, and count its configurations",
          "  cltune check search_spaces/gemm.json\nNo device is needed unless the space names device.*.")
      .operands("SPACE", "Spaces' JSON files, T1 files, shipped spaces' names, or folders of spaces", true)
      .sizes()
      .device();
  Command(app, arguments, "simulate", simulate_command, "Replay a search on a table of recorded times",
          "  cltune simulate gemm_a100.csv.gz --budget 100 --seed 3\n"
          "  cltune simulate convolution.csv --time 20\n"
          "  cltune simulate gemm_a100.csv --budget 25 --prior gemm_mi250x.csv\n"
          "A table has a column for each parameter, and time_ms, which is empty for a failure.\n"
          "The simulated clock also counts compile_ms, if there is such a column.\n"
          "`cltune export NAME --format csv` writes one. No device or database is needed.")
      .target("TABLE", "A .csv or .csv.gz file")
      .searching()
      .list("--prior", "TABLE", arguments.priors, "Results from another device or size to learn from; repeatable")
      .count("--builders", options.builders, "Simulate this many builders (default: 15)");
  Command(app, arguments, "devices", devices_command, "List the OpenCL devices", "  cltune devices --json");
}

void add_starting_commands(CLI::App& app, Arguments& arguments) {
  Command(app, arguments, "capture", capture_command,
          "Run an OpenCL program, and write a space for each of its kernels",
          "  cltune capture -o captured -- ./app --size 4096\n"
          "  cltune capture -o captured --kernel 'blur*' -- python3 pipeline.py\n  cltune run captured\n"
          "The program's output and exit code stay its own. The folder gets copies of the program's data.")
      .operands("COMMAND", "The program and its arguments, after --", false)
      .text("-o,--output", "FOLDER", arguments.output, "Required. A new or empty folder for the spaces")
      .list("--kernel", "PATTERN", arguments.kernel_patterns, "Only these kernels, as in 'gemm*'; repeatable")
      .count("--max-bytes", arguments.max_bytes, "The most disk space to use (default: 4 GiB)")
      .seconds("--timeout", arguments.options.timeout, "The longest that one replay may take (default: 10)");
  Command(app, arguments, "init", init_command, "Write a starter space from a kernel's signature",
          "  cltune init blur.cl\n  cltune init kernels.cl --kernel blur -D T=float -o blur.json\n"
          "The device's compiler gives the signature and the undefined macros. The kernel is not launched.")
      .target("KERNEL", "An OpenCL C file, or a T1 file to convert")
      .text("--kernel", "NAME", arguments.kernel, "Which of the file's kernels (default: the first)")
      .list("-D,--define", "NAME[=VALUE]", arguments.macros, "Set a macro, rather than have it guessed; repeatable")
      .list("-I,--include", "FOLDER", arguments.include_folders, "A folder of included files; repeatable")
      .device()
      .text("-o,--output", "FILE", arguments.output,
            "Where to write; - prints it (default: KERNEL with .json, or a T1 file with .space.json)")
      .flag("--force", arguments.options.force, "Overwrite the file");
}

void add_database_commands(CLI::App& app, Arguments& arguments) {
  Command(app, arguments, "best", best_command, "Show the winner for a device and a problem",
          "  cltune best sum\n  cltune best sum --device H200 --set n=1e6 --json")
      .querying()
      .option("--max-error", "NUMBER", "The fastest whose outputs differ from the reference by at most this",
              [&arguments](const std::string& given) {
                arguments.max_error = parse_number<double>(given);
                if (!(arguments.max_error >= 0.0))
                  throw InputError("--max-error: '" + given + "' is not a number from 0 up, such as 1e-4");
              })
      .flag("--no-imports", arguments.no_imports, "Leave out other tuners' results, which have no launch");
  Command(app, arguments, "results", results_command, "Show every configuration's result, best first",
          "  cltune results sum\n  cltune results sum --json")
      .querying()
      .driver();
  Command(app, arguments, "report", report_command, "Write one HTML page that shows a space's results",
          "  cltune report sum -o report.html\n  cltune report gemm --device H200 --set n=4096 -o gemm.html\n"
          "The page works offline. It holds every device and size, and opens at the one chosen here.")
      .querying()
      .driver()
      .text("-o,--output", "FILE", arguments.output, "Where to write; - prints it (default: the name with .html)");
  Command(app, arguments, "list", list_command, "List what the database holds", "  cltune list --db results.db")
      .database();
}

void add_upkeep_commands(CLI::App& app, Arguments& arguments) {
  Command(app, arguments, "merge", merge_command, "Add other databases' results to this one",
          "  cltune merge laptop.db server.db\n  cltune merge node*.db --db all.db\n"
          "All are merged or none, and none of them is changed. Merging again adds only what is new.")
      .operands("OTHER", "The databases to read", true)
      .database();
  Command(app, arguments, "import", import_command, "Add another tuner's results to the database",
          "  cltune import convolution_cache.json.gz\n  cltune import clblast_xgemm_*.json\n"
          "  cltune import results_t4.json --name convolution --device 'NVIDIA A100' --set n=4096\n"
          "A file may be " +
              formats::importable_formats(", or ") + ".\nAll files are imported, or none.")
      .operands("FILE", "The files to read, gzipped or not", true)
      .database()
      .text("--name", "NAME", arguments.name, "The space's name (default: from the file)")
      .text("-d,--device", "DEVICE", arguments.options.device, "The device's whole name (default: from the file)")
      .sizes("A problem size, as in n=4096 (default: from the file)")
      .cache("How the times were taken (default: warm, as those tuners do)");
  Command(app, arguments, "export", export_command, "Write a space's winners to ship, or all its results",
          "  cltune export sum --format db -o winners.db\n  cltune export sum --format header -o sum_winners.h\n"
          "  cltune export sum --format csv --device H200 --set n=1e6")
      .operands("NAME", "Spaces' names, their files, or folders of spaces", true)
      .text("--format", "FORMAT", arguments.format,
            "Required. Winners: db (for the runtime library) or header (C and C++). Every result: csv, t4 or "
            "kernel-tuner")
      .text("-o,--output", "FILE", arguments.output, "Where to write (default: standard output; db needs a file)")
      .flag("--force", arguments.options.force, "Overwrite even a file that is not an earlier export")
      .filtering();
  Command(app, arguments, "delete", delete_command, "Delete a space's results, or some of them",
          "  cltune delete sum --device H200 --set n=1e6 --dry-run\n  cltune delete sum --history\n"
          "  cltune delete sum --yes\nFilters apply to every revision of the space. There is no undo.")
      .target("NAME", "A space's name, or its file")
      .filtering()
      .flag("--history", arguments.history, "Only results from before the kernel or the space last changed")
      .flag("-n,--dry-run", arguments.dry_run, "Show what would be deleted, and change nothing")
      .flag("-y,--yes", arguments.yes, "Needed to delete a whole space, with no filter");
}

std::vector<CommandReference> reference_of(const CLI::App& app) {
  std::vector<CommandReference> commands;
  for (const auto* command : app.get_subcommands([](const CLI::App*) { return true; })) {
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

// Prints a usage error with a spelling suggestion. CLI11 alone would only say that the word was not expected.
void suggest(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  const CLI::App& scope = chosen.empty() ? app : *chosen.front();
  std::vector<std::string> words;
  for (const auto* command : scope.get_subcommands([](const CLI::App*) { return true; }))
    words.push_back(command->get_name());
  for (const auto* option : scope.get_options()) words.push_back(option->get_name());
  const auto extras = app.remaining(true);
  std::string message = error.what();
  if (!extras.empty()) {
    const std::string word = extras.front().substr(0, extras.front().find('='));
    const char* kind = word.starts_with('-') ? "unknown option"
                       : chosen.empty()      ? "unknown command"
                                             : "unexpected argument";
    message =
        kind + (" '" + extras.front() + "'") + (word == "tune" ? " (did you mean 'run'?)" : did_you_mean(word, words));
  }
  std::cerr << "error: " << message << "\nSee `cltune " << (chosen.empty() ? "" : scope.get_name() + " ")
            << "--help`.\n";
}

}  // namespace

std::string_view command_word(int argc, const char* const* argv) {
  for (int k = 1; k < argc; ++k) {
    if (argv[k][0] != '-' && argv[k - 1] != std::string_view("--db")) return argv[k];
  }
  return {};
}

std::variant<Arguments, ExitCode> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("cltune finds the fastest correct configuration of an OpenCL kernel, and remembers it.", "cltune");
  app.set_version_flag("--version", "cltune " CLTUNE_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  add_starting_commands(app, arguments);
  add_measuring_commands(app, arguments);
  add_database_commands(app, arguments);
  add_upkeep_commands(app, arguments);
  Command(app, arguments, "manual", manual_command,
          "Print the man page, or the script that completes commands in a shell",
          "  source <(cltune manual bash)\n  cltune manual man | man -l -\nAn installation has them all in place.")
      .target("KIND", "man, bash, zsh or fish");
  app.footer(overview_footer);
  // Every command takes --db, so that a script can pass it throughout. It may also come before the command.
  app.add_option("--db", arguments.options.database)->group("");
  for (auto* command :
       app.get_subcommands([](CLI::App* candidate) { return candidate->get_option_no_throw("--db") == nullptr; })) {
    command->add_option("--db", arguments.options.database)->group("");
  }
  // A captured program's words must reach it as they are, and CLI11 would read lists in them.
  const auto* own_end =
      command_word(argc, argv) == "capture" ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
  const auto lacks_separator = [&] {
    return app.got_subcommand("capture") && app.get_subcommand("capture")->count("COMMAND") > 0;
  };
  const char* separator_advice = "put -- before the program, as in: cltune capture -o captured -- ./app --size 3";
  try {
    app.parse(static_cast<int>(own_end - argv), argv);
    if (lacks_separator()) throw InputError(separator_advice);
    if (own_end != argv + argc) arguments.operands.insert(arguments.operands.end(), own_end + 1, argv + argc);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return done;
  } catch (const CLI::ParseError& error) {
    if (lacks_separator()) throw InputError(separator_advice);
    suggest(app, error);
    return bad_input;
  }
  if (arguments.command == manual_command) arguments.reference = reference_of(app);
  if (arguments.command != nullptr) return arguments;
  std::cerr << app.help();
  return bad_input;
}

}  // namespace cltune::cli
