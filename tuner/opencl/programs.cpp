#include "opencl/programs.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "platform/files.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"

namespace cltune {

namespace {

constexpr std::size_t programs_kept = 64;
constexpr std::size_t max_log_bytes = 1 << 16;

struct CacheEntry {
  std::string binary;
  std::vector<Signature> signatures;
  std::string log;
};
CLTUNE_WIRE_FIELDS(CacheEntry, binary, signatures, log)

std::string clean(const std::string& text) { return std::string(trim(text.substr(0, text.find('\0')))); }

AddressSpace address_space(cl_kernel_arg_address_qualifier qualifier) {
  switch (qualifier) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return AddressSpace::global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return AddressSpace::constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return AddressSpace::local;
    default: return AddressSpace::value;
  }
}

Declaration read_declaration(const cl::Kernel& kernel, cl_uint index) {
  Declaration declared{clean(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index)),
                       clean(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index)),
                       address_space(kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index))};
  // PoCL puts _cl_ before a name that a built-in function has too, such as `length`.
  if (declared.name.starts_with("_cl_")) declared.name.erase(0, 4);
  declared.is_read_only = declared.space == AddressSpace::constant ||
                          (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
                          kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  return declared;
}

Signature read_signature(const cl::Kernel& kernel, const cl::Device& device) {
  Signature signature{clean(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()), kernel.getInfo<CL_KERNEL_NUM_ARGS>(), {}};
  const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (required[0] != 0) signature.required_local.assign(required.begin(), required.end());
  try {
    for (cl_uint k = 0; k < signature.count; ++k) signature.arguments.push_back(read_declaration(kernel, k));
  } catch (const cl::Error& error) {
    if (error.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
    signature.arguments.clear();
  }
  return signature;
}

// Whether the source has the word `local` or `__local`, other than as the start of a name such as local_size.
bool mentions_local_memory(const std::string& source) {
  for (std::size_t at = 0; (at = source.find("local", at)) != std::string::npos; ++at) {
    if (!is_identifier(source.substr(at, 6))) return true;
  }
  return false;
}

std::string first_error(const std::string& log, cl_int code) {
  for (const auto& line : split(log, '\n')) {
    if (lower_case(line).find("error") != std::string::npos) return line.substr(0, 300);
  }
  return log.empty() ? error_name(code) : log.substr(0, std::min<std::size_t>(log.find('\n'), 300));
}

}  // namespace

const Signature& find_signature(const BuiltProgram& program, const std::string& kernel) {
  std::vector<std::string> names;
  for (const auto& signature : program.signatures) {
    if (signature.kernel == kernel) return signature;
    names.push_back(signature.kernel);
  }
  throw Rejected{{Status::launch_failed, Phase::setup, unknown_word("kernel", kernel, names)}};
}

std::string run_probe(const OpenDevice& device, const BuiltProgram& program, std::size_t bytes) {
  std::string probed(bytes, '\0');
  const cl::Buffer answer(device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, probed.data());
  cl::Kernel kernel(program.handle, probe_kernel);
  kernel.setArg(0, answer);
  device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
  device.queue.enqueueReadBuffer(answer, CL_TRUE, 0, bytes, probed.data());
  return probed;
}

std::shared_ptr<const BuiltProgram> ProgramCache::get(const std::string& source, const std::string& options,
                                                      bool for_others) {
  const std::string key = program_key(device_.info, source, options);
  const auto known = std::find_if(recent_.begin(), recent_.end(), [&](const auto& entry) { return entry->key == key; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  for (const auto& [failed_key, failure] : failed_) {
    if (failed_key == key) throw Rejected{failure};
  }

  // Only a program built from source is promised to describe its arguments, and only when asked to.
  const std::string all_options = options + " -cl-kernel-arg-info";
  BuiltProgram program{
      .key = key, .mentions_local_memory = mentions_local_memory(source), .source = source, .options = options};
  if (!load(program, all_options)) {
    try {
      compile(program, source, all_options);
    } catch (const Rejected& rejected) {
      failed_.emplace_front(key, rejected.failure);
      failed_.resize(std::min(failed_.size(), programs_kept));
      throw;
    }
    // To give a binary, a CPU driver generates code a second time, which is slower than relying on the driver's own
    // cache.
    if (for_others || device_.info.type == DeviceType::gpu) store(program);
  }
  recent_.push_front(std::make_shared<const BuiltProgram>(std::move(program)));
  recent_.resize(std::min(recent_.size(), programs_kept));
  return recent_.front();
}

bool ProgramCache::load(BuiltProgram& program, const std::string& options) const {
  const auto bytes = cache_.load(program.key);
  auto entry = bytes ? wire::decode<CacheEntry>(*bytes) : std::nullopt;
  if (!entry) return false;
  try {
    const cl::Program::Binaries binaries{{entry->binary.begin(), entry->binary.end()}};
    program.handle = cl::Program(device_.context, {device_.device}, binaries);
    program.handle.build({device_.device}, options.c_str());
    program.signatures = std::move(entry->signatures);
    program.log = std::move(entry->log);
    return true;
  } catch (const cl::Error&) {
    return false;
  }
}

void ProgramCache::compile(BuiltProgram& program, const std::string& source, const std::string& options) const {
  program.handle = cl::Program(device_.context, source);
  cl_device_id device = device_.device();
  errno = 0;
  const cl_int code = clBuildProgram(program.handle(), 1, &device, options.c_str(), nullptr, nullptr);
  // A compiler that cannot write its files reports an ordinary failure.
  if (code != CL_SUCCESS && is_resource_error(errno))
    throw std::system_error(errno, std::generic_category(), "clBuildProgram");
  // NVIDIA reports a kernel that its assembler refuses, for using too much local memory say, as an invalid binary.
  const bool refused =
      code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_BINARY;
  if (code != CL_SUCCESS && !refused) throw cl::Error(code, "clBuildProgram");
  program.log = clean(program.handle.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_.device)).substr(0, max_log_bytes);
  if (refused) throw Rejected{{Status::build_failed, Phase::build, first_error(program.log, code), code, program.log}};

  for (const auto& name : split(clean(program.handle.getInfo<CL_PROGRAM_KERNEL_NAMES>()), ';')) {
    if (name.empty()) continue;
    try {
      program.signatures.push_back(read_signature(cl::Kernel(program.handle, name.c_str()), device_.device));
    } catch (const cl::Error& error) {
      // Intel's GPU driver refuses to create a kernel that needs too much local memory. Only a plan that launches that
      // kernel is unfit, and it meets the same refusal then.
      if (error.err() != CL_OUT_OF_RESOURCES) throw;
      program.signatures.push_back({name});
    }
  }
}

void ProgramCache::store(const BuiltProgram& program) {
  const auto binaries = program.handle.getInfo<CL_PROGRAM_BINARIES>();
  if (binaries.size() != 1 || binaries.front().empty()) return;
  const CacheEntry entry{{binaries.front().begin(), binaries.front().end()}, program.signatures, program.log};
  cache_.store(program.key, wire::encode(entry));
}

}  // namespace cltune
