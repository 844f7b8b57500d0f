#include "opencl/struct_sizes.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {

// Returns nothing if the type's name is not one that the source can spell, as for a struct without a tag.
std::optional<std::uint64_t> StructSizes::size_in_source(const BuiltProgram& program, const std::string& type) {
  const std::string probe =
      fmt::format("\nkernel void {}(global uchar* cltune_out) {{ *(global ulong*)cltune_out = sizeof({}); }}\n",
                  probe_kernel, type);
  try {
    std::uint64_t size = 0;
    run_probe(device_, *programs_.get(program.source + probe, program.options), sizeof size)
        .copy(reinterpret_cast<char*>(&size), sizeof size);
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
    const std::string type = base_type(declaration);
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
