#include "cuda/nvrtc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include <cltune/error.hpp>

#include "cuda/driver.hpp"
#include "cuda/standard_headers.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/installation.hpp"
#include "support/text.hpp"

namespace cltune::cuda {
namespace {

constexpr int oldest_nvrtc = 12;
constexpr int nvrtc_out_of_memory = 1;

template <class... Arguments>
int call_nvrtc(const std::string& library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library_function(library, name));
  if (function == nullptr) throw DeviceError(fmt::format("{} lacks {}, so it is not NVRTC 12 or later", library, name));
  return function(arguments...);
}

// Folders come before the loader's own search, which would give a process whatever version it has loaded already. An
// application and its tuning must agree on the compiler.
std::vector<std::string> places_of_nvrtc(int major) {
  std::vector<std::string> folders;
  for (const char* up : {"/..", "/../.."}) {  // From the Python package's module, and from its program.
    for (const std::string& package : {fmt::format("cu{}", major), std::string("cuda_nvrtc")})
      folders.push_back(fmt::format("{}{}/nvidia/{}/lib", folder_of(own_binary()), up, package));
  }
  for (const std::string& toolkit : cuda_toolkits())
    folders.insert(folders.end(), {toolkit + "/lib64", toolkit + "/lib"});
  const std::string name = fmt::format("libnvrtc.so.{}", major);
  std::vector<std::string> places;
  for (const std::string& folder : folders) {
    if (is_file(path_from(folder, name))) places.push_back(path_from(folder, name));
  }
  places.push_back(name);
  return places;
}

// The toolkit and conda have one folder of headers beside the libraries' folder. NVIDIA's Python packages for CUDA 12
// have one each, and Debian has /usr/include.
std::vector<std::string> headers_beside(const std::string& library) {
  const std::filesystem::path folder = std::filesystem::canonical(library).parent_path();
  std::vector<std::string> found;
  for (const char* relative : {"../include", "../include/cccl", "../../cuda_runtime/include", "../../cuda_cccl/include",
                               "../../cuda_nvcc/include", "../../include"}) {
    const std::filesystem::path headers = (folder / relative).lexically_normal();
    const auto holds = [&](const char* name) { return is_file(headers / name); };
    if (holds("cuda_fp16.h") || holds("cub/cub.cuh") || holds("crt/mma.h")) found.push_back(headers);
  }
  return found;
}

Nvrtc open_nvrtc(const std::string& place) {
  Nvrtc nvrtc{place};
  call_nvrtc(place, "nvrtcVersion", &nvrtc.major, &nvrtc.minor);
  const std::string file = binary_that_holds(library_function(place, "nvrtcVersion"));
  nvrtc.header_folders = headers_beside(file);
  // NVRTC asks the loader for this by its name alone, which finds it only if it is loaded or on the path.
  const std::string builtins =
      path_from(folder_of(file), fmt::format("libnvrtc-builtins.so.{}.{}", nvrtc.major, nvrtc.minor));
  if (is_file(builtins)) library_function(builtins, "");
  return nvrtc;
}

Nvrtc search_nvrtc(int driver_major) {
  std::string cause;
  std::vector<std::string> places;
  if (const auto chosen = environment("CLTUNE_NVRTC")) places = {*chosen};
  for (int major = driver_major; major >= oldest_nvrtc && !environment("CLTUNE_NVRTC"); --major)
    std::ranges::copy(places_of_nvrtc(major), std::back_inserter(places));
  for (const std::string& place : places) {
    try {
      return open_nvrtc(place);
    } catch (const DeviceError& error) {
      if (cause.empty()) cause = error.what();
    }
  }
  if (places.empty())
    throw DeviceError(
        fmt::format("NVIDIA's driver is for CUDA {}; install version {} or later", driver_major, oldest_driver));
  throw DeviceError(
      fmt::format("NVRTC, which compiles CUDA, cannot be loaded ({0}). Install the CUDA {1} toolkit, or beside "
                  "cltune's Python package "
                  "`pip install 'cuda-toolkit[nvrtc,cudart,cccl,nvcc]=={1}.*'`. CUDA_HOME names a toolkit, and "
                  "CLTUNE_NVRTC a libnvrtc.so",
                  cause, driver_major));
}

// The driver compiles PTX for any device that is newer than the PTX's own.
std::string architecture_option(const Nvrtc& nvrtc, std::uint64_t capability) {
  int count = 0;
  call_nvrtc(nvrtc.library, "nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(count);
  call_nvrtc(nvrtc.library, "nvrtcGetSupportedArchs", known.data());
  std::erase_if(known, [&](int one) { return std::cmp_greater(one, capability); });
  const std::uint64_t nearest = known.empty() ? capability : std::ranges::max(known);
  return fmt::format("-arch={}_{}", nearest == capability ? "sm" : "compute", nearest);
}

std::vector<std::string> all_options(const Nvrtc& nvrtc, std::uint64_t capability, const std::string& text) {
  std::vector<std::string> options = nvrtc_options(text);
  const auto has = [&](std::string_view short_name, std::string_view long_name) {
    return std::ranges::any_of(
        options, [&](const auto& one) { return one.starts_with(short_name) || one.starts_with(long_name); });
  };
  if (!has("-arch", "--gpu-architecture")) options.push_back(architecture_option(nvrtc, capability));
  if (!has("-default-device", "--device-as-default")) options.emplace_back("-default-device");
  // Its own cache starts the driver in every builder, and cltune has one already.
  if (std::pair(nvrtc.major, nvrtc.minor) >= std::pair(12, 9) && !has("-no-cache", "--no-cache"))
    options.emplace_back("--no-cache");
  for (const std::string& folder : nvrtc.header_folders) options.push_back("-I" + folder);
  return options;
}

// NVRTC reads a header of its own after the options, and a macro such as T or x would break that. So macros become the
// source's first lines, but for those that are meant for that header or would not end with their line.
std::string take_macros(std::vector<std::string>& options) {
  std::string lines;
  const auto undefines = [](const std::string& one) { return one.starts_with("-U") || one.starts_with("--undefine"); };
  if (std::ranges::any_of(options, undefines)) return lines;
  std::erase_if(options, [&](const std::string& option) {
    if (!option.starts_with("-D") || option.starts_with("-D_") || option.starts_with("-DNDEBUG") ||
        option.find_first_of("\\\r\n") != std::string::npos || option.find("/*") != std::string::npos)
      return false;
    const std::size_t equals = option.find('=');
    lines += fmt::format("#define {} {}\n", option.substr(2, equals - 2),
                         equals == std::string::npos ? "1" : option.substr(equals + 1));
    return true;
  });
  return lines;
}

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if ((c == '"' || c == '\'') && (quote == 0 || quote == c)) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && trim({&c, 1}).empty()) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

std::vector<std::string> nvrtc_options(const std::string& text) {
  std::vector<std::string> options;
  for (std::string& word : words_of(text)) {
    const bool is_value = !options.empty() && (!word.starts_with('-') || options.back() == "-Xptxas" ||
                                               options.back() == "--ptxas-options" || options.back() == "-Xcompiler");
    if (is_value) options.back() += (options.back().size() == 2 ? "" : "=") + word;
    if (!is_value) options.push_back(std::move(word));
  }
  // These are for nvcc's host compiler, or say what NVRTC always does.
  std::erase_if(options, [](const std::string& option) {
    return (option.starts_with("-O") && option.size() == 3) || option.starts_with("-Xcompiler") ||
           option.starts_with("--expt-") || option == "-g" || option.starts_with("-Wno-") || option == "-Wall" ||
           option.starts_with("-gencode") || option.starts_with("--generate-code") || option.ends_with("arch=native");
  });
  return options;
}

const Nvrtc& find_nvrtc(int driver_major) {
  static const Nvrtc found = search_nvrtc(driver_major);
  return found;
}

Compiled compile(const Nvrtc& nvrtc, std::uint64_t capability, const std::string& preamble, const std::string& source,
                 const std::string& options, const std::vector<std::string>& expressions) {
  const auto call = [&](const char* name, auto... arguments) { return call_nvrtc(nvrtc.library, name, arguments...); };
  const StandardHeaders& headers = standard_headers();
  std::vector<std::string> words = all_options(nvrtc, capability, options);
  const std::string text = preamble + take_macros(words) + "#line 1 \"kernel.cu\"\n" + source;
  void* program = nullptr;
  if (call("nvrtcCreateProgram", &program, text.c_str(), "kernel.cu", static_cast<int>(headers.names.size()),
           c_strings(headers.texts).data(), c_strings(headers.names).data()) != 0)
    throw std::bad_alloc();
  const std::shared_ptr<void> owner(program, [&](void* held) { call("nvrtcDestroyProgram", &held); });
  const auto product = [&](const std::string& name) {
    std::size_t size = 0;
    call((name + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call(name.c_str(), program, bytes.data());
    return bytes;
  };

  for (const std::string& expression : expressions) call("nvrtcAddNameExpression", program, expression.c_str());
  const int code = call("nvrtcCompileProgram", program, static_cast<int>(words.size()), c_strings(words).data());
  if (code == nvrtc_out_of_memory) throw std::bad_alloc();
  const std::string log = product("nvrtcGetProgramLog");
  Compiled compiled{code == 0, std::string(trim(std::string_view(log).substr(0, log.find('\0'))))};
  if (!compiled.succeeded) return compiled;
  compiled.image = product("nvrtcGetCUBIN");
  compiled.ptx = product("nvrtcGetPTX");
  if (compiled.image.empty()) compiled.image = compiled.ptx;
  for (const std::string& expression : expressions) {
    const char* lowered = "";
    call("nvrtcGetLoweredName", program, expression.c_str(), &lowered);
    compiled.lowered_names.emplace_back(lowered);
  }
  return compiled;
}

}  // namespace cltune::cuda
