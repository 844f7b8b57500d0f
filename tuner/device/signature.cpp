#include "device/signature.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {
namespace {

std::string spell(const Declaration& declaration) {
  constexpr std::array prefixes{"", "global ", "constant ", "local "};
  // Only CUDA's compiler gives sizes, and that language has no address spaces.
  if (declaration.type.starts_with("image") || declaration.bytes > 0) return declaration.type + " " + declaration.name;
  return fmt::format("{}{} {}", prefixes[static_cast<std::size_t>(declaration.space)], declaration.type,
                     declaration.name);
}

bool same_but_for_sign(ScalarType a, ScalarType b) {
  return !is_floating(a) && !is_floating(b) && size_of(a) == size_of(b);
}

// A pointer may see a buffer at another vector width, as bytes, or with the other sign, and halves as 16-bit integers.
bool pointer_fits(ScalarType pointer, ScalarType buffer) {
  return pointer == buffer || same_but_for_sign(pointer, buffer) || size_of(pointer) == 1 ||
         (size_of(buffer) == 2 && size_of(pointer) == 2 && !is_floating(pointer));
}

bool value_fits(ElementType declared, const ValueArgument& value) {
  if (declared == value.type) return true;
  const bool same_number = value.type.width == 1 && (value.bytes.back() & 0x80) == 0;
  return declared.width == 1 && same_number && same_but_for_sign(declared.scalar, value.type.scalar);
}

std::string describe(const Argument& argument, const std::vector<BufferPlan>& buffers) {
  if (const auto* named = std::get_if<BufferArgument>(&argument)) {
    const BufferPlan& buffer = buffers[named->buffer];
    const std::string kind = buffer.image ? fmt::format("{}D image", buffer.image->extents.size()) : "buffer";
    return fmt::format("the {} {} '{}'", buffer.type_name(), kind, buffer.name);
  }
  if (const auto* value = std::get_if<ValueArgument>(&argument)) return "a value of type " + name_of(value->type);
  if (std::holds_alternative<SamplerArgument>(argument)) return "a sampler";
  return std::holds_alternative<StructArgument>(argument) ? "a struct" : "local memory";
}

// What to write instead, if the argument does not fit.
std::optional<std::string> remedy(const Declaration& declaration, const Argument& argument,
                                  const std::vector<BufferPlan>& buffers) {
  const auto type = parse_element_type(base_type(declaration));
  const auto* value = std::get_if<ValueArgument>(&argument);
  const auto* named = std::get_if<BufferArgument>(&argument);
  const BufferPlan* buffer = named != nullptr ? &buffers[named->buffer] : nullptr;
  for (const std::size_t dimensions : {1, 2, 3}) {
    if (!declaration.type.starts_with("image") || declaration.type != fmt::format("image{}d_t", dimensions)) continue;
    if (buffer != nullptr && buffer->image && buffer->image->extents.size() == dimensions) return std::nullopt;
    return fmt::format("give a buffer whose 'image' has {}", count_of(dimensions, "extent"));
  }
  if (declaration.type.starts_with("image") && declaration.type.ends_with("_t"))
    return "image arrays, depth images and image buffers are not supported";
  if (declaration.type == "sampler_t") {
    if (std::holds_alternative<SamplerArgument>(argument)) return std::nullopt;
    return R"(write {"sampler": {"address": "clamp_to_edge", "filter": "nearest"}})";
  }
  if (declaration.space == AddressSpace::local) {
    if (std::holds_alternative<LocalArgument>(argument)) return std::nullopt;
    return R"(write {"local": bytes})";
  }
  if (declaration.space == AddressSpace::value) {
    const std::string* bytes = value_bytes(argument);
    if (!type && value != nullptr && declaration.bytes > 0 && declaration.bytes != bytes->size())
      return fmt::format("give a value or a struct of {}", count_of(declaration.bytes, "byte"));
    if (!type &&
        (std::holds_alternative<StructArgument>(argument) || std::holds_alternative<SamplerArgument>(argument)))
      return std::nullopt;
    if (value != nullptr && (!type || value_fits(*type, *value))) return std::nullopt;
    return fmt::format(R"(write {{"{}": ...}})", type ? name_of(*type) : "TYPE");
  }
  if (value != nullptr && value->is_constant && value->bytes == std::string(sizeof(void*), '\0')) return std::nullopt;
  if (buffer == nullptr) return "give a buffer's name";
  // A typedef may stand for an image.
  if (buffer->image && declaration.type.ends_with('*')) return "give a buffer that has a 'size'";
  if (!type || buffer->structs || pointer_fits(type->scalar, buffer->type.scalar)) return std::nullopt;
  return fmt::format("give a buffer of type {}", name_of(*type));
}

}  // namespace

std::string base_type(const Declaration& declaration) {
  const std::string name(trim(declaration.type.substr(0, declaration.type.find('*'))));
  return name.starts_with("unsigned ") ? "u" + name.substr(9) : name;
}

std::string probe_heading(Language language) {
  return language == Language::cuda ? fmt::format("__global__ void {}(unsigned char* cltune_out)", probe_kernel)
                                    : fmt::format("__kernel void {}(__global uchar* cltune_out)", probe_kernel);
}

Signature as_launched(Signature signature, const StepPlan& step, const std::vector<BufferPlan>& buffers) {
  std::vector<Declaration>& declared = signature.arguments;
  for (std::size_t k = 0; k < step.arguments.size() && k <= declared.size(); ++k) {
    const auto at = declared.begin() + static_cast<std::ptrdiff_t>(k);
    const auto* named = std::get_if<BufferArgument>(&step.arguments[k]);
    if (std::holds_alternative<LocalArgument>(step.arguments[k])) {
      declared.insert(at, {"", "[dynamic shared memory]", AddressSpace::local, false, 1});
    } else if (std::holds_alternative<SamplerArgument>(step.arguments[k])) {
      declared.insert(at, {"", "sampler_t"});
    } else if (named != nullptr && buffers[named->buffer].image && k < declared.size() && at->type == "ulong") {
      *at = {at->name, fmt::format("image{}d_t", buffers[named->buffer].image->extents.size()), AddressSpace::global};
    }
  }
  signature.count = static_cast<std::uint32_t>(declared.size());
  return signature;
}

std::optional<std::string> explain_mismatch(const Declaration& symbol, const BufferPlan& buffer) {
  const auto type = parse_element_type(base_type(symbol));
  const bool fits = buffer.structs ? type || symbol.bytes == buffer.structs->bytes
                                   : !type || pointer_fits(type->scalar, buffer.type.scalar);
  if (fits) return std::nullopt;
  return fmt::format("the source's '{}' has elements of type {} ({}), but the buffer's are {} ({})", symbol.name,
                     base_type(symbol), count_of(symbol.bytes, "byte"), buffer.type_name(),
                     count_of(buffer.element_layout().bytes, "byte"));
}

std::optional<std::string> explain_mismatch(const Signature& signature, const StepPlan& step,
                                            const std::vector<BufferPlan>& buffers) {
  if (signature.count != step.arguments.size()) {
    std::vector<std::string> declarations;
    for (const auto& declaration : signature.arguments) declarations.emplace_back(trim(spell(declaration)));
    return fmt::format("{}({}) takes {}, but 'args' lists {}", step.kernel, join(declarations, ", "),
                       count_of(signature.count, "argument"), step.arguments.size());
  }
  for (std::size_t k = 0; k < signature.arguments.size(); ++k) {
    if (const auto advice = remedy(signature.arguments[k], step.arguments[k], buffers)) {
      return fmt::format("{} declares '{}', but args[{}] is {}; {}", step.kernel, spell(signature.arguments[k]), k,
                         describe(step.arguments[k], buffers), *advice);
    }
  }
  return std::nullopt;
}

}  // namespace cltune
