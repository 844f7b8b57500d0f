#pragma once

#include <set>
#include <string>
#include <string_view>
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

/// The word after a line's `#`, and what follows it. Both are empty if the line is no directive.
struct Directive {
  std::string_view name;
  std::string_view rest;
};

Directive directive_of(std::string_view line);

/// `source` with each line that ends in a backslash joined to the next.
std::string with_lines_spliced(std::string_view source);

/// `source` with comments turned into spaces, so that every position stays, and with `keeps_lines` every line.
std::string without_comments(std::string_view source, bool keeps_lines = true);

/// The identifiers, numbers, literals, operators and punctuation marks of C source, leaving out comments and #line
/// directives. An #include is one token, and a directive's end is the token "\n".
std::vector<std::string> tokens_of(std::string_view source);

/// A text that is the same for sources which differ only in comments, layout and #line directives.
std::string code_of(std::string_view source);

inline bool same_code(std::string_view a, std::string_view b) { return code_of(a) == code_of(b); }

/// A #define in flattened source.
struct MacroDefinition {
  std::string name;
  std::string place;         ///< "blur.cl:3".
  bool conditional = false;  ///< It is inside some #if.
  bool guarded = false;      ///< An enclosing #if tests the macro itself.
  bool standalone = false;   ///< An enclosing #if tests `kernel_tuner`, to let the kernel build without that tuner.
  std::string text;          ///< What follows the name.
};

std::vector<MacroDefinition> macro_definitions(std::string_view source);

/// The tokens that building and running only `kernels` can depend on: all but those in other OpenCL kernels' bodies.
/// Where macros hide a kernel's name or the end of a body, they are all of the source's tokens.
std::vector<std::string> tokens_for(std::string_view source, const std::set<std::string>& kernels);

/// The identifiers among tokens_of(source).
std::set<std::string> identifiers_of(std::string_view source);

/// Whether the source has the word `local` or `__local`, other than as the start of a name such as local_size. Some
/// drivers leave declared arrays out of what they report for a kernel.
bool mentions_local_memory(const std::string& source);

}  // namespace cltune
