#pragma once

#include <map>
#include <string>
#include <vector>

#include "space/program.hpp"
#include "space/source/macro_expansion.hpp"
#include "support/diagnostic.hpp"

namespace cltune {

/// Kernel source as one text that builds with no file at hand.
struct FlatSource {
  std::string text;    ///< #line directives keep the compiler's messages pointing at the real files.
  std::string digest;  ///< A hash of the files' contents, whatever their paths and line ends.
  std::vector<Diagnostic> warnings;
  std::vector<std::string> paths;  ///< Of the files that it was read from.
};

/// Joins `files` and inlines their includes, which are looked for beside the including file, then in
/// `include_folders`, and then in the working folder. An include that is not found is left to the compiler. Entries of
/// `in_memory` replace the files of the same names. Throws InputError.
///
/// An include that a macro names is expanded over the source's own #defines and those in `passed`. If that gives one
/// name, the file is inlined. Otherwise only the compiler can choose, so the directive stays, and all the files stand
/// before it inside `#if 0`. An edit to any of them then changes the text, and with it the program and its builds.
FlatSource flatten_source(const std::vector<DataFile>& files, const std::vector<std::string>& include_folders,
                          const std::map<std::string, std::string>& in_memory = {},
                          const PossibleDefinitions& passed = {});

/// Whether a folder holds the CUDA toolkit's headers. Those are far too many to inline, and the compiler has its own.
bool is_toolkit_folder(const std::string& folder);

/// Whether it holds another copy of CUB, which is too large as well. The compiler is given that folder,
/// and only its other headers are inlined.
bool is_library_folder(const std::string& folder);

/// A hash of all the files of that copy. Throws InputError.
std::string library_digest(const std::string& folder);

}  // namespace cltune
