#include "opencl/registered_drivers.hpp"

#include <fmt/core.h>

#include <filesystem>

#include <cltune/error.hpp>

#include "opencl/bindings.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/loader_environment.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

namespace fs = std::filesystem;

// Why a driver's library cannot be used, or "" if it works.
std::string fault_of(const std::string& library) {
  if (library.empty()) return "it names no library";
  void* (*find)(const char*) = nullptr;
  try {
    find = reinterpret_cast<decltype(find)>(library_function(library, "clGetExtensionFunctionAddress"));
  } catch (const DeviceError& error) {
    return error.what();
  }
  const auto list = find ? reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR")) : nullptr;
  if (list == nullptr) return library + " is not an OpenCL driver";
  cl_uint count = 0;
  const cl_int code = list(0, nullptr, &count);
  if (code == CL_SUCCESS && count > 0) return "";
  return fmt::format("{} offers no platform ({}); is its hardware present, and its kernel module loaded?", library,
                     error_name(code));
}

// The loader takes the file's bytes as they are, so a carriage return or a byte order mark spoils the name.
std::string fault_of_file(const std::string& path) {
  try {
    std::string library = read_bytes(path, max_registration_bytes);
    if (library.ends_with('\n')) library.pop_back();
    if (trim(normalise_text(library)) == library) return fault_of(library);
    return "the file must hold only the library's name: no spaces, blank lines, byte order mark or Windows line end";
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

std::vector<std::string> drivers_that_do_not_load() {
  std::vector<std::string> problems;
  const auto note = [&](const std::string& source, const std::string& fault) {
    if (!fault.empty()) problems.push_back(fmt::format("the driver in {} cannot be used: {}", source, fault));
  };
  const std::string place = environment("OCL_ICD_VENDORS").value_or(system_vendors_folder);
  if (fs::path(place).filename().string().find(".so") != std::string::npos) {
    note("OCL_ICD_VENDORS", fault_of(place));
  } else {
    for (const auto& file : registration_files(place)) note(file, fault_of_file(file));
  }
  for (const auto& library : split(environment("OCL_ICD_FILENAMES").value_or(""), ':')) {
    if (!library.empty()) note("OCL_ICD_FILENAMES", fault_of(library));
  }
  return problems;
}

}  // namespace cltune
