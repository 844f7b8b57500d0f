#pragma once

#include <string>

namespace cltune::harness {

/// A test's kernel (.cl) or space (.json) as CUDA, so that it is written once for both languages. Any other file, and
/// one that is translated already, stays as it is.
std::string in_cuda(const std::string& name, const std::string& text);

}  // namespace cltune::harness
