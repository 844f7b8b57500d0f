#include "cli/commands.hpp"

namespace cltune::cli {

ExitCode report_command(const Arguments& /*arguments*/) { throw InputError("report: not available yet"); }

}  // namespace cltune::cli
