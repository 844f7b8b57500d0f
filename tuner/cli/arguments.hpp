#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runners/run_options.hpp"

namespace cltune::mpi {
class RankCoordinator;
}

namespace cltune::cli {

/// The exit codes that scripts rely on.
enum ExitCode : int {
  done = 0,
  no_winner = 1,    ///< No correct configuration, no match, or a winner that is too much slower than before.
  bad_input = 2,    ///< Bad input or bad usage.
  unavailable = 3,  ///< No device, an unusable database, or a fault of the machine.
  internal_error = 4,
  interrupted = 130,
};

/// An option or a positional argument, as --help shows it.
struct OptionReference {
  std::vector<std::string> flags;  ///< Empty for a positional argument.
  std::string value;               ///< "FILE" or "cold|warm". Empty if it takes none.
  std::string help;
};

struct CommandReference {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<OptionReference> options;
};

/// The command line. Each command reads the fields that it has flags for.
struct Arguments {
  ExitCode (*command)(const Arguments&) = nullptr;
  std::string target;                 ///< SPACE, NAME or KERNEL.
  std::vector<std::string> operands;  ///< The remaining positional arguments.
  std::vector<std::string> sets;
  std::vector<std::string> priors;
  std::vector<std::string> macros;
  std::vector<std::string> include_folders;
  std::vector<std::string> kernel_patterns;
  std::vector<std::string> summed_arguments;
  std::optional<std::uint64_t> max_bytes;
  std::uint64_t skipped_launches = 0;
  std::chrono::duration<double> skipped_time{};
  std::optional<CacheMode> cache;  ///< Set only if --cache was given.
  RunOptions options;
  mpi::RankCoordinator* ranks = nullptr;    ///< Set under mpirun.
  std::vector<CommandReference> reference;  ///< Set for `cltune manual`.
  std::string output;
  std::string kernel;
  std::string format;
  std::string name;
  std::optional<std::string> driver;
  std::string against;
  std::string space;  ///< Of `simulate`.
  std::vector<std::string> winners;
  std::optional<double> fail_slower_percent;
  std::optional<double> max_error;
  bool best = false;
  bool no_imports = false;
  bool no_search = false;
  bool history = false;
  bool dry_run = false;
  bool yes = false;
  bool json = false;
  bool for_python = false;  ///< Set by a hidden flag, with which the Python package runs commands.
  bool verbose = false;
  bool quiet = false;
};

/// The word that names the command, or nothing. It is found without parsing the rest.
std::string_view command_word(int argc, const char* const* argv);

/// The arguments, or the exit code after help or the version has been printed. Throws InputError for bad usage.
std::variant<Arguments, ExitCode> parse_arguments(int argc, const char* const* argv);

}  // namespace cltune::cli
