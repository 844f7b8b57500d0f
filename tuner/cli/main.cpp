#include <atomic>
#include <string_view>

#include "cli/arguments.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "platform/process.hpp"
#include "runners/local_devices.hpp"
#include "runners/mpi/launch.hpp"
#include "runners/mpi/rank_coordinator.hpp"
#include "runners/workers/protocol.hpp"
#include "support/stop.hpp"
#include "worker/serve.hpp"

namespace cltune::cli {
namespace {

std::atomic<bool> cancelled{false};

bool keep_waiting(const std::string& database, std::chrono::milliseconds waited) {
  static std::atomic<bool> said{false};
  if (waited >= std::chrono::seconds(2) && !said.exchange(true)) {
    log::warning(database + ": another process, perhaps a suspended run, has locked it; waiting for up to a minute");
  }
  // After Ctrl-C, still wait briefly for the lock, so that the interrupted run can store its results.
  return !cancelled || waited < std::chrono::seconds(2);
}

constexpr const char* this_program = "/proc/self/exe";  // Valid even if the program's file is replaced meanwhile.

// Every rank but 0 takes its options from rank 0, prints nothing, and leaves the job's exit code to rank 0.
ExitCode serve_as_rank() {
  std::unique_ptr<mpi::Transport> transport;
  try {
    transport = mpi::join_job();
  } catch (const DeviceError&) {
    return done;  // Rank 0 meets the same error and reports it, or else the launcher notices the gap.
  }
  RunOptions options;  // Rank 0 decides when to stop, so `cancel` stays null.
  std::optional<LocalDevices> devices;
  mpi::serve_rank(*transport, [&](const mpi::Setup& setup) {
    options = {{.device = setup.device,
                .timeout = setup.limits.launch,
                .cache = setup.cache,
                .guard_bytes = setup.guard_bytes,
                .builders = setup.builders,
                .worker = this_program,
                .build_timeout = setup.limits.chosen_build},
               {FrontEnd::command}};
    return devices.emplace(options, setup.language)
        .start_rank_runner(transport->place().local_rank, transport->place().local_ranks);
  });
  return done;
}

ExitCode dispatch(int argc, const char* const* argv) {
  take_over_signals(cancelled);
  const std::optional<int> rank = command_word(argc, argv) == "run" ? mpi::launched_rank() : std::nullopt;
  if (rank > 0) return serve_as_rank();
  // Join the job before parsing the arguments, so that the other ranks are shut down even after a usage error.
  const auto transport = rank ? mpi::join_job() : nullptr;
  const auto ranks = rank ? std::make_unique<mpi::RankCoordinator>(*transport) : nullptr;

  auto parsed = parse_arguments(argc, argv);
  if (const auto* code = std::get_if<ExitCode>(&parsed)) return *code;
  Arguments& arguments = std::get<Arguments>(parsed);
  log::configure(arguments.verbose, arguments.quiet, arguments.for_python ? FrontEnd::python : FrontEnd::command);
  arguments.ranks = ranks.get();
  arguments.options.worker = this_program;
  arguments.options.audience = {log::front_end(), log::note, log::warning};
  arguments.options.cancel = &cancelled;
  db::watch_lock_waits(keep_waiting);
  const ExitCode code = arguments.command(arguments);
  flush_output();
  return cancelled ? interrupted : code;
}

ExitCode fail(const Diagnostic& message, ExitCode code) {
  log::error(message);
  return cancelled ? interrupted : code;
}

}  // namespace
}  // namespace cltune::cli

int main(int argc, char** argv) {
  using namespace cltune;
  if (argc == 2 && std::string_view(argv[1]) == protocol::worker_argument) serve();
  try {
    return cli::dispatch(argc, argv);
  } catch (const Interrupted&) {
    return cli::interrupted;
  } catch (const cli::NoMatch& error) {
    return cli::fail(diagnostic_of(error), cli::no_winner);
  } catch (const InputError& error) {
    return cli::fail(diagnostic_of(error), cli::bad_input);
  } catch (const std::bad_alloc&) {
    return cli::fail("the host ran out of memory; results stored so far are safe", cli::unavailable);
  } catch (const std::exception& error) {
    if (is_expected(error)) return cli::fail(diagnostic_of(error), cli::unavailable);
    return cli::fail(
        std::string("internal error: ") + error.what() + "\nThis is a bug in cltune. Results stored so far are safe.",
        cli::internal_error);
  }
}
