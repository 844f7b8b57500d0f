#pragma once

#include <cstdint>
#include <optional>

namespace cltune {

/// What the workgroups on one of NVIDIA's multiprocessors share.
struct Multiprocessor {
  std::uint64_t warps = 0;
  std::uint64_t groups = 0;
  std::uint64_t local_bytes = 0;
  std::uint64_t reserved_local_bytes = 0;  ///< The driver takes these for each group.
  std::uint64_t registers = 1 << 16;
};

/// For OpenCL, which has no query for these. Nothing for a compute capability that is not known here.
std::optional<Multiprocessor> multiprocessor_of(std::uint64_t compute_capability);

/// How many workgroups of one kernel fit a multiprocessor together.
struct Residence {
  std::uint64_t groups = 0;
  double occupancy = 0;
  const char* limit = nullptr;             ///< Null if the occupancy is 1.
  std::uint64_t registers_of_a_group = 0;  ///< As the hardware hands them out.
};

Residence residence_on(const Multiprocessor& unit, std::uint64_t group_size, std::uint64_t registers,
                       std::uint64_t local_bytes);

}  // namespace cltune
