#include <algorithm>
#include <cerrno>
#include <system_error>

#include "device/driver_words.hpp"
#include "opencl/opencl_device.hpp"
#include "platform/files.hpp"

namespace cltune {
namespace {

// Only a program built from source is promised to describe its arguments, and only when asked to.
constexpr const char* describing_option = " -cl-kernel-arg-info";
constexpr std::string_view verbose_option = "-cl-nv-verbose";
constexpr cl_program_build_info bytes_of_variables = 0x1185;  // CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE

AddressSpace address_space(cl_kernel_arg_address_qualifier qualifier) {
  switch (qualifier) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return AddressSpace::global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return AddressSpace::constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return AddressSpace::local;
    default: return AddressSpace::value;
  }
}

Declaration read_declaration(cl_kernel kernel, cl_uint index) {
  Declaration declared{argument_name_in_source(ask_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME)),
                       ask_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
                       address_space(ask<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER))};
  const auto qualifiers = ask<cl_bitfield>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  const auto access = ask<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  declared.is_read_only = declared.space == AddressSpace::constant || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
                          access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  return declared;
}

Signature read_signature(Device& device, DeviceProgram* program, const std::string& name) {
  Signature signature{name};
  try {
    KernelFacts facts;
    const Owned<DeviceKernel> kernel = device.make_kernel(program, name, {}, facts);
    signature.count = facts.argument_count;
    signature.required_local = facts.required_local;
    for (cl_uint k = 0; k < signature.count; ++k)
      signature.arguments.push_back(read_declaration(native(kernel.get()), k));
  } catch (const DriverError& error) {
    // Intel's GPU driver refuses to create a kernel that needs too much local memory. Only a plan that launches that
    // kernel is unfit, and it meets the same refusal then.
    if (error.code != CL_OUT_OF_RESOURCES && error.code != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
    signature.arguments.clear();
  }
  return signature;
}

// Empty for a program in a context of several devices.
std::string binary_of(cl_program program) {
  const auto sizes = ask_list<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::string binary(sizes.size() == 1 ? sizes.front() : 0, '\0');
  char* start = binary.data();
  if (!binary.empty())
    succeed(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr), "clGetProgramInfo");
  return binary;
}

}  // namespace

std::string OpenclDevice::with_own_options(const std::string& options) const {
  const bool asks_for_reports = takes_nvidias_options_ && options.find(verbose_option) == std::string::npos;
  return options + describing_option + (asks_for_reports ? " " + std::string(verbose_option) : "");
}

Owned<DeviceProgram> OpenclDevice::build(const std::string& source, const BuildOptions& options, bool with_binary,
                                         BuildProducts& products) {
  const char* text = source.c_str();
  const std::size_t length = source.size();
  cl_program handle = create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1U, &text, &length);
  auto program = own<DeviceProgram, clReleaseProgram>(handle);
  const std::string all_options = with_own_options(options.text);
  errno = 0;
  const cl_int code = clBuildProgram(handle, 1, &id_, all_options.c_str(), nullptr, nullptr);
  // A compiler that cannot write its files reports an ordinary failure.
  if (code != CL_SUCCESS && is_resource_error(errno))
    throw std::system_error(errno, std::generic_category(), "clBuildProgram");
  // NVIDIA reports a kernel that its assembler refuses, for using too much local memory say, as an invalid binary.
  const bool refused =
      code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_BINARY;
  if (!refused) succeed(code, "clBuildProgram");
  std::string& log = products.log = ask_text(clGetProgramBuildInfo, handle, id_, CL_PROGRAM_BUILD_LOG);
  products.reports = assembler_reports(log, /*removes_them=*/options.text.find(verbose_option) == std::string::npos);
  log.resize(std::min(log.size(), max_log_bytes));
  if (refused)
    throw Rejected{{Status::build_failed, Phase::build, log.empty() ? error_name(code) : first_error(log), code, log}};

  for (const auto& name : split(ask_text(clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES), ';')) {
    if (!name.empty()) products.signatures.push_back(read_signature(*this, program.get(), name));
  }
  // Drivers before OpenCL 2.0 have neither such variables nor this query.
  std::size_t bytes = 0;
  products.may_keep_state =
      clGetProgramBuildInfo(handle, id_, bytes_of_variables, sizeof bytes, &bytes, nullptr) == CL_SUCCESS && bytes > 0;
  if (with_binary) products.binary = binary_of(handle);
  return program;
}

Owned<DeviceProgram> OpenclDevice::load(const std::string& binary, const std::string& options) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  auto program = own<DeviceProgram, clReleaseProgram>(
      create("clCreateProgramWithBinary", clCreateProgramWithBinary, context_, 1U, &id_, &size, &bytes, nullptr));
  succeed(clBuildProgram(native(program.get()), 1, &id_, with_own_options(options).c_str(), nullptr, nullptr),
          "clBuildProgram");
  return program;
}

Owned<DeviceKernel> OpenclDevice::make_kernel(DeviceProgram* program, const std::string& name,
                                              std::span<const Argument> arguments, KernelFacts& facts) {
  cl_kernel handle = create("clCreateKernel", clCreateKernel, native(program), name.c_str());
  auto kernel = own<DeviceKernel, clReleaseKernel>(handle);
  for (cl_uint k = 0; k < arguments.size(); ++k) {
    if (std::holds_alternative<SamplerArgument>(arguments[k]) && !has_images())
      throw Rejected{{Status::unfit, Phase::setup, "the device has no images, and so no samplers"}};
    // If the kernel takes something else here, the caller finds that out from the signature.
    if (const auto* local = std::get_if<LocalArgument>(&arguments[k]))
      set_argument(handle, k, {BoundArgument::Kind::local, nullptr, local->bytes});
  }
  const auto required =
      ask<std::array<std::size_t, 3>>(clGetKernelWorkGroupInfo, handle, id_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  facts = {ask<cl_uint>(clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS),
           ask<cl_ulong>(clGetKernelWorkGroupInfo, handle, id_, CL_KERNEL_LOCAL_MEM_SIZE),
           ask<std::size_t>(clGetKernelWorkGroupInfo, handle, id_, CL_KERNEL_WORK_GROUP_SIZE),
           {required.begin(), required[0] != 0 ? required.end() : required.begin()}};
  // PoCL gives every kernel the same number here.
  if (info().type == DeviceType::gpu)
    facts.private_bytes = ask<cl_ulong>(clGetKernelWorkGroupInfo, handle, id_, CL_KERNEL_PRIVATE_MEM_SIZE);
  return kernel;
}

}  // namespace cltune
