#include "runners/mpi/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include <cltune/error.hpp>

#include "platform/host.hpp"
#include "platform/installation.hpp"

namespace cltune::mpi {
namespace {

constexpr const char* module_name = "cltune_mpi.so";

std::optional<int> number_in(const char* variable) {
  const auto text = environment(variable);
  return text ? std::optional(static_cast<int>(std::strtol(text->c_str(), nullptr, 10))) : std::nullopt;
}

// Unless told otherwise, mpirun ties a rank to one core or socket, where its builders and a CPU driver would crowd.
// A batch system's own limits still hold.
void undo_default_binding() {
  // Open MPI 4 shows a rank how it was bound. Open MPI 5 shows only what was asked for through the environment.
  constexpr std::array requests{"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
                                "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_orte_rankfile",
                                "OMPI_MCA_rmaps_base_mapping_policy", "PRTE_MCA_hwloc_default_binding_policy",
                                "PRTE_MCA_hwloc_default_cpu_list"};
  const bool may_be_bound = environment("OMPI_MCA_orte_bound_at_launch") || environment("PRTE_LAUNCHED");
  if (!may_be_bound ||
      std::any_of(requests.begin(), requests.end(), [](const char* name) { return environment(name).has_value(); }))
    return;
  use_all_cores();
}

void* module_function(const char* name) {
  if (const auto path = module_file(module_name)) {
    try {
      // Open MPI's own modules look for its symbols globally.
      return library_function(*path, name, /*global=*/true);
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("cannot load MPI: {}; build cltune with the MPI that starts it", error.what()));
    }
  }
  throw DeviceError(fmt::format(
      "this cltune was built without MPI ({} is missing). Install libopenmpi-dev, run CMake and build it again, or "
      "use --device all for the devices of one machine",
      module_name));
}

}  // namespace

std::optional<int> launched_rank() {
  if (environment("CLTUNE_MPI") == "0") return std::nullopt;
  // Open MPI; MPICH, Intel MPI and `srun --mpi=pmi2`; `srun --mpi=pmix`.
  constexpr std::array variables{std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
                                 std::pair("PMI_RANK", "PMI_SIZE"), std::pair("PMIX_RANK", "SLURM_STEP_NUM_TASKS")};
  for (const auto& [rank, size] : variables) {
    if (number_in(rank)) return number_in(size).value_or(1) > 1 ? number_in(rank) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::string> unconnected_tasks_warning() {
  const int tasks = number_in("SLURM_STEP_NUM_TASKS").value_or(1);
  if (tasks < 2 || launched_rank() || environment("CLTUNE_MPI") == "0") return std::nullopt;
  return fmt::format(
      "srun started {} tasks without MPI, so each one tunes by itself. To share one search, use "
      "`srun --mpi=pmix` or `srun --mpi=pmi2`; if separate runs are meant, set CLTUNE_MPI=0",
      tasks);
}

std::unique_ptr<Transport> join_job() {
  undo_default_binding();
  setenv("OMPI_MCA_mpi_warn_on_fork", "0", /*overwrite=*/0);  // Workers only fork to exec.
  const auto join = reinterpret_cast<Join>(module_function(join_symbol));
  if (join == nullptr) throw DeviceError(fmt::format("{} belongs to another release of cltune", module_name));
  std::unique_ptr<Transport> transport(join());
  if (!transport) throw DeviceError("this MPI library lacks MPI_THREAD_SERIALIZED, which cltune needs");
  if (transport->place().ranks == 1) {
    throw DeviceError("the launcher started several ranks, but MPI sees one; build cltune with the MPI that starts it");
  }
  return transport;
}

}  // namespace cltune::mpi
