#pragma once

#include <string>

#include "starter/draft.hpp"
#include "starter/guessed_arguments.hpp"

/// What only a draft of a CUDA kernel needs.
namespace cltune {

/// The source with CUDA's words for threads and shared memory as OpenCL C's, which the guesses about a launch look for.
std::string in_opencl_words(std::string source);

/// The kernel's name as a build takes it. A template gets a guess for each argument that has no default.
std::string guessed_instance(const FunctionText& kernel);

/// The instance as a draft names it. Each guessed number becomes a parameter.
std::string add_template_parameters(const FunctionText& kernel, Draft& draft, std::vector<std::string>& advice);

/// Names the kernel's arguments, and gives those that are texture or surface objects the types of images.
void describe_from_the_text(KnownKernel& kernel);

/// Adds the dynamic shared memory and the constant arrays that the kernel uses.
void add_shared_and_constant_memory(const KnownKernel& kernel, const MacroValues& macros, Draft& draft,
                                    std::vector<std::string>& advice);

}  // namespace cltune
