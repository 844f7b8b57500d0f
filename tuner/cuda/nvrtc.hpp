#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// NVIDIA's compiler as a library, which is loaded on first use. It needs no device and no driver.
namespace cltune::cuda {

/// An installation of NVRTC.
struct Nvrtc {
  std::string library;
  int major = 0;
  int minor = 0;
  std::vector<std::string> header_folders;  ///< Those of the toolkit that came with it, if any did.
};

/// The first NVRTC that a driver of that major version can follow: $CLTUNE_NVRTC, else that of NVIDIA's Python packages
/// beside cltune's, of $CUDA_HOME, $CUDA_PATH or /usr/local/cuda, or of the system. The first answer stays. Throws
/// DeviceError, which says how to get one.
const Nvrtc& find_nvrtc(int driver_major);

struct Compiled {
  bool succeeded = false;
  std::string log;
  std::string image;  ///< Machine code, or PTX for a device that is newer than the compiler.
  std::string ptx;
  std::vector<std::string> lowered_names;  ///< For each of the expressions.
};

/// Compiles for a compute capability such as 90. `expressions` name kernels and variables in C++.
Compiled compile(const Nvrtc& nvrtc, std::uint64_t capability, const std::string& preamble, const std::string& source,
                 const std::string& options, const std::vector<std::string>& expressions);

/// Options as a command line has them, in the form that NVRTC takes: one word for each option and its value.
std::vector<std::string> nvrtc_options(const std::string& text);

}  // namespace cltune::cuda
