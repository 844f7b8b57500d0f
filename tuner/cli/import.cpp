#include "cli/commands.hpp"

namespace cltune::cli {

ExitCode import_command(const Arguments& /*arguments*/) { throw InputError("import: not available yet"); }

}  // namespace cltune::cli
