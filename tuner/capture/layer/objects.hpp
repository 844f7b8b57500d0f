#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "capture/layer/dispatch.hpp"
#include "capture/records.hpp"

/// What the layer knows of the program's kernels. An entry stays until a new object gets the same handle.
namespace cltune::capture::layer {

struct ProgramState {
  ProgramRecord record;
  std::string refusal;  ///< Why there is no source, or empty.
  std::uint64_t key = 0;
};

struct ArgumentState {
  enum class Kind { unset, set, shared_memory };

  Kind kind = Kind::unset;
  ArgumentRecord record;
  cl_mem memory = nullptr;
  std::uint64_t shape = 0;  ///< What it adds to a launch's shape: a size, or a number's magnitude.
};

struct KernelState {
  std::string name;
  std::shared_ptr<const ProgramState> program;
  std::vector<ArgumentState> arguments;
  bool has_indirect_pointers = false;

  cl_device_id device = nullptr;  ///< Of its latest launch, and
  KernelTally* tally = nullptr;   ///< its tally for that device.
  bool is_wanted = false;
};

bool is_live_memory(cl_mem memory);

/// Needs lock_state().
struct Kernels : std::unordered_map<cl_kernel, KernelState> {};

}  // namespace cltune::capture::layer
