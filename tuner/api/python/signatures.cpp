// Python needs the names of a kernel's arguments before it knows a device or a configuration, so it reads the text.
// Every launch still checks the arguments against the compiler's signature.

#include <algorithm>
#include <array>

#include "api/python/bindings.hpp"
#include "space/source/flatten.hpp"
#include "space/source/outline.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace cltune::python {
namespace {

// A type's words in C or C++, as a space names the type.
std::string type_word(std::span<const std::string> words) {
  static const std::map<std::string, std::string, std::less<>> of_cuda{{"int8_t", "char"},
                                                                       {"uint8_t", "uchar"},
                                                                       {"int16_t", "short"},
                                                                       {"uint16_t", "ushort"},
                                                                       {"int32_t", "int"},
                                                                       {"uint32_t", "uint"},
                                                                       {"int64_t", "long"},
                                                                       {"uint64_t", "ulong"},
                                                                       {"size_t", "ulong"},
                                                                       {"bool", "uchar"},
                                                                       {"__half", "half"},
                                                                       {"__half2", "half2"},
                                                                       {"__nv_bfloat16", "bfloat16"},
                                                                       {"nv_bfloat16", "bfloat16"},
                                                                       {"__nv_bfloat162", "bfloat162"},
                                                                       {"cudaTextureObject_t", "image"},
                                                                       {"cudaSurfaceObject_t", "image"}};
  if (words.size() > 1 && words[0] == "std") words = words.subspan(1);
  if (const auto known = of_cuda.find(words[0]); known != of_cuda.end()) return known->second;
  return words.size() > 1 && words[0] == "unsigned" ? "u" + words[1] : words[0] == "unsigned" ? "uint" : words[0];
}

// Follows typedefs, and the macros in `meanings`. A name that has several meanings, in the branches of an #if, has no
// type.
std::optional<ElementType> written_type(const Outline& outline, std::string name,
                                        std::multimap<std::string, Tokens> meanings) {
  for (auto at = outline.code.begin(); (at = std::find(at, outline.code.end(), "typedef")) != outline.code.end();) {
    const auto end = std::find(++at, outline.code.end(), ";");
    if (end - at > 1) meanings.emplace(end[-1], Tokens(at, end - 1));
  }
  for (int depth = 0; depth < 8 && meanings.count(name) == 1 && !meanings.find(name)->second.empty(); ++depth)
    name = type_word(meanings.find(name)->second);
  return parse_element_type(name);
}

Json argument_json(const Outline& outline, const FunctionText& kernel, Tokens declaration, Language language) {
  const bool is_cuda = language == Language::cuda;
  const bool is_array = has_word(declaration, "[");
  if (is_cuda)
    declaration.erase(std::ranges::find_if(declaration, [](const auto& token) { return token == "=" || token == "["; }),
                      declaration.end());
  Tokens qualifiers{"const", "restrict", "restrict__", "grid_constant__", "volatile", "signed", "struct"};
  if (!is_cuda)
    qualifiers.insert(qualifiers.end(), {"global", "local", "constant", "private", "read_only", "write_only"});
  Tokens words;
  std::copy_if(declaration.begin(), declaration.end(), std::back_inserter(words), [&](const std::string& token) {
    return is_identifier(token) && !has_word(qualifiers, token.substr(token.starts_with("__") ? 2 : 0));
  });
  words.resize(std::max<std::size_t>(words.size(), 2));
  const std::string spelling = type_word(std::span(words).first(words.size() - 1));
  const auto of_template = std::ranges::find(kernel.template_parameters, spelling, declared_name);
  const bool is_of_template = of_template != kernel.template_parameters.end();
  auto type = is_of_template ? std::nullopt : written_type(outline, spelling, outline.macros);
  if (is_cuda && type && type->width == 3) type.reset();  // It has no padding, unlike a space's.
  const bool is_global = is_cuda ? is_array || has_word(declaration, "*") : has_word(declaration, "global");
  const bool is_const =
      has_word({declaration.begin(), std::find(declaration.begin(), declaration.end(), "*")}, "const");
  const char* kind = is_global || (!is_cuda && has_word(declaration, "constant")) ? "buffer"
                     : !is_cuda && has_word(declaration, "local")                 ? "local"
                                                                                  : "value";
  return Json::Object{
      {"name", words.back()},
      {"kind", kind},
      {"type", type ? Json(name_of(*type)) : Json()},
      {"spelling", spelling},
      {"template_position", is_of_template ? Json(of_template - kernel.template_parameters.begin()) : Json()},
      {"is_certain", type && written_type(outline, spelling, {}).has_value()},  // A parameter may set any macro.
      {"written", has_word(declaration, "cudaSurfaceObject_t") ||
                      (is_global && !is_const && may_write(outline, kernel, words.back()))}};
}

Language language_of_text(const std::string& source, const std::vector<std::string>& paths) {
  const auto has_kernels = [&](Language language) {
    const Outline outline = outline_of(source, language);
    return std::ranges::any_of(outline.functions, &FunctionText::is_kernel);
  };
  const bool is_cuda =
      std::ranges::count(paths, Language::cuda, language_of_file) > 0 ||
      (source.find("__global__") != std::string::npos && has_kernels(Language::cuda) && !has_kernels(Language::opencl));
  return is_cuda ? Language::cuda : Language::opencl;
}

std::string outline_json(const std::vector<std::string>& paths, const std::map<std::string, std::string>& sources,
                         const std::vector<std::string>& include_folders, const std::string& given_language) {
  std::vector<DataFile> files;
  files.reserve(paths.size());
  for (const auto& path : paths) files.push_back({path, "source"});
  std::vector<std::string> folders = include_folders;
  std::erase_if(folders, is_toolkit_folder);
  const std::string source = flatten_source(files, folders, sources).text;
  const Language language =
      given_language.empty() ? language_of_text(source, paths) : parse_keyword<Language>(given_language).value();
  const Outline outline = outline_of(source, language);
  Json kernels = Json::Object{};
  for (const auto& kernel : outline.functions) {
    if (!kernel.is_kernel || kernels.find(kernel.name) != nullptr) continue;
    Json::Array arguments;
    for (const auto& declaration : kernel.parameters)
      arguments.push_back(argument_json(outline, kernel, declaration, language));
    kernels.add(kernel.name, has_one_signature(source, kernel.name) ? Json(std::move(arguments)) : Json());
  }
  return Json(Json::Object{{"kernels", kernels}, {"text", source}, {"language", keyword(language)}}).dump();
}

}  // namespace

void bind_signatures(nb::module_& module) {
  module.def("outline", outline_json, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace cltune::python
