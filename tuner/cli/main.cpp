#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <string_view>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "cli/arguments.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "cluster/launch.hpp"
#include "worker/protocol.hpp"
#include "worker/serve.hpp"

namespace cltune::cli {
namespace {

std::atomic<bool> cancelled{false};

// The first signal asks for a clean end, and a second one of the same kind is not waited for.
void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int) { cancelled = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

ExitCode dispatch(int argc, const char* const* argv) {
  // Under mpirun every rank has the same arguments, and rank 0 says what is wrong with them.
  const bool silent = cluster::launched_rank() > 0 && std::count(argv, argv + argc, std::string_view("run")) > 0;
  if (silent) {
    std::cout.setstate(std::ios::failbit);
    std::cerr.setstate(std::ios::failbit);
  }
  std::variant<Arguments, ExitCode> parsed = done;
  try {
    parsed = parse_arguments(argc, argv);
  } catch (const InputError&) {
    if (!silent) throw;
  }
  if (const auto* code = std::get_if<ExitCode>(&parsed)) return silent ? done : *code;
  Arguments& arguments = std::get<Arguments>(parsed);
  log::configure(arguments.verbose, arguments.quiet);
  arguments.options.worker = "/proc/self/exe";  // Still this program, even if its file is replaced meanwhile.
  arguments.options.on_note = log::note;
  arguments.options.on_warning = log::warning;
  arguments.options.cancel = &cancelled;
  catch_interruptions();
  const ExitCode code = arguments.command(arguments);
  if (std::fflush(stdout) != 0) throw InputError("cannot write the output: " + system_message());
  return cancelled && !silent ? interrupted : code;
}

ExitCode fail(const std::exception& error, ExitCode code) {
  log::error(error.what());
  return code;
}

}  // namespace
}  // namespace cltune::cli

int main(int argc, char** argv) {
  using namespace cltune;
  if (argc == 2 && std::string_view(argv[1]) == protocol::worker_argument) {
    prctl(PR_SET_NAME, "cltune-worker");
    serve();
  }
  try {
    return cli::dispatch(argc, argv);
  } catch (const Interrupted&) {
    return cli::interrupted;
  } catch (const cli::NoMatch& error) {
    return cli::fail(error, cli::no_winner);
  } catch (const InputError& error) {
    return cli::fail(error, cli::bad_input);
  } catch (const std::exception& error) {
    return cli::fail(error, cli::unavailable);
  }
}
