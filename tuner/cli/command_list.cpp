// Every command, with its options and its help.
#include "cli/command_options.hpp"
#include "cli/commands.hpp"
#include "formats/import.hpp"

namespace cltune::cli {
namespace {

double parse_percent(const std::string& given, const std::string& flag) {
  const auto number = given.ends_with('%') ? parse_number<double>(given.substr(0, given.size() - 1)) : std::nullopt;
  if (number && *number >= 0 && *number <= 1e6) return *number;
  throw InputError(flag + ": '" + given + "' is not a percentage from 0% to 1000000%; write, say, 10%");
}

void add_measuring_commands(CLI::App& app, Arguments& arguments) {
  RunOptions& options = arguments.options;
  Command(app, arguments, "run", run_command, "Tune a space, store the results, and show the winner",
          "  cltune run search_spaces/sum.json\n"
          "  cltune run search_spaces/gemm.json --set n=2048 --budget 200\n"
          "  cltune run search_spaces/add.json --set n=1e4,1e6,1e8 --device cpu\n"
          "  cltune run search_spaces/gemm.json --set n=128..4096 --time 60\n"
          "  cltune run search_spaces/gemm.json --device all:gpu\n"
          "  mpirun -n 4 cltune run search_spaces/gemm.json\n"
          "The finals follow the search, so a run lasts longer than its --time.\n"
          "Stored results are reused. Ctrl-C ends with the best so far, and the next run resumes.")
      .operands("SPACE", "Spaces' JSON files, T1 files, shipped spaces' names, or folders of spaces", true)
      .database()
      .sizes("Change a problem size, as in n=1e6; or tune a list, n=1e4,1e6, or a range, n=128..4096")
      .searching()
      .flag("--force", options.force, "Measure again what is stored")
      .flag("--whole-launches", options.whole_launches, "Never dismiss a configuration by a part of its launch")
      .flag("--widen", options.widens, "Extend a list at whose end the winner stands, for as long as that gains")
      .device("; or a list of these, all, or all:gpu")
      .measuring()
      .builders("Processes that build ahead for each device (default: as many as pay)")
      .flag("-v,--verbose", arguments.verbose, "Log every result, and where the time went")
      .flag("-q,--quiet", arguments.quiet, "Log only warnings and errors");
  Command(app, arguments, "try", try_command, "Run one configuration, and show its build log, checks and timeline",
          "  cltune try search_spaces/sum.json pattern=blocked local_size=32\n  cltune try search_spaces/sum.json "
          "--best\nNothing is stored.")
      .target("SPACE", "A space's JSON file, a T1 file, or a shipped space's name")
      .operands("PARAMETER", "Parameter values, each as NAME=VALUE; the rest come from the space's default", false)
      .flag("--best", arguments.best, "Take the other values from the stored winner instead")
      .option("--code", "FILE", "Write the compiled code there: PTX, or whatever the driver gives",
              [&arguments](const std::string& given) {
                if (given.empty() || given == "-") throw InputError("--code: give the name of a file");
                arguments.output = given;
              })
      .flag("--force", options.force, "Let --code overwrite earlier code")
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
}

void add_inspecting_commands(CLI::App& app, Arguments& arguments) {
  Command(app, arguments, "check", check_command, "Validate a space, and count its configurations",
          "  cltune check search_spaces/gemm.json\nNo device is needed unless the space names device.*.")
      .operands("SPACE", "Spaces' JSON files, T1 files, shipped spaces' names, or folders of spaces", true)
      .list("--winners", "FILE", arguments.winners,
            "Only check that this database's winners are the space's; repeatable")
      .sizes()
      .device();
  Command(app, arguments, "simulate", simulate_command, "Replay a search on a table of recorded times",
          "  cltune simulate gemm_a100.csv.gz --budget 100 --seed 3\n"
          "  cltune simulate convolution.csv --space convolution.json --time 20\n"
          "  cltune simulate gemm_a100.csv --budget 25 --prior gemm_mi250x.csv\n"
          "A table has a column for each parameter, and time_ms, which is empty for a failure.\n"
          "`cltune export NAME --format csv` writes such a table; choose one size with --set.\n"
          "No device or database is needed. "
          "Builds take time only if you add a column compile_ms.")
      .target("TABLE", "A .csv or .csv.gz file")
      .searching()
      .list("--prior", "TABLE", arguments.priors, "Results from another device or size to learn from; repeatable")
      .text("--space", "FILE", arguments.space, "The table's space or T1 file, so that the search sees each launch")
      .sizes("With --space, the size that the table was recorded at, as in n=1e6")
      .text("-d,--device", "DEVICE", arguments.options.device,
            "With --space, take the limits of this device (default: those of any GPU)")
      .builders("Simulate this many builders (default: 15)");
  Command(app, arguments, "devices", devices_command, "List the OpenCL and CUDA devices", "  cltune devices --json");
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
      .list("--sum", "ARGUMENT", arguments.summed_arguments,
            "An output of partial sums, of which the program uses only the total; repeatable")
      .bytes("--max-bytes", arguments.max_bytes, "The most disk space to use (default: 4 GiB)")
      .option("--skip", "N|TIME", "Leave out the program's first N launches, or its start, as in 5s",
              [&arguments](const std::string& given) {
                if (given.ends_with('s') || given.ends_with('m') || given.ends_with('h')) {
                  arguments.skipped_time = parse_duration(given, "--skip");
                } else {
                  arguments.skipped_launches = parse_count(given, "--skip", "number");
                }
              })
      .duration("--time", arguments.options.time, "Stop looking for parameters after this long (default: 1m)")
      .flag("--no-search", arguments.no_search, "Look for no parameters")
      .builders("Processes that build and replay (default: one for each core, up to 16)")
      .duration("--timeout", arguments.options.timeout, "The longest that one replay may take (default: 10s)");
  Command(
      app, arguments, "apply", apply_command, "Run a captured program with its winners",
      "  cltune apply captured -- ./app --size 4096\n"
      "A launch is replaced only if a verified winner covers it, and gives the same outputs on the program's data.\n"
      "The program's output and exit code stay its own.")
      .target("FOLDER", "A folder that `cltune capture` has written, or one space in it")
      .operands("COMMAND", "The program and its arguments, after --", false)
      .database();
  Command(app, arguments, "init", init_command, "Draft a space from a kernel's signature",
          "  cltune init blur.cl\n  cltune init kernels.cl --kernel blur -D T=float -o blur.json\n"
          "The device's compiler gives the signature and the undefined macros. The kernel is launched only on a CPU,\n"
          "to find other values of its macros, and how the launch must follow them.")
      .target("KERNEL", "An OpenCL C file, a .cu file, or a T1 file to convert")
      .text("--kernel", "NAME", arguments.kernel, "Which of the file's kernels (default: the first)")
      .list("-D,--define", "NAME[=VALUE]", arguments.macros, "Set a macro, rather than have it guessed; repeatable")
      .list("-I,--include", "FOLDER", arguments.include_folders, "A folder of included files; repeatable")
      .duration("--time", arguments.options.time, "Stop trying macros after this long (default: 1m)")
      .flag("--no-search", arguments.no_search, "Try no macros, and so launch nothing")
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
      .text("-o,--output", "FILE", arguments.output, "Where to write; - prints it (default: the name with .html)")
      .flag("--force", arguments.options.force, "Overwrite even a file that is not an earlier report");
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
      .word("--format", "FORMAT", arguments.format,
            "Required. Winners: db (for the runtime library) or header (C and C++). Every result: csv, t4, "
            "kernel-tuner or clblast")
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

}  // namespace

void add_commands(CLI::App& app, Arguments& arguments) {
  add_starting_commands(app, arguments);
  add_measuring_commands(app, arguments);
  add_inspecting_commands(app, arguments);
  add_database_commands(app, arguments);
  add_upkeep_commands(app, arguments);
  Command(app, arguments, "manual", manual_command,
          "Print the man page, or the script that completes commands in a shell",
          "  source <(cltune manual bash)\n  cltune manual man | man -l -\nAn installation has them all in place.")
      .target("KIND", "man, bash, zsh or fish");
}

}  // namespace cltune::cli
