#include "cuda/cuda_device.hpp"
#include "cuda/described_build.hpp"

namespace cltune::cuda {
namespace {

// What a DeviceProgram points to.
struct LoadedProgram {
  CUctx_st* context = nullptr;
  CUmod_st* module = nullptr;
  Binary binary;  // Without its image.
  bool is_in_a_graph = false;
};

LoadedProgram& loaded(DeviceProgram* program) { return *reinterpret_cast<LoadedProgram*>(program); }

void unload(DeviceProgram* program) {
  const std::unique_ptr<LoadedProgram> owned(&loaded(program));
  if (owned->is_in_a_graph) return;
  const InContext current(owned->context);
  driver().finish_context.unchecked();
  driver().unload_module.unchecked(owned->module);
}

Owned<DeviceProgram> load_into(CUctx_st* context, Binary binary) {
  if (context == nullptr) return nullptr;
  const InContext current(context);
  CUmod_st* module = nullptr;
  driver().load_module(&module, std::exchange(binary.image, {}).c_str());
  return {reinterpret_cast<DeviceProgram*>(new LoadedProgram{context, module, std::move(binary)}), {unload}};
}

}  // namespace

Owned<DeviceProgram> CudaDevice::build(const std::string& source, const BuildOptions& options, bool with_binary,
                                       BuildProducts& products) {
  Binary binary = described_build(info(), source, options, products);
  if (with_binary) products.binary = wire::encode(binary);
  return load_into(context_, std::move(binary));
}

Owned<DeviceProgram> CudaDevice::load(const std::string& binary, const std::string& /*options*/) {
  return load_into(context_, wire::decode<Binary>(binary).value());
}

Owned<DeviceKernel> CudaDevice::make_kernel(DeviceProgram* program, const std::string& name,
                                            std::span<const Argument> arguments, KernelFacts& facts) {
  const InContext current(context_);
  const Binary::Kernel& built = loaded(program).binary.kernels.at(name);
  CUfunc_st* function = nullptr;
  driver().find_function(&function, loaded(program).module, built.lowered_name.c_str());
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    driver().function_attribute(&value, which, function);
    return static_cast<std::uint64_t>(value);
  };
  facts = {built.argument_count, attribute(FunctionAttribute::shared_bytes),
           attribute(FunctionAttribute::threads_per_block)};
  facts.refuses_larger_groups = true;
  facts.registers = attribute(FunctionAttribute::registers);
  facts.private_bytes = attribute(FunctionAttribute::private_bytes);
  for (const Argument& argument : arguments) {
    if (const auto* local = std::get_if<LocalArgument>(&argument)) facts.local_bytes += local->bytes;
  }
  return {reinterpret_cast<DeviceKernel*>(new LoadedKernel{function, attribute(FunctionAttribute::most_dynamic_bytes),
                                                           &loaded(program).is_in_a_graph}),
          {[](DeviceKernel* kernel) { delete reinterpret_cast<LoadedKernel*>(kernel); }}};
}

std::pair<DeviceMemory*, std::uint64_t> CudaDevice::symbol(DeviceProgram* program, const std::string& name) {
  const InContext current(context_);
  void* address = nullptr;
  std::size_t bytes = 0;
  driver().find_variable(&address, &bytes, loaded(program).module, loaded(program).binary.symbols.at(name).c_str());
  return {static_cast<DeviceMemory*>(address), bytes};
}

}  // namespace cltune::cuda
