#pragma once

#include <string>
#include <vector>

namespace cltune {

inline constexpr const char* system_vendors_folder = "/etc/OpenCL/vendors";
inline constexpr std::size_t max_registration_bytes = 4096;

/// The .icd files that a loader reads if it is given this folder or file.
std::vector<std::string> registration_files(const std::string& place);

/// Works round two faults of older Khronos ICD loaders, CUDA's among them, each of which hides drivers:
///
/// - They split OCL_ICD_FILENAMES in place, so a process that has used OpenCL hands only the first driver on to its
///   children. mpirun is one, through hwloc, and so is an application that tunes. The rest of the list is put back.
/// - They find nothing in an OCL_ICD_VENDORS folder unless its name ends with a slash.
///
/// In a Python installation, it also registers the drivers that pip installed for PyOpenCL.
/// Call it before any OpenCL call, and before starting threads.
void fix_loader_environment();

}  // namespace cltune
