#pragma once

#include <string>
#include <vector>

#include "db/importing.hpp"

namespace cltune::formats {

/// What a file of another tuner's results holds.
struct ResultFile {
  db::Import import;  ///< Its space's name, its device's name and its problem are empty where the file lacks them.
  std::vector<std::string> warnings;
};

/// Reads a Kernel Tuner cache, T4 results or a CLBlast tuner file, gzipped or not, and tells them apart by their
/// contents. Throws InputError, naming the place, for any other file and for one with a bad row or no results.
ResultFile read_result_file(const std::string& path);

}  // namespace cltune::formats
