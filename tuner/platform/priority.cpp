#include "platform/priority.hpp"

#include <sys/resource.h>

namespace cltune {

void lower_priority() {
  constexpr int steps = 7;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + steps);
}

}  // namespace cltune
