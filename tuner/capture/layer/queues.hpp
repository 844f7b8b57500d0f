#pragma once

#include <functional>

#include "capture/layer/dispatch.hpp"

namespace cltune::capture::layer {

/// Calls `action` once the event has ended, from a later call of the program, and then releases the event. The action
/// learns whether the command succeeded. The layer has no thread, since its work must be done before the program exits.
void when_ended(cl_event event, std::function<void(bool succeeded)> action, bool may_wait = false);

/// Runs the actions that are due. Unless a user event could block it, it waits for the events given with `may_wait`.
void run_due_actions(bool only_oldest);

/// Whether so many actions are waiting that no optional one should be added.
bool has_backlog();

}  // namespace cltune::capture::layer
