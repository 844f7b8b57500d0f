#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "core/values.hpp"
#include "platform/files.hpp"
#include "space/domain.hpp"
#include "space/fingerprint.hpp"
#include "space/lint.hpp"
#include "space/objective.hpp"
#include "space/read/buffer_reader.hpp"
#include "space/read/check_reader.hpp"
#include "space/read/formula_reader.hpp"
#include "space/read/names_reader.hpp"
#include "space/read/step_reader.hpp"
#include "space/scope.hpp"
#include "space/source/flatten.hpp"
#include "space/source/outline.hpp"
#include "space/source/passed_macros.hpp"
#include "space/source/source.hpp"
#include "space/space.hpp"
#include "space/t1/translation.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_names = 256;
constexpr std::size_t max_buffers = 64;

std::vector<JsonNode> members_of(const JsonNode& root, std::string_view key, std::size_t limit = max_names) {
  const auto section = root.find(key);
  if (!section) return {};
  auto members = section->members();
  if (members.size() > limit) section->fail(fmt::format("{} entries pass the limit of {}", members.size(), limit));
  return members;
}

std::vector<JsonNode> items_of(const JsonNode& root, std::string_view key, std::size_t limit = max_names) {
  const auto section = root.find(key);
  if (!section) return {};
  auto items = section->items();
  if (items.size() > limit) section->fail(fmt::format("{} entries pass the limit of {}", items.size(), limit));
  return items;
}

Slots read_slots(const JsonNode& root) {
  Slots slots{.names = device_names()};
  const auto add_name = [&](const JsonNode& node, const std::string& name) {
    if (!is_identifier(name)) node.fail("a name is made of letters, digits and '_', and starts with no digit");
    if (name == "i" || name == "device" || expr::is_keyword(name)) {
      node.fail(fmt::format("'{}' has a meaning in expressions; choose another name", name));
    }
    if (std::ranges::count(slots.names, name) > 0) {
      node.fail(fmt::format("'{}' is taken; sizes, parameters, variables and buffers need different names", name));
    }
    slots.names.push_back(name);
  };
  const auto declare = [&](std::string_view section, std::size_t limit) {
    const std::size_t first = slots.names.size();
    for (const auto& member : members_of(root, section, limit)) add_name(member, member.key());
    return first;
  };
  slots.problem = declare("problem", max_names);
  slots.parameters = declare("parameters", max_names);
  slots.variables = declare("variables", max_names);
  slots.buffers = declare("buffers", max_buffers);
  slots.stream = slots.names.size();
  slots.index = slots.stream + 2;
  slots.names.insert(slots.names.end(), {"stream.first", "stream.count", "i"});
  std::set<std::string> indices;  // Two loops may share a name.
  for (const char* key : {"launch", "check"}) {
    const auto section = root.find(key);
    for (const auto& index : section ? loop_indices(*section) : std::vector<JsonNode>()) {
      if (indices.insert(index.string()).second) add_name(index, index.string());
    }
  }
  if (const auto objective = root.find("objective")) add_metric_slots(slots, *objective);
  return slots;
}

std::int64_t read_size(const JsonNode& node) {
  const auto* number = node.json().get_if<double>();
  if (number != nullptr &&
      *number != static_cast<double>(static_cast<std::int64_t>(std::clamp(*number, -9e18, 9e18)))) {
    node.fail(fmt::format("{} is not a whole size; other constants belong under 'variables'", format_float(*number)));
  }
  if (node.is_array() || node.is_object()) node.fail_type("one size");
  return parse_size(node.is_string() ? node.string() : node.json().dump(), node.place());
}

Definition read_parameter(const Program& program, const JsonNode& node) {
  if (!node.is_array() && !node.is_string()) node.fail_type("a list of values, or an expression that gives one");
  Definition parameter{node.key(), read_formula(program, node)};
  for (const std::size_t slot : parameter.formula.reads) {
    if (program.slots.is_parameter(slot)) {
      node.fail(
          fmt::format("a parameter's values cannot depend on the parameter '{}'; list them all, and add a "
                      "constraint",
                      program.slots.names[slot]));
    }
  }
  return parameter;
}

Parameters read_default(const Program& program, const JsonNode& node) {
  const std::vector<std::string> names = program.parameter_names();
  Parameters parameters;
  for (const auto& member : node.members()) {
    if (std::ranges::count(names, member.key()) == 0) {
      member.fail(unknown_word("parameter", member.key(), names));
    }
    const auto value = value_from_json(member.json());
    if (!value) member.fail_type("one of the parameter's values");
    parameters[member.key()] = *value;
  }
  return parameters;
}

// Whether `text` holds -I and another option. A folder's name may hold spaces, so such text cannot be split safely.
bool mixes_include_folder(std::string_view text) {
  for (std::size_t at = text.find(" -"); at != std::string_view::npos; at = text.find(" -", at + 1)) {
    const std::string_view letter = text.substr(at + 2, 1);
    if (letter == "I" || (text.starts_with("-I") && is_identifier(letter))) return true;
  }
  return false;
}

bool names_headers(std::string_view text) {
  return std::ranges::any_of(split(text, ' '), [](const std::string& word) {
    return word.starts_with("-include") || word.starts_with("--include-path") || word.starts_with("--pre-include") ||
           word.starts_with("-isystem");
  });
}

// Reads the options. The folders of -I options are returned instead: includes are inlined, so the compiler needs none.
std::vector<std::string> read_options(Program& program, const JsonNode& root) {
  std::vector<std::string> include_folders;
  bool folder_follows = false;
  for (const auto& option : items_of(root, "options")) {
    const std::string_view text = trim(option.string());
    if (!folder_follows && mixes_include_folder(text)) {
      option.fail(R"(give -I and its folder as items of their own, as in ["-I", "include", "-w"])");
    }
    if (folder_follows || text.starts_with("-I")) {
      std::string folder(trim(text.substr(folder_follows ? 0 : 2)));
      std::erase(folder, '"');
      folder_follows = folder.empty();
      folder = path_from(folder_of(program.path), folder);
      if (folder_follows || is_toolkit_folder(folder)) continue;
      include_folders.push_back(folder);
      if (program.language == Language::cuda && is_library_folder(folder)) {
        folder = absolute_path(folder);
        program.options.push_back({{"\"-I" + folder + "\""}});
        // An edit there thus makes another program, with builds and results of its own.
        program.options.push_back({{"-DCLTUNE_CUB_" + library_digest(folder)}});
      }
    } else if (program.language == Language::cuda && names_headers(text)) {
      option.fail("cltune would not notice an edit of these headers; use -I, and #include them in the source");
    } else if (!text.empty()) {
      program.options.push_back(read_template(program, option, std::string(text)));
    }
  }
  include_folders.push_back(folder_of(program.path));
  return include_folders;
}

void read_macros(Program& program, const JsonNode& root) {
  auto identifiers = identifiers_of(program.source);
  // A macro would turn the declaration `template <int TILE>` into nonsense.
  if (program.language == Language::cuda) {
    for (const std::string& name : template_parameters(program.source)) identifiers.erase(name);
  }
  program.macros.clear();
  program.requires_group_size = identifiers.contains("reqd_work_group_size");
  if (root.find("defines")) {
    for (const auto& macro : members_of(root, "defines")) {
      if (!is_identifier(macro.key())) macro.fail("a macro's name is made of letters, digits and '_'");
      program.macros.push_back({macro.key(), read_formula(program, macro)});
    }
  } else {
    for (std::size_t k = 0; k < program.parameters.size(); ++k) {
      const auto& [name, values] = program.parameters[k];
      if (!identifiers.contains(name)) continue;
      program.macros.push_back({name, slot_formula(program, program.slots.parameters + k, values.place)});
    }
  }
  std::ranges::sort(program.macros, [](const auto& a, const auto& b) { return a.name < b.name; });
}

std::string read_name(const JsonNode& root, const std::string& path) {
  const auto node = root.find("name");
  if (!node) {
    const std::string file = path.substr(path.rfind('/') + 1);
    return file.substr(0, file.rfind('.'));
  }
  const std::string& name = node->string();
  if (trim(name).empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    node->fail("a name needs visible characters, on one line");
  }
  return name;
}

// What `call(...)` gives in a variable, and in a constraint.
struct HostFunctions {
  expr::HostFunction variables;
  expr::HostFunction constraints;
};

// Reads the keys that determine which configurations exist.
void read_domain(Program& program, const JsonNode& root, const HostFunctions& host = {}) {
  program.name = read_name(root, program.path);
  program.slots = read_slots(root);
  for (const auto& size : members_of(root, "problem")) program.problem[size.key()] = read_size(size);
  for (const auto& node : members_of(root, "variables")) {
    program.variables.push_back({node.key(), read_formula(program, node, host.variables)});
  }
  for (const auto& node : members_of(root, "parameters")) program.parameters.push_back(read_parameter(program, node));
  for (const auto& node : items_of(root, "constraints"))
    program.constraints.push_back(read_formula(program, node, host.constraints));
  if (const auto node = root.find("default")) program.default_parameters = read_default(program, *node);
}

void read_from_call(Program& program, const JsonNode& root) {
  const Slots& slots = program.slots;
  const std::vector<std::string> names(slots.names.begin() + slots.variables, slots.names.begin() + slots.stream);
  for (const auto& node : items_of(root, "from_call", max_names + max_buffers)) {
    const auto found = std::ranges::find(names, node.string());
    if (found == names.end()) node.fail(unknown_word("variable or buffer", node.string(), names));
    program.from_call.insert(slots.variables + static_cast<std::size_t>(found - names.begin()));
  }
}

CommandSpec read_source_command(const Program& program, const JsonNode& source) {
  return read_command(program, source.at("command", "give a command that prints the source"), Sees::common);
}

// Returns the source's files, unless the space has a generator.
std::vector<DataFile> read_source_files(Program& program, const JsonNode& node,
                                        const std::vector<std::string>& include_folders) {
  SourceGenerator generator{.include_folders = include_folders};
  if (node.is_object()) {
    node.allow_only({"command"});
    generator.words = read_source_command(program, node).arguments;
  } else {
    generator.files = read_paths(program, node);
    for (const auto& file : generator.files) {
      if (file.name) generator.words.push_back(*file.name);
    }
    if (generator.words.empty()) return generator.files;
  }
  program.generator = std::move(generator);
  return {};
}

Language read_language(const JsonNode& root) {
  if (const auto language = root.find("language")) return read_keyword<Language>(*language, "language");
  const auto source = root.find("source");
  const auto is_cuda = [](const JsonNode& file) {
    return file.is_string() && language_of_file(file.string()) == Language::cuda;
  };
  return source && std::ranges::any_of(source->items(), is_cuda) ? Language::cuda : Language::opencl;
}

// Reads all of a program but its source and the macros, which depend on the source. Returns the folders of includes.
std::vector<std::string> read_all_but_source(Program& program, const JsonNode& root, const HostFunctions& host) {
  if (!root.is_object()) root.fail_type("a search space, which is a JSON object");
  program.language = read_language(root);
  read_domain(program, root, host);
  read_from_call(program, root);
  read_buffers(program, root);
  program.steps = read_steps(program, root.at("launch", "give the kernel's name, sizes and arguments"));
  if (const auto node = root.find("bytes")) program.bytes = read_formula(program, *node);
  if (const auto node = root.find("flops")) program.flops = read_formula(program, *node);
  if (const auto node = root.find("objective")) program.objective = read_objective(program, *node);
  return read_options(program, root);
}

void read_test(Space& space, const JsonNode& root, const std::vector<std::string>& include_folders) {
  read_fills(space, root);
  read_checks(space, root);
  Test& test = space.test;
  test.check_at = read_check_at(space);
  if (space.in_memory) test.verify_function = space.in_memory->verify_function;
  test.allows_races = read_flag(root, "allow_races", false);
  const auto is_judged = [](const CheckSpec& check) {
    return std::holds_alternative<VerifyCommandSpec>(check.reference);
  };
  if (space.objective && space.objective->reads_error && std::ranges::all_of(test.checks, is_judged))
    root.at("objective", "").fail("it uses 'error', but no check compares an output with a reference; add one");
  if (const auto source = root.find("source"); source && source->is_object())
    test.source_command = read_source_command(space, *source);
  const auto sources = space.in_memory.value_or(FilesInMemory()).sources;
  const auto require_file = [](const DataFile* file) {
    if (file == nullptr || file->name || file->array) return;
    try {
      const MappedFile readable(file->path);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", file->place, error.what()));
    }
  };
  for (const auto& fill : test.fills) require_file(std::get_if<DataFile>(&fill));
  for (auto& check : test.checks) {
    require_file(std::get_if<DataFile>(&check.reference));
    auto* reference = std::get_if<KernelReference>(&check.reference);
    if (reference == nullptr || reference->source_files.empty()) continue;
    reference->source = flatten_source(reference->source_files, include_folders, sources, passed_macros(space)).text;
  }
}

enum class Parts { program, program_and_test };

void read_with_files(Space& space, const JsonNode& root, Parts parts) {
  if (root.is_object()) {
    root.allow_only({"name",        "source",  "problem", "variables", "parameters", "constraints", "defines",
                     "options",     "default", "buffers", "stream",    "launch",     "check",       "check_at",
                     "allow_races", "bytes",   "flops",   "objective", "from_call",  "language",    "$schema"});
  }
  const expr::HostFunction host = space.in_memory ? space.in_memory->functions : nullptr;
  const auto include_folders = read_all_but_source(space, root, {host, host});
  read_macros(space, root);  // Those of `defines` may name includes.
  if (parts == Parts::program_and_test) read_test(space, root, include_folders);
  const auto files = read_source_files(space, root.at("source", "name the kernel's file"), include_folders);
  FlatSource flat =
      flatten_source(files, include_folders, space.in_memory.value_or(FilesInMemory()).sources, passed_macros(space));
  space.source = std::move(flat.text);
  space.source_paths = std::move(flat.paths);
  space.source_warnings.insert(space.source_warnings.end(), flat.warnings.begin(), flat.warnings.end());
  read_macros(space, root);
  require_free_macros(space);
  require_symbols(space);
  space.fingerprint = fingerprint_of(space);
  if (space.generator) space.generator->digest = generator_digest(space);
}

// The translation becomes the space's definition, so restore_program need not understand T1.
Space load_t1(Space bare, const Json& document, Parts parts) {
  const std::string path = bare.path;
  const t1::Translation translation = t1::translate(document, path, folder_of(path));
  bare.source_warnings.assign(translation.warnings.begin(), translation.warnings.end());
  bare.is_t1 = true;
  bare.translated_places = translation.places();
  bare.search = translation.search;
  bare.refusals = translation.refusals;
  Space whole = bare;
  read_domain(bare, JsonNode(Json(translation.counting), path, &bare.translated_places));
  bare.language = translation.language;
  if (!bare.refusals.empty()) return bare;
  try {
    const Json definition = translation.definition();
    whole.definition = definition.dump(2);
    read_with_files(whole, JsonNode(definition, path, &whole.translated_places), parts);
    return whole;
  } catch (const InputError& error) {
    bare.refusals.emplace_back(error.what());
    return bare;
  }
}

Space load_file(const std::string& path, Parts parts, std::map<std::string, std::string> files = {}) {
  if (path.ends_with(".cl") || language_of_file(path) == Language::cuda) {
    throw InputError(path + ": this is a kernel; give its space's JSON file, which `cltune init` can write");
  }
  const BeingRead reading(path);
  Space space;
  space.path = path;
  space.definition = files.contains(path) ? decode_text(files.at(path), path) : read_text(path, max_space_bytes);
  if (!files.empty()) space.in_memory = FilesInMemory{std::move(files)};
  const Json json = Json::parse(space.definition, path);
  if (t1::is_t1(json)) return load_t1(std::move(space), json, parts);
  read_with_files(space, JsonNode(json, path), parts);
  return space;
}

[[noreturn]] expr::Value missing_function(std::span<const expr::Value> /*arguments*/) {
  throw expr::Error("this is a function that only the program which tuned the space can call");
}

Space runnable(Space space) {
  if (space.refusals.empty()) return space;
  throw InputError(join(space.refusals, "\n") + "\nThis T1 file cannot run, but `cltune check` counts it.");
}

}  // namespace

Space load_space_to_count(const std::string& path) { return load_file(path, Parts::program_and_test); }

Space load_space(const std::string& path) { return runnable(load_space_to_count(path)); }

Program load_program(const std::string& path, std::map<std::string, std::string> files) {
  return runnable(load_file(path, Parts::program, std::move(files)));
}

Space load_space(const std::string& name, const std::string& json, FilesInMemory files) {
  if (name.empty() || name.find('/') != std::string::npos)
    throw InputError("'" + name + "': a space in memory needs a name without '/'");
  if (json.size() > max_space_bytes)
    throw InputError(name + ": the space is larger than the limit of " + format_bytes(max_space_bytes));
  Space space{{.path = name, .definition = normalise_text(json), .in_memory = std::move(files)}};
  space.translated_places = space.in_memory->places;
  read_with_files(space, JsonNode(Json::parse(space.definition, name), name, &space.translated_places),
                  Parts::program_and_test);
  return space;
}

Program restore_program(const std::string& origin, const std::string& definition, const std::string& source) {
  Program program{.path = origin, .definition = definition, .source = source};
  const Json json = Json::parse(definition, origin);
  const JsonNode root(json, origin);
  // A stored result has met the constraints at its own problem, and look-ups serve it only there.
  read_all_but_source(program, root, {missing_function, [](auto) { return expr::Value(true); }});
  const auto depends_on_call = [&](const Formula& constraint) {
    const auto is_parameter = [&](std::size_t slot) { return program.slots.is_parameter(slot); };
    return constraint.expression.calls_host() && !std::ranges::all_of(constraint.reads, is_parameter);
  };
  program.lacks_functions =
      std::ranges::any_of(program.constraints, depends_on_call) ||
      std::ranges::any_of(program.variables, [](const Definition& one) { return one.formula.expression.calls_host(); });
  if (const auto node = root.find("source"); node && source.empty()) read_source_files(program, *node, {});
  if (program.generator) program.generator->files.clear();
  read_macros(program, root);
  return program;
}

std::string variables_from_call(const Program& program) {
  Json::Object formulas;
  for (const std::size_t slot : program.from_call) {
    if (program.slots.is_variable(slot))
      formulas.emplace_back(program.slots.names[slot], program.variable_at(slot).expression.canonical());
  }
  std::ranges::sort(formulas, {}, &Json::Object::value_type::first);
  return Json(std::move(formulas)).dump();
}

Program with_variables_from_call(Program program, const std::string& text) {
  const Json formulas = Json::parse(text, program.path);
  for (auto& [name, formula] : program.variables) {
    if (const Json* stored = formulas.find(name))
      formula = read_formula(program, JsonNode(*stored, formula.place), missing_function);
  }
  return program;
}

std::vector<Problem> read_check_at(const Program& program) {
  const Json json = Json::parse(program.definition, program.path);
  std::vector<Problem> all;
  for (const auto& node : items_of(JsonNode(json, program.path), "check_at")) {
    Problem& changes = all.emplace_back();
    for (const auto& member : node.members()) changes[member.key()] = read_size(member);
    with_sizes(program.problem, changes, node.place());
  }
  return all;
}

Test stated_test(const Program& program) {
  Space space{program};
  const Json json = Json::parse(program.definition, program.path);
  const JsonNode root(json, program.path);
  read_fills(space, root);
  read_checks(space, root);
  return std::move(space.test);
}

Space with_fills_of(Program program, const Space& present) {
  Space space{std::move(program)};
  space.path = present.path;
  space.in_memory = present.in_memory;
  read_fills(space, JsonNode(Json::parse(present.definition, present.path), present.path));
  for (std::size_t k = 0; k < space.buffers.size(); ++k) {
    const BufferSpec& buffer = space.buffers[k];
    if (buffer.access == Access::scratch && !buffer.needs_data)
      space.test.fills[k] = buffer.constant ? Fill(*buffer.constant) : Fill();
    if (buffer.needs_data && !space.test.has_fill(k))
      throw InputError(fmt::format("{} has no fill for the buffer '{}'", present.path, buffer.name));
  }
  return space;
}

Program with_source(Program program, std::string source) {
  program.source = std::move(source);
  program.generator.reset();
  const Json json = Json::parse(program.definition, program.path);
  read_macros(program, JsonNode(json, program.path, &program.translated_places));
  return program;
}

Problem with_sizes(Problem problem, const Problem& changes, const std::string& place) {
  std::vector<std::string> names;
  for (const auto& size : problem) names.push_back(size.first);
  for (const auto& [name, size] : changes) {
    if (!problem.contains(name)) {
      throw InputError(place + ": " + unknown_word("problem size", name, names));
    }
    if (size < 0) throw InputError(fmt::format("{}: the size '{}' is negative: {}", place, name, size));
    problem[name] = size;
  }
  return problem;
}

}  // namespace cltune
