#include "api/runtime/call_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "api/runtime/buffer_contract.hpp"
#include "cuda/handles.hpp"
#include "opencl/handles.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using ArgumentKind = KernelArgument::Kind;

// The bytes of a number as a scalar of the type that the space gives it.
std::uint64_t converted(const KernelArgument& given, ElementType type) {
  const double real = given.kind == ArgumentKind::real ? given.real : static_cast<double>(given.integer);
  return visit_type(type.scalar, [&]<class T>(T scalar) {
    bool fits = type.width == 1;
    if constexpr (std::is_class_v<T>) {
      scalar = narrowed<T>(real);
    } else if constexpr (std::is_floating_point_v<T>) {
      fits &= !std::isfinite(real) || std::abs(real) <= std::numeric_limits<T>::max();
      scalar = fits ? static_cast<T>(real) : 0;
    } else {
      // A ulong above 2^63 arrives as a negative number.
      fits &= given.kind == ArgumentKind::integer && (sizeof(T) == 8 || std::in_range<T>(given.integer));
      scalar = static_cast<T>(given.integer);
    }
    if (!fits)
      throw InputError(fmt::format("'{}' has the type {}, which cannot hold {}", given.name, name_of(type), real));
    std::uint64_t bits = 0;
    std::memcpy(&bits, &scalar, sizeof scalar);
    return bits;
  });
}

// Two kernels may take one number in different types.
bool same_value(const ValueArgument& a, ElementType type, const std::string& bytes) {
  if (a.type == type || a.type.width > 1 || type.width > 1) return a.type == type && a.bytes == bytes;
  return format_scalar({a.type.scalar, a.bytes.data(), 1}, 0) == format_scalar({type.scalar, bytes.data(), 1}, 0);
}

// "a buffer", or "an image of 32 x 8 normalized uchar4".
std::string kind_of_memory(const std::optional<ImagePlan>& image, std::optional<ElementType> pixel) {
  if (!image) return "a buffer";
  if (image->extents.empty()) return "an image array or an image buffer";
  return fmt::format("an image of {} {}{}", format_sizes(image->extents), image->normalized ? "normalized " : "",
                     pixel ? name_of(*pixel) : "in another format than CL_R, CL_RG or CL_RGBA");
}

// Like a buffer, an image may be larger than the launch needs.
bool is_of_planned_kind(const MemoryFacts& facts, const BufferPlan& plan) {
  if (!facts.image || !plan.image) return !facts.image && !plan.image;
  const std::vector<std::uint64_t>& extents = facts.image->extents;
  return facts.pixel == plan.type && facts.image->normalized == plan.image->normalized &&
         std::equal(extents.begin(), extents.end(), plan.image->extents.begin(), plan.image->extents.end(),
                    std::greater_equal<>());
}

// The memory that an argument gives, if it is meant as a buffer. CUDA's driver interface has addresses as integers.
std::optional<DeviceMemory*> memory_in(const KernelArgument& given, const std::vector<BufferPlan>& buffers,
                                       Language language) {
  const bool is_cuda = language == Language::cuda;
  if (given.kind == (is_cuda ? ArgumentKind::buffer : ArgumentKind::device_memory) &&
      (given.buffer != nullptr || given.bytes != nullptr)) {
    throw InputError(fmt::format("'{}' {}", given.name,
                                 is_cuda ? "is a cl_mem, but CUDA takes a pointer to the device's memory"
                                         : "is a pointer; give a cl_mem, or a value's address and its size"));
  }
  if (given.kind == ArgumentKind::buffer) return from_application(given.buffer);
  if (given.kind == ArgumentKind::device_memory) return static_cast<DeviceMemory*>(const_cast<void*>(given.bytes));
  if (!is_cuda || given.kind != ArgumentKind::integer ||
      std::ranges::count(buffers, given.name, &BufferPlan::name) == 0)
    return std::nullopt;
  return reinterpret_cast<DeviceMemory*>(given.integer);  // NOLINT(performance-no-int-to-ptr)
}

void check_given_memory(const std::optional<MemoryFacts>& facts, const BufferPlan& plan, Language language) {
  const auto wrong = [&](const std::string& cause) { return InputError(fmt::format("'{}' {}", plan.name, cause)); };
  if (!facts)
    throw wrong(language == Language::cuda ? "is null, or is not memory of this CUDA device"
                                           : "is null, or is not a memory object");
  if (!is_of_planned_kind(*facts, plan)) {
    throw wrong(fmt::format("is {}, but this launch needs {}", kind_of_memory(facts->image, facts->pixel),
                            kind_of_memory(plan.image, plan.type)));
  }
  if (facts->bytes < plan.bytes()) {
    throw wrong(
        fmt::format("has {}, but this launch needs {}", count_of(facts->bytes, "byte"), with_commas(plan.bytes())));
  }
  if (plan.access != Access::in && !facts->kernels_may_write)
    throw wrong(fmt::format("was made {}, but the launch writes it",
                            language == Language::cuda ? "without cudaArraySurfaceLoadStore" : "CL_MEM_READ_ONLY"));
  if (plan.access != Access::out && !facts->kernels_may_read)
    throw wrong("was made CL_MEM_WRITE_ONLY, but the launch reads it");
}

// Kernels never see a streamed buffer itself, so its flags do not matter.
CopyEnd find_home(Device& device, const BufferPlan& plan, std::span<const KernelArgument> arguments) {
  const auto is_it = [&](const KernelArgument& one) { return one.name == plan.name; };
  const auto given = std::find_if(arguments.begin(), arguments.end(), is_it);
  if (given == arguments.end())
    throw InputError(fmt::format("the buffer '{}' is missing from the arguments", plan.name));
  if (std::any_of(given + 1, arguments.end(), is_it)) throw InputError(fmt::format("'{}' is given twice", plan.name));
  const Language language = device.info().language();
  DeviceMemory* memory = memory_in(*given, {}, language).value_or(nullptr);
  if (given->bytes == nullptr && memory == nullptr)
    throw InputError(fmt::format("'{}' is streamed, so give the address and the size of the host's memory", plan.name));
  auto facts = memory != nullptr ? device.describe(memory, plan) : MemoryFacts{given->size};
  if (facts) facts->kernels_may_read = facts->kernels_may_write = true;
  check_given_memory(facts, plan, language);
  return memory != nullptr ? CopyEnd{memory} : on_host(given->bytes);
}

bool is_an_argument(const CheckedPlan& plan, std::size_t buffer) {
  const auto names_it = [&](const Argument& one) {
    return std::holds_alternative<BufferArgument>(one) && std::get<BufferArgument>(one).buffer == buffer;
  };
  return !plan.lists_all_steps() || std::ranges::any_of(plan.steps(), [&](const auto& step) {
    return std::ranges::any_of(step.arguments, names_it);
  });
}

}  // namespace

void CallArguments::take(Device& device, const CheckedPlan& plan, std::span<const KernelArgument> given) {
  const std::vector<BufferPlan>& buffers = plan.buffers();
  memory_.assign(buffers.size(), nullptr);
  if (plan.has_symbols()) stated_bytes_.assign(buffers.size(), 0);
  values_.clear();
  homes_.clear();
  for (std::size_t k = 0; plan.is_streamed() && k < buffers.size(); ++k)
    homes_.push_back(buffers[k].streamed ? find_home(device, buffers[k], given) : CopyEnd());
  for (const KernelArgument& one : given) {
    const auto is_home = [&](const BufferPlan& buffer) { return buffer.streamed && buffer.name == one.name; };
    if (plan.is_streamed() && std::any_of(buffers.begin(), buffers.end(), is_home)) continue;
    const std::optional<DeviceMemory*> memory = memory_in(one, buffers, program_.language);
    if (!memory) {
      take_value(plan, one);
      continue;
    }
    const std::size_t k = position_of_buffer(buffers, one.name);
    auto facts = device.describe(*memory, buffers[k]);
    if (facts && one.size != 0) facts->bytes = std::min<std::uint64_t>(facts->bytes, one.size);  // A view of its start.
    const auto fits = [&] { return is_of_planned_kind(*facts, buffers[k]) && facts->bytes >= buffers[k].bytes(); };
    if (replaces_scratch_ && is_own_scratch(program_.buffers[k]) && facts && !fits()) continue;
    check_given_memory(facts, buffers[k], program_.language);
    if (const ProgramVariable* variable = plan.symbol(k)) {
      if (const auto cause = why_too_large(buffers[k].name, one.size, *variable)) throw InputError(*cause);
      stated_bytes_[k] = one.size;
    }
    if (program_.language == Language::cuda && !buffers[k].image &&
        (plan.symbol(k) == nullptr || is_an_argument(plan, k)) &&
        reinterpret_cast<std::uintptr_t>(*memory) % cuda::buffer_alignment != 0) {
      throw InputError(fmt::format(
          "'{}' is not aligned to {} bytes, as the buffers of its tuning were; pass the whole buffer and an offset",
          one.name, cuda::buffer_alignment));
    }
    if (std::exchange(memory_[k], *memory) != nullptr) throw InputError(fmt::format("'{}' is given twice", one.name));
  }
}

// A value is also accepted for a kernel that this configuration does not launch.
void CallArguments::take_value(const CheckedPlan& plan, const KernelArgument& given) {
  for (const GivenValue& earlier : values_) {
    if (earlier.given->name == given.name) throw InputError(fmt::format("'{}' is given twice", given.name));
  }
  values_.push_back({&given});
  for (const auto& signature : plan.program().products.signatures) {
    for (const auto& declared : signature.arguments) {
      if (declared.space == AddressSpace::value && declared.name == given.name) return;
    }
  }
  for (const auto& buffer : plan.buffers()) {
    if (buffer.name == given.name)
      throw InputError(fmt::format("'{}' is a buffer, so give its {} itself", given.name,
                                   program_.language == Language::cuda ? "pointer" : "cl_mem"));
  }
  throw InputError(fmt::format("no kernel in the source takes a value named '{}'", given.name));
}

const void* CallArguments::value(const CheckedStep& step, std::size_t index, const std::string& planned) {
  const std::vector<Declaration>& declared = step.signature->arguments;
  const auto found = std::find_if(values_.begin(), values_.end(), [&](const GivenValue& one) {
    return index < declared.size() && declared[index].name == one.given->name;
  });
  if (found == values_.end()) return planned.data();
  const KernelArgument& given = *found->given;
  const auto* number = std::get_if<ValueArgument>(&step.arguments[index]);
  if (number != nullptr && !number->is_constant) {
    throw InputError(
        fmt::format("the space works '{}' out from the sizes or the parameters, so leave it out of the arguments; if "
                    "it is a size, give it with the sizes",
                    given.name));
  }
  const ElementType type = number != nullptr ? number->type : ElementType{ScalarType::u8};
  if (!found->replaced) {
    found->replaced = {type, planned};
  } else if (!same_value(*found->replaced, type, planned)) {
    throw InputError(
        fmt::format("'{}' is ambiguous, since the steps pass different values for arguments of that name; leave it "
                    "out, or give the kernels' arguments different names",
                    given.name));
  }
  if (given.kind != ArgumentKind::bytes && number != nullptr) return &(found->converted = converted(given, type));
  if (given.size != planned.size() || given.bytes == nullptr) {
    throw InputError(
        fmt::format("'{}' takes {}, but was given {}", given.name, count_of(planned.size(), "byte"), given.size));
  }
  return given.bytes;
}

}  // namespace cltune
