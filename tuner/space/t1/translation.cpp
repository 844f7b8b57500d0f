#include "space/t1/translation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/files.hpp"
#include "space/source/flatten.hpp"
#include "space/source/identifier.hpp"
#include "space/source/source.hpp"
#include "space/t1/sections.hpp"
#include "support/text.hpp"

namespace cltune::t1 {
namespace {

// Escapes braces, so that a space does not read the text as a template.
std::string verbatim(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

struct Options {
  Json::Array words;
  std::vector<std::string> include_folders;
};

Options read_options(Reader& reader, const JsonNode& kernel) {
  Options options;
  bool folder_follows = false;
  for (const auto& node : reader.items(kernel, {"CompilerOptions"})) {
    const std::string_view text = trim(node.string());
    if (text.empty()) continue;
    if (!reader.is_cuda() && text.starts_with("-std=") && text.find(' ') == std::string_view::npos) {
      reader.warn(node, fmt::format("{} is ignored: it is no option of an OpenCL compiler", text));
      continue;
    }
    std::string word = verbatim(text);
    if (folder_follows || text.starts_with("-I")) {
      std::string folder(trim(text.substr(folder_follows ? 0 : 2)));
      std::erase(folder, '"');
      folder_follows = folder.empty();
      if (folder_follows) continue;
      if (is_toolkit_folder(reader.local_path(folder))) continue;
      options.include_folders.push_back(reader.local_path(folder));
      word = "-I " + reader.definition_path(folder);
    }
    reader.trace(fmt::format("options[{}]", options.words.size()), node);
    options.words.emplace_back(word);
  }
  // Includes are also looked for beside the T1 file, wherever its translation is kept.
  options.include_folders.push_back(reader.local_path("."));
  if (const std::string home = reader.definition_path("."); home != ".") options.words.emplace_back("-I " + home);
  return options;
}

void read_language(Reader& reader, const JsonNode& kernel) {
  const auto known = parse_keyword<Language>(reader.word(kernel, {"Language"}, "opencl"));
  reader.result.language = known.value_or(Language::opencl);
  if (known) return;
  const JsonNode language = reader.at(kernel, {"Language"}, "");
  language.fail(fmt::format("the kernel is written in {}, and cltune runs only OpenCL and CUDA", language.string()));
}

// A template's arguments may be parameters, as in "add<float, block_size_x>".
std::string kernel_template(const Reader& reader, const std::string& name) {
  const std::size_t open = std::min(name.find('<'), name.size());
  std::string text = verbatim(name.substr(0, open));
  for (auto at = name.begin() + static_cast<std::ptrdiff_t>(open); at != name.end();) {
    const std::string word(at, std::max(at + 1, std::find_if_not(at, name.end(), is_word_character)));
    text += reader.is_parameter(word) ? "{" + word + "}" : verbatim(word);
    at += std::ssize(word);
  }
  return text;
}

void read_kernel(Reader& reader, const JsonNode& kernel) {
  Json::Object& keys = reader.result.running;
  for (const char* key : {"launch", "buffers", "options", "check"}) reader.trace(key, kernel);
  const Dialect dialect = dialect_of(reader, kernel);
  Options options;
  std::set<std::string> identifiers;
  Json step = Json::Object{};
  ImpliedMacros macros;
  Arguments arguments;
  reader.attempt([&] { options = read_options(reader, kernel); });
  reader.attempt([&] {
    const JsonNode file = reader.at(kernel, {"KernelFile"}, "name the kernel's file");
    reader.trace("source", file);
    keys.emplace_back("source", reader.definition_path(file.string()));
    if (language_of_file(file.string()) != reader.result.language)
      keys.emplace_back("language", keyword(reader.result.language));
    const DataFile source{reader.local_path(file.string()), file.place()};
    identifiers = identifiers_of(flatten_source({source}, options.include_folders).text);
  });
  reader.attempt([&] {
    const JsonNode name = reader.at(kernel, {"KernelName"}, "name the kernel");
    reader.trace("launch.kernel", name);
    step.add("kernel", kernel_template(reader, name.string()));
  });
  reader.attempt(kernel, [&] { macros = read_sizes(reader, kernel, dialect, step); });
  reader.attempt(kernel, [&] { arguments = read_arguments(reader, kernel, dialect, identifiers); });
  reader.attempt([&] {
    const auto shared = reader.find(kernel, {"SharedMemory"});
    if (!shared || is_blank(shared->json())) return;
    if (!reader.is_cuda())
      return reader.warn(*shared,
                         "it is ignored: an OpenCL kernel gets local memory as an argument with the MemoryType Local");
    reader.trace(fmt::format("launch.args[{}]", arguments.args.size()), *shared);
    arguments.args.push_back(Json().add("local", to_json(reader.expression(*shared))));
  });

  for (const auto& [name, value] : macros) {
    if (!identifiers.contains(name)) continue;
    options.words.emplace_back(
        fmt::format("-D {}={}", name, to_json(value).get_if<std::string>() == nullptr ? value : "{" + value + "}"));
  }
  if (!options.words.empty()) keys.emplace_back("options", options.words);
  keys.emplace_back("buffers", arguments.buffers);
  keys.emplace_back("launch", step.add("args", arguments.args));
  keys.emplace_back("check", arguments.checks);
  reader.find(kernel, {"BenchmarkName"});
}

}  // namespace

Json Translation::definition() const {
  Json::Object keys = counting;
  for (const auto& key : running) keys.insert(key.first == "source" ? keys.begin() + 1 : keys.end(), key);
  return keys;
}

PlaceOfPath Translation::places() const {
  return [traced = t1_places](std::string path) -> std::optional<std::string> {
    for (;; path.resize(path.find_last_of(".["))) {
      for (const auto& [own, origin] : traced) {
        if (own == path) return origin;
      }
      if (path.find_first_of(".[") == std::string::npos) return std::nullopt;
    }
  };
}

bool is_t1(const Json& document) {
  const auto* members = document.get_if<Json::Object>();
  return members != nullptr && std::ranges::any_of(*members, [](const auto& member) {
           const std::string key = lower_case(member.first);
           return key == "configurationspace" || key == "kernelspecification";
         });
}

Translation translate(const Json& document, const std::string& path, const std::string& folder) {
  const BeingRead reading(path);
  const JsonNode root(document, path);
  Reader reader(path, folder);
  const std::string file = path.substr(path.rfind('/') + 1);
  reader.result.counting.emplace_back("name", file.substr(0, file.rfind('.')));
  const JsonNode configuration_space = reader.at(root, {"ConfigurationSpace"}, "list the parameters");
  read_parameters(reader, configuration_space);

  std::optional<JsonNode> kernel;
  reader.attempt([&] {
    const JsonNode node = reader.at(root, {"KernelSpecification"}, "describe the kernel");
    if (!node.is_object()) node.fail_type("an object");
    kernel = node;
  });
  if (kernel) {
    reader.attempt([&] { read_language(reader, *kernel); });
    reader.attempt(*kernel, [&] { read_problem(reader, *kernel); });
  }
  read_conditions(reader, configuration_space);
  if (kernel) read_kernel(reader, *kernel);
  read_search(reader, root);

  // These only describe the file.
  reader.find(root, {"$schema"});
  if (const auto general = reader.find(root, {"General"}); general && general->is_object()) {
    reader.find(*general, {"FormatVersion"});
    reader.find(*general, {"BenchmarkName"});
  }
  reader.warn_of_unread(root);
  return std::move(reader.result);
}

}  // namespace cltune::t1
