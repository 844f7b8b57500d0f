// The driver's functions for modules and launches.

#include <cstdio>
#include <cstring>

#include "state.hpp"

namespace stand_in {
namespace {

using cltune::cuda::FunctionAttribute;

constexpr Word ns_per_launch = 1000;  // Each instruction takes one more.

Module parsed(Driver& d, std::string_view text) {
  require(text.find(".version") != std::string::npos && !text.starts_with("\177ELF"), Error::invalid_image);
  try {
    return parse_ptx(text, [&](Word bytes) { return d.allocate(bytes, false); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "the stand-in for CUDA cannot load this PTX: %s\n", error.what());
    throw Error{Error::invalid_ptx};
  }
}

Reach reach_of(Driver& d, Context& context, Word shared_bytes, std::span<char> parameters) {
  return {[&](Word address) {
            const auto* found = d.allocation_at(address);
            require(found != nullptr && (found->context == &context || found->value.is_on_host),
                    Error::illegal_address);
            return found->value.region;
          },
          [&](Word handle) {
            require(d.image_objects.entries.contains(handle), Error::illegal_address);
            const auto& [image, sampling] = d.image_objects.at(handle).value;
            require(d.images.entries.contains(image), Error::illegal_address);
            return std::pair(&d.images.at(image).value, sampling);
          },
          {shared_window, std::span(context.shared).first(shared_bytes)},
          {parameter_window, parameters}};
}

}  // namespace

extern "C" {

int cuModuleLoadData(Word* handle, const char* text) {
  return call([&](Driver& d) {
    Context& context = Driver::current();
    Module module = parsed(d, text);
    LoadedModule loaded{{}, std::move(module.variables)};
    for (const auto& [name, kernel] : module.kernels)
      require(kernel.shared_bytes <= default_shared_bytes, Error::invalid_ptx);
    for (auto& [name, kernel] : module.kernels) {
      const Word left = default_shared_bytes - kernel.shared_bytes;
      loaded.functions[name] = d.add(d.functions, context, {std::move(kernel), left});
    }
    *handle = d.add(d.modules, context, std::move(loaded));
  });
}

int cuModuleUnload(Word handle) {
  return call([&](Driver& d) {
    Driver::current();
    const LoadedModule& module = d.modules.at(handle).value;
    for (const auto& [name, function] : module.functions) d.functions.entries.erase(function);
    for (const auto& [name, region] : module.variables) d.free(region.start);
    d.modules.entries.erase(handle);
  });
}

int cuModuleGetFunction(Word* function, Word module, const char* name) {
  return call([&](Driver& d) {
    Driver::current();
    const auto& functions = d.modules.at(module).value.functions;
    require(functions.contains(name), Error::not_found);
    *function = functions.at(name);
  });
}

int cuModuleGetGlobal_v2(Word* address, Word* bytes, Word module, const char* name) {
  return call([&](Driver& d) {
    Driver::current();
    const auto& variables = d.modules.at(module).value.variables;
    require(variables.contains(name), Error::not_found);
    if (address != nullptr) *address = variables.at(name).start;
    if (bytes != nullptr) *bytes = variables.at(name).data.size();
  });
}

int cuFuncGetAttribute(int* value, FunctionAttribute attribute, Word handle) {
  return call([&](Driver& d) {
    const auto& [context, function] = d.functions.at(handle);
    healthy(context);
    switch (attribute) {
      case FunctionAttribute::threads_per_block: *value = static_cast<int>(function.kernel.most_threads); break;
      case FunctionAttribute::shared_bytes: *value = static_cast<int>(function.kernel.shared_bytes); break;
      case FunctionAttribute::private_bytes: *value = static_cast<int>(function.kernel.local_bytes); break;
      case FunctionAttribute::registers: *value = 32; break;
      case FunctionAttribute::most_dynamic_bytes: *value = static_cast<int>(function.most_dynamic_bytes); break;
      default: throw Error{Error::invalid_value};
    }
  });
}

int cuFuncSetAttribute(Word handle, FunctionAttribute attribute, int value) {
  return call([&](Driver& d) {
    auto& [context, function] = d.functions.at(handle);
    healthy(context);
    require(attribute == FunctionAttribute::most_dynamic_bytes && value >= 0 &&
            function.kernel.shared_bytes + value <= most_shared_bytes);
    function.most_dynamic_bytes = value;
  });
}

// As on a GPU, the launch of a kernel that faults succeeds, and the calls after it fail.
int cuLaunchKernel(Word handle, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, Word stream, void** arguments,
                   void** extra) {
  return call([&](Driver& d) {
    Context& context = d.context_of(stream);
    const auto& [owner, function] = d.functions.at(handle);
    const Kernel& kernel = function.kernel;
    const Extents blocks{blocks_x, blocks_y, blocks_z}, threads{threads_x, threads_y, threads_z};
    require(owner == &context, Error::invalid_handle);
    require(std::ranges::min(blocks) > 0 && blocks_x < 1U << 31 && std::max(blocks_y, blocks_z) < 1 << 16);
    require(std::ranges::min(threads) > 0 && std::ranges::max(threads) <= 1024 && threads_z <= 64);
    require(threads[0] * threads[1] * threads[2] <= kernel.most_threads && shared_bytes <= function.most_dynamic_bytes);
    require(extra == nullptr && (arguments != nullptr || kernel.parameters.empty()));
    std::vector<char> parameters(kernel.parameter_bytes);
    for (const auto& [offset, bytes] : kernel.parameters) std::memcpy(&parameters[offset], *arguments++, bytes);
    Reach reach = reach_of(d, context, kernel.shared_bytes + shared_bytes, parameters);
    try {
      d.now_ns += ns_per_launch + run(kernel, blocks, threads, reach);
    } catch (const Error& error) {
      context.fault = error;
    }
  });
}

}  // extern "C"

}  // namespace stand_in
