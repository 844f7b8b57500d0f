#pragma once

#include <map>
#include <string>

#include "device/device.hpp"
#include "support/wire.hpp"

/// Builds a program, and has the compiler describe its kernels and symbols on the way.
///
/// No call of CUDA gives an argument's type. But NVRTC gives the linker's name of any template's instance, and that
/// spells the template's arguments out. So a few templates turn each of a kernel's types into a number, and the name
/// of an instance carries those numbers out. This also works for a kernel that is `extern "C"`, and needs no device.
namespace cltune::cuda {

/// What the binary cache keeps of a program.
struct Binary {
  struct Kernel {
    std::string lowered_name;
    std::uint32_t argument_count = 0;
  };

  std::string image;
  std::map<std::string, Kernel> kernels;
  std::map<std::string, std::string> symbols;  ///< Their lowered names.
};
CLTUNE_WIRE_FIELDS(Binary::Kernel, lowered_name, argument_count)
CLTUNE_WIRE_FIELDS(Binary, image, kernels, symbols)

/// Sets the signatures, the symbols and the log among `products`. A kernel's arguments get no names. Throws Rejected
/// if the source does not build.
Binary described_build(const DeviceInfo& device, const std::string& source, const BuildOptions& options,
                       BuildProducts& products);

}  // namespace cltune::cuda
