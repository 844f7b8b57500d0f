#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "core/job.hpp"
#include "space/scope.hpp"
#include "support/stop.hpp"

namespace cltune {

/// Runs a reference's command in the space's folder, with a .npy file for each buffer that it names, and calls `read`
/// with the path of the file that it wrote for the buffer `checked`. Throws InputError if it fails, writes nothing, or
/// takes longer than `limit`.
void run_reference_command(Scope scope, const CommandReference& command, const std::vector<BufferPlan>& buffers,
                           const JobData& data, std::size_t checked, std::chrono::duration<double> limit, Stop stop,
                           const std::function<void(const std::string&)>& read);

}  // namespace cltune
