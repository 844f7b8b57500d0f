#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/device_info.hpp"

/// What a source's tokens show without a compiler. A macro or an #if can hide any of it.
namespace cltune {

using Tokens = std::vector<std::string>;

/// A function's definition.
struct FunctionText {
  std::string name;
  bool is_kernel = false;
  Tokens head;  ///< All that stands before its body.
  std::vector<Tokens> parameters;
  Tokens body;
  std::vector<Tokens> template_parameters;
};

struct Outline {
  std::vector<FunctionText> functions;
  std::multimap<std::string, Tokens> macros;  ///< All that follows the name in each #define.
  Tokens code;                                ///< Every token outside the directives.

  /// The first function of that name, or null.
  const FunctionText* function(const std::string& name) const;
};

Outline outline_of(const std::string& source, Language language = Language::opencl);

/// False if the kernel is defined twice, or has a directive among its arguments, as where an #if chooses them.
bool has_one_signature(const std::string& source, const std::string& kernel);

/// The name that one of a function's parameters declares.
std::string declared_name(const Tokens& parameter);

/// The names that any `template <...>` of a CUDA source declares, and that no #if treats as a macro.
std::set<std::string> template_parameters(const std::string& source);

/// `source` without comments, and with each line that ends in a backslash joined to the next.
std::vector<std::string> logical_lines(const std::string& source);

/// The tokens of a kernel, and of every function and macro that it can reach. If a macro hides the kernel, all tokens.
Tokens reachable_from(const Outline& outline, const std::string& kernel);

/// Whether a kernel names a variable that lives as long as its program, and that is not constant.
bool uses_lasting_variable(const Outline& outline, const std::string& kernel);

/// False only if every use of the pointer `name`, in the function and in any macro, plainly reads.
bool may_write(const Outline& outline, const FunctionText& function, const std::string& name);

/// False only if every use of the pointer or image `name`, in the function and in any macro, plainly overwrites.
bool may_read(const Outline& outline, const FunctionText& function, const std::string& name);

/// The tokens inside the bracket that opens at `open`.
std::span<const std::string> inside(std::span<const std::string> tokens, std::size_t open);

/// The pieces between the `separator`s that are not inside brackets.
std::vector<Tokens> split_at(std::span<const std::string> tokens, std::string_view separator);

/// The function whose arguments directly enclose token `at`, or "" if there is none in that statement.
std::string enclosing_call(std::span<const std::string> tokens, std::size_t at);

/// Whether `word` is among the tokens, with or without two underscores before it, as in `global` and `__global`.
bool has_word(std::span<const std::string> tokens, std::string_view word);

}  // namespace cltune
