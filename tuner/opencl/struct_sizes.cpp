#include "opencl/struct_sizes.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {

// Returns nothing if the type's name is not one that the source can spell, as for a struct without a tag.
std::optional<std::uint64_t> StructSizes::size_in_source(const BuiltProgram& program, const std::string& type) {
  const std::string probe =
      fmt::format("\nkernel void cltune_size_of(global ulong* cltune_size) {{ *cltune_size = sizeof({}); }}\n", type);
  try {
    cl::Kernel kernel(programs_.get(program.source + probe, program.options)->handle, "cltune_size_of");
    cl_ulong size = 0;
    const cl::Buffer result(device_.context, CL_MEM_READ_WRITE, sizeof size);
    kernel.setArg(0, result);
    device_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
    device_.queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof size, &size);
    return size;
  } catch (const Rejected&) {
    return std::nullopt;
  }
}

void StructSizes::check(const BuiltProgram& program, const Signature& signature, const StepPlan& step,
                        const std::vector<BufferPlan>& buffers) {
  for (std::size_t k = 0; k < signature.arguments.size(); ++k) {
    const Declaration& declaration = signature.arguments[k];
    const auto* value = std::get_if<StructArgument>(&step.arguments[k]);
    const auto* named = std::get_if<BufferArgument>(&step.arguments[k]);
    std::uint64_t bytes = value != nullptr ? value->bytes.size() : 0;
    if (named != nullptr) bytes = buffers[named->buffer].structs.value_or(StructLayout()).bytes;
    const std::string type(trim(declaration.type.substr(0, declaration.type.find('*'))));
    if (bytes == 0 || type == "void" || parse_element_type(type) || agreed_.contains({type, bytes})) continue;
    const std::uint64_t declared = size_in_source(program, type).value_or(bytes);
    if (declared != bytes) {
      throw Rejected{
          {Status::launch_failed, Phase::setup,
           fmt::format("{}: the argument '{}' has the type {} of {}, but the struct of args[{}] has {}; list the same "
                       "fields in the same order",
                       step.kernel, declaration.name, type, count_of(declared, "byte"), k, count_of(bytes, "byte"))}};
    }
    agreed_.emplace(type, bytes);
  }
}

}  // namespace cltune
