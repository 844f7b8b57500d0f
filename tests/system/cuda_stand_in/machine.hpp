#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "cuda/driver.hpp"
#include "numbers.hpp"

/// A stand-in for NVIDIA's driver, so that the tests run CUDA kernels without a GPU. ptx_parser.cpp reads a module,
/// arithmetic.cpp and accesses.cpp turn each instruction into a closure, and interpreter.cpp calls the closures for one
/// thread at a time. This header has the state on which they work.
namespace stand_in {

/// CUDA's error codes. They are thrown inside the library, and returned at its surface.
enum class Error {
  none = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  invalid_ptx = 218,
  invalid_handle = 400,
  not_found = 500,
  illegal_address = 700,
  misaligned_address = 716,
  launch_failed = 719,
  not_supported = 801,
};

inline void require(bool condition, Error error = Error::invalid_value) {
  if (!condition) throw Error{error};
}

/// Memory as a kernel addresses it.
struct Region {
  Word start = 0;
  std::span<char> data;

  bool holds(Word address, Word bytes) const {
    return address - start < data.size() && bytes <= data.size() - (address - start);
  }
};

/// Where the state spaces other than the global and the constant one lie among the generic addresses.
inline constexpr Word shared_window = Word{0x21} << 40;
inline constexpr Word local_window = Word{0x22} << 40;
inline constexpr Word parameter_window = Word{0x23} << 40;

struct Image {
  cltune::cuda::ArrayDescription description;
  Type channel;
  std::vector<char> data;

  Word extent(int axis) const { return std::max<Word>(description.extents[axis], 1); }
  Word pixel_bytes() const { return channel.bytes() * description.channels; }
};

/// What the kernels of one launch can reach. Both functions throw Error::illegal_address if they find nothing.
struct Reach {
  std::function<Region(Word address)> region_at;
  std::function<std::pair<Image*, cltune::cuda::Sampling>(Word handle)> image_of;
  Region shared;
  Region parameters;
  std::array<Region, 4> recent{};  ///< The allocations that were found last.
  Word clock = 0;
};

inline constexpr unsigned warp_size = 32;

/// The first registers of every thread. Each of the first four names stands for three registers.
enum Special : unsigned { tid = 0, ntid = 3, ctaid = 6, nctaid = 9, laneid = 12, dynamic_bytes, clock, one, specials };

struct Thread {
  enum class State { running, at_warp_barrier, at_block_barrier, ended };

  Word& operator[](unsigned slot) { return registers[slot]; }

  std::vector<Word> registers;
  std::vector<char> local;
  Reach* reach = nullptr;
  std::span<Thread> warp;
  State state = State::running;
  Word next = 0;
  Word awaited_lanes = 0;
  Word offered = 0;    ///< What it brings to a shuffle or a vote.
  Word published = 0;  ///< What it offered when its warp last met. The other lanes read this.
};

using Action = std::function<void(Thread&)>;

struct Step {
  Action action;
  unsigned guard = one;
  bool is_negated = false;
};

struct Kernel {
  std::vector<Step> steps;
  std::vector<Word> registers;  ///< As a thread starts. Literals, addresses and labels are registers too.
  std::vector<std::pair<Word, Word>> parameters;  ///< The offset and the size of each.
  Word parameter_bytes = 0;
  Word shared_bytes = 0;
  Word local_bytes = 0;
  Word most_threads = 1024;
};

using Extents = std::array<Word, 3>;

/// Runs every block, and gives the number of instructions executed. Throws the Error of a thread that faults.
Word run(const Kernel& kernel, const Extents& blocks, const Extents& threads, Reach& reach);

}  // namespace stand_in
