#include "cuda/described_build.hpp"

#include <fmt/core.h>

#include "cuda/nvrtc.hpp"
#include "cuda/standard_headers.hpp"
#include "device/driver_words.hpp"
#include "support/text.hpp"

namespace cltune::cuda {
namespace {

// Each type that a space can name, as CUDA spells it and as a space does. Its number is its position.
std::vector<std::pair<std::string, std::string>> make_known_types() {
  std::vector<std::pair<std::string, std::string>> types{{"cltune_other", "struct"},
                                                         {"void", "void"},
                                                         {"bool", "uchar"},
                                                         {"char", "char"},
                                                         {"signed char", "char"},
                                                         {"unsigned char", "uchar"},
                                                         {"short", "short"},
                                                         {"unsigned short", "ushort"},
                                                         {"int", "int"},
                                                         {"unsigned", "uint"},
                                                         {"long", "long"},
                                                         {"unsigned long", "ulong"},
                                                         {"long long", "long"},
                                                         {"unsigned long long", "ulong"},
                                                         {"float", "float"},
                                                         {"double", "double"},
                                                         {"struct __half", "half"},
                                                         {"struct __half2", "half2"},
                                                         {"struct __nv_bfloat16", "bfloat16"},
                                                         {"struct __nv_bfloat162", "bfloat162"}};
  for (const char* scalar : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}) {
    for (const char* width : {"2", "4"})
      types.emplace_back(fmt::format("struct {}{}", scalar, width), std::string(scalar) + width);
  }
  return types;
}

const auto& known_types() {
  static const auto types = make_known_types();
  return types;
}

// A type's number has its position in 8 bits, then a bit each for a pointer and for constant data, and then its size.
// Every name starts with cltune_, since a parameter's macro may have any other.
constexpr const char* describing_templates = R"(
template <class cltune_T, class = void> struct cltune_size { static const unsigned long long cltune_v = 1; };
template <class cltune_T> struct cltune_size<cltune_T, decltype(void(sizeof(cltune_T)))> {
  static const unsigned long long cltune_v = sizeof(cltune_T) << 10;
};
template <class cltune_T> struct cltune_number {
  static const unsigned long long cltune_v = cltune_position<cltune_T>::cltune_v | cltune_size<cltune_T>::cltune_v;
};
template <class cltune_T> struct cltune_element : cltune_number<cltune_T> {};
template <class cltune_T> struct cltune_element<const cltune_T> { static const unsigned long long cltune_v = cltune_element<cltune_T>::cltune_v | 512; };
template <class cltune_T> struct cltune_element<volatile cltune_T> : cltune_element<cltune_T> {};
template <class cltune_T> struct cltune_element<const volatile cltune_T> : cltune_element<const cltune_T> {};
template <class cltune_T> struct cltune_argument : cltune_number<cltune_T> {};
template <class cltune_T> struct cltune_argument<cltune_T*> { static const unsigned long long cltune_v = cltune_element<cltune_T>::cltune_v | 256; };
template <class cltune_T> struct cltune_variable : cltune_argument<cltune_T*> {};
template <class cltune_T, size_t cltune_N> struct cltune_variable<cltune_T[cltune_N]> : cltune_variable<cltune_T> {};
template <unsigned long long...> struct cltune_list {};
template <class... cltune_T> __device__ cltune_list<cltune_argument<cltune_T>::cltune_v...> cltune_arguments(void (*)(cltune_T...));
template <class> __global__ void cltune_describe() {}
)";

const std::string& preamble() {
  static const std::string text = [] {
    std::string all =
        "#line 1 \"cltune\"\ntemplate <class> struct cltune_position { static const int cltune_v = 0; };\n";
    for (std::size_t k = 1; k < known_types().size(); ++k)
      all += fmt::format("template <> struct cltune_position<{}> {{ static const int cltune_v = {}; }};\n",
                         known_types()[k].first, k);
    return all + describing_templates;
  }();
  return text;
}

// A name with `::` before it finds one of these only if the source has no variable of that name.
std::string fallbacks_for(const std::vector<std::string>& symbols) {
  std::string text = "\n\nnamespace cltune_absent {}\nusing namespace cltune_absent;\n";
  for (const std::string& symbol : symbols)
    text += fmt::format("#ifndef {0}\nnamespace cltune_absent {{ __device__ char {0}; }}\n#endif\n", symbol);
  return text;
}

// Whether the code has a variable of that name inside one of the source's namespaces. Its linker's name is "_ZN", the
// length and the name of each namespace and of itself, and "E".
bool has_in_a_namespace(std::string_view image, const std::string& symbol) {
  const std::string ending = fmt::format("{}{}E", symbol.size(), symbol);
  for (std::size_t at = 0; (at = image.find("_ZN", at)) != std::string::npos; ++at) {
    const std::string_view name = image.substr(at, image.find_first_of(std::string_view("\0 [;]+,", 7), at) - at);
    if (name.ends_with(ending) && !name.starts_with("_ZN13cltune_absent")) return true;
  }
  return false;
}

// A number stands in a linker's name as "Ly", its digits and "E".
std::vector<Declaration> declarations_in(std::string_view lowered) {
  std::vector<Declaration> declarations;
  for (std::size_t at = 0; (at = lowered.find("Ly", at)) != std::string::npos;) {
    at += 2;
    const auto number = parse_number<std::uint64_t>(lowered.substr(at, lowered.find('E', at) - at)).value();
    const bool is_pointer = (number & 256) != 0;
    const std::uint64_t bytes = number >> 10;
    // What has no size is a type that is only declared, and counts as void.
    const std::string& type = known_types().at(bytes == 0 ? 1 : number & 255).second;
    declarations.push_back({"", type + (is_pointer ? "*" : ""), is_pointer ? AddressSpace::global : AddressSpace::value,
                            (number & 512) != 0, std::max<std::uint64_t>(bytes, 1)});
  }
  return declarations;
}

// The log without the errors that follow in cltune's own expressions when a kernel's name is wrong.
Failure failure_in(std::string log, const std::string& source, const BuildOptions& options) {
  constexpr std::string_view place_of_expressions = "__nv_name_map(";
  const std::size_t own = log.find(place_of_expressions);
  std::string detail = first_error(log);
  if (detail.starts_with(place_of_expressions)) {
    const std::string cause = detail.substr(detail.find(':', detail.find("error")) + 1);
    detail = fmt::format(
        "'{}' is no single __global__ function of the source{}:{}", join(options.kernels, "' or '"),
        options.symbols.empty() ? "" : ", or a symbol is no __constant__ or __device__ variable at global scope",
        cause.find("cltune_") != std::string::npos ? " is it overloaded, or a template without its arguments?" : cause);
  } else if (const std::string advice = advice_on_host_code(source); !advice.empty()) {
    detail += ". " + advice;
  }
  log.resize(std::min(own, log.size()));
  return {Status::build_failed, Phase::build, detail, std::nullopt, std::string(trim(log))};
}

}  // namespace

Binary described_build(const DeviceInfo& device, const std::string& source, const BuildOptions& options,
                       BuildProducts& products) {
  std::vector<std::string> expressions;
  for (const std::string& kernel : options.kernels)
    expressions.insert(expressions.end(),
                       {kernel, fmt::format("cltune_describe<decltype(cltune_arguments({}))>", kernel)});
  for (const std::string& symbol : options.symbols) {
    expressions.insert(
        expressions.end(),
        {"&::" + symbol,
         fmt::format("cltune_describe<cltune_list<cltune_variable<decltype(::{})>::cltune_v>>", symbol)});
  }
  const bool is_verbose = std::ranges::any_of(nvrtc_options(options.text), [](const std::string& option) {
    return option.find("ptxas") != std::string::npos && (option.ends_with("-v") || option.ends_with("--verbose"));
  });
  const auto compile_with = [&](const char* more) {
    return compile(find_nvrtc(std::stoi(device.driver)), device.limits.compute_capability,
                   preamble() + implicit_headers(source), source + fallbacks_for(options.symbols), options.text + more,
                   expressions);
  };
  Compiled compiled = compile_with(is_verbose ? "" : " -Xptxas=-v");
  // The assembler's report takes the place of its errors in the log.
  if (!compiled.succeeded && !is_verbose && compiled.log.find("ptxas info") != std::string::npos)
    compiled = compile_with("");
  auto reports = assembler_reports(compiled.log, /*removes_them=*/!is_verbose);
  products.log = compiled.log.substr(0, max_log_bytes);
  if (!compiled.succeeded) throw Rejected{failure_in(products.log, source, options)};

  products.readable_code = compiled.ptx.substr(0, compiled.ptx.find('\0'));
  products.may_keep_state = compiled.ptx.find(".global .") != std::string::npos;
  Binary binary{std::move(compiled.image)};
  auto lowered = compiled.lowered_names.begin();
  for (const std::string& kernel : options.kernels) {
    const std::vector<Declaration> arguments = declarations_in(lowered[1]);
    const auto count = static_cast<std::uint32_t>(arguments.size());
    products.signatures.push_back({kernel, count, arguments});
    products.reports[kernel] = reports[lowered[0]];
    binary.kernels[kernel] = {lowered[0], count};
    lowered += 2;
  }
  for (const std::string& symbol : options.symbols) {
    if (lowered[0].find("cltune_absent") == std::string::npos) {
      products.symbols.emplace_back(declarations_in(lowered[1]).at(0)).name = symbol;
      binary.symbols[symbol] = lowered[0];
    } else if (has_in_a_namespace(binary.image, symbol)) {
      throw Rejected{{Status::build_failed, Phase::build,
                      fmt::format("the variable '{}' is in a namespace; a symbol must be at global scope", symbol)}};
    }
    lowered += 2;
  }
  return binary;
}

}  // namespace cltune::cuda
