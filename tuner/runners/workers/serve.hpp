#pragma once

namespace cltune {

/// A worker's whole life: answers the coordinator that started this process until it hangs up.
[[noreturn]] void serve();

}  // namespace cltune
