#pragma once

#include <optional>
#include <string>
#include <vector>

/// Where cltune's own files are.
namespace cltune {

/// $CLTUNE_WORKER, else the program that came with this library, else a name to look for on the PATH.
std::string cltune_program();

/// The file of a shared object that came with this program, such as "cltune_mpi.so".
std::optional<std::string> module_file(const std::string& name);

/// The database that is used if none is named. Nothing if the user has no home folder.
std::optional<std::string> database_in_data_folder();

/// The folder for program binaries, which is made if need be. Nothing if it cannot be written.
std::optional<std::string> writable_cache_folder();

/// The folders in which a CUDA toolkit may be, with the user's choices first.
std::vector<std::string> cuda_toolkits();

}  // namespace cltune
