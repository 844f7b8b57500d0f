#pragma once

namespace cltune {

/// Works round two faults of older Khronos ICD loaders, CUDA's among them, each of which hides drivers:
///
/// - They split OCL_ICD_FILENAMES in place, so a process that has used OpenCL hands only the first driver on to its
///   children. mpirun is one, through hwloc, and so is an application that tunes. The rest of the list is put back.
/// - They find nothing in an OCL_ICD_VENDORS folder unless its name ends with a slash.
///
/// Call it before any OpenCL call, and before starting threads.
void fix_loader_environment();

}  // namespace cltune
