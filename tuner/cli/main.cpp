#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "cli/arguments.hpp"
#include "cli/log.hpp"
#include "cli/ranks.hpp"
#include "cli/selection.hpp"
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

bool keep_waiting(const std::string& database, std::chrono::milliseconds waited) {
  static std::atomic<bool> said{false};
  if (waited >= std::chrono::seconds(2) && !said.exchange(true)) {
    log::warning(database + ": another process, perhaps a suspended run, has locked it; waiting for up to a minute");
  }
  // An ordinary wait must end well, so that an interrupted run still stores what it has.
  return !cancelled || waited < std::chrono::seconds(2);
}

constexpr const char* this_program = "/proc/self/exe";  // Still this one, even if its file is replaced meanwhile.

ExitCode dispatch(int argc, const char* const* argv) {
  const bool tunes = std::count(argv, argv + argc, std::string_view("run")) > 0;
  const std::optional<int> rank = tunes ? cluster::launched_rank() : std::nullopt;
  if (rank > 0) {
    catch_interruptions();
    return serve_as_rank(this_program);
  }
  // Before the arguments are read, so that the other ranks are closed whatever goes wrong.
  const auto job = rank ? std::make_unique<RankZero>() : nullptr;

  auto parsed = parse_arguments(argc, argv);
  if (const auto* code = std::get_if<ExitCode>(&parsed)) return *code;
  Arguments& arguments = std::get<Arguments>(parsed);
  log::configure(arguments.verbose, arguments.quiet);
  arguments.job = job.get();
  arguments.options.worker = this_program;
  arguments.options.on_note = log::note;
  arguments.options.on_warning = log::warning;
  arguments.options.cancel = &cancelled;
  catch_interruptions();
  db::watch_lock_waits(keep_waiting);
  const ExitCode code = arguments.command(arguments);
  if (std::fflush(stdout) != 0) throw InputError("cannot write the output: " + system_message());
  return cancelled ? interrupted : code;
}

ExitCode fail(const std::exception& error, ExitCode code) {
  log::error(error.what());
  return cancelled ? interrupted : code;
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
