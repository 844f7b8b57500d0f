#pragma once

#include <map>
#include <string>

#include "capture/records.hpp"

namespace cltune::capture::layer {

/// A source as the compiler is about to see it, with copies of the files that it includes, which may not last.
/// `headers` are those given to clCompileProgram.
ProgramRecord record_source(const std::string& source, const std::string& options,
                            const std::map<std::string, std::string>& headers = {});

/// Adds the words of compiler options to `words`. Quotes hold a word together, and a backslash escapes a quote.
void add_words(const std::string& options, std::vector<std::string>& words);

}  // namespace cltune::capture::layer
