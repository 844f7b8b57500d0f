#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/launch_plan.hpp"

namespace cltune {

/// Tells, without a compiler, which build options make the same program of one source.
///
///   #if STAGE
///   local float tile[TILE];    // With -D STAGE=0, no value of TILE changes the program.
///   #endif
///
/// It resolves each #if that depends only on macros whose definitions it has seen, and then drops the macros that the
/// remaining lines cannot reach. What is left identifies the program. Nothing else is expanded, so that the compiler's
/// own macros, __LINE__ and templates need no rules of their own. Every doubt keeps more:
///
///  - Any name that neither the options nor the source have defined may be the compiler's. An #if that tests one stays
///    with all its branches, and what they define is unknown after them.
///  - A word in a string reaches a macro too, because of _Pragma. Where tokens are pasted, so does the start of a name.
///  - The compiler's own headers may read any macro that has a reserved name, or that the source never mentions.
///  - There is no answer at all where an #include remains, or for a directive or an option that is not understood.
class CompiledText {
 public:
  explicit CompiledText(const std::string& source);
  ~CompiledText();

  /// A digest that two sets of options share only if the compiler gets the same text and the same flags from both.
  /// Only digests from one object can be compared.
  std::optional<std::string> digest(const BuildOptions& options);

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;  ///< Null if the source is not understood.
};

}  // namespace cltune
