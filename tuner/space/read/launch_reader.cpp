#include "space/read/launch_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/files.hpp"
#include "space/read/formula_reader.hpp"
#include "space/read/translated.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_steps = 256;

DataFile read_path(const Space& space, const JsonNode& node, bool raw = false) {
  std::string path = node.string();
  if (path.empty()) node.fail("the path is empty");
  if (path.find_first_of("\b\f\n\r\t") != std::string::npos) {
    node.fail(fmt::format("JSON reads the backslash in {} as an escape; write / between folders", node.json().dump()));
  }
  std::replace(path.begin(), path.end(), '\\', '/');
  return {path_from(folder_of(space.path), path), as_written(space, node.place()), raw,
          space.in_memory && space.in_memory->arrays.contains(path) ? space.in_memory->arrays.at(path) : nullptr};
}

// Reads an optional key whose template must name an enumerator. Plain text is checked here; a template with expressions
// is checked when it is evaluated.
template <class Enum>
Template read_choice(const Space& space, const JsonNode& object, std::string_view key, std::string_view what,
                     Enum absent) {
  const auto node = object.find(key);
  if (!node) return read_template(space, object, keyword(absent));
  Template choice = read_template(space, *node, node->string());
  const auto fixed = fixed_text(choice);
  if (!fixed || parse_keyword<Enum>(*fixed)) return choice;
  if (std::count(space.slots.names.begin(), space.slots.names.end(), *fixed) > 0) {
    node->fail(fmt::format("unknown {} '{}'; write \"{{{}}}\" for that name's value", what, *fixed, *fixed));
  }
  node->fail(unknown_word(what, *fixed, all_keywords<Enum>()));
}

Template read_type(const Space& space, const JsonNode& node, const std::string& text) {
  if (text.find('{') == std::string::npos && !parse_element_type(text)) {
    node.fail(fmt::format("unknown type '{}'{}; use an OpenCL C type such as float, uint or double2", text,
                          did_you_mean(text, element_type_names())));
  }
  return read_template(space, node, text);
}

std::size_t read_buffer_name(const Space& space, const JsonNode& node, std::string_view hint = "") {
  std::vector<std::string> names;
  for (const auto& buffer : space.buffers) {
    if (buffer.name == node.string()) return names.size();
    names.push_back(buffer.name);
  }
  node.fail(unknown_word("buffer", node.string(), names).append(hint));
}

// Reads a buffer except for its fill, which a launch does not need.
BufferSpec read_buffer(const Space& space, const JsonNode& node) {
  node.allow_only({"type", "size", "access", "fill", "memory"});
  BufferSpec buffer{.name = node.key()};
  const JsonNode type = node.at("type", "give an OpenCL C type such as \"float\"");
  buffer.type = read_type(space, type, type.string());
  buffer.size = read_formula(space, node.at("size", "give the number of elements"));
  buffer.access = read_keyword<Access>(node.at("access", "give \"in\", \"out\", \"inout\" or \"scratch\""), "access");
  buffer.memory = read_choice(space, node, "memory", "memory", Memory::device);
  return buffer;
}

void read_fill(const Space& space, const JsonNode& node, BufferSpec& buffer) {
  const auto fill = node.find("fill");
  if (!fill && (buffer.access == Access::in || buffer.access == Access::inout)) {
    node.fail(
        "the key 'fill' is missing: a kernel reads this buffer, so give a number, an expression such as "
        "\"uniform(0, 1)\", or {\"file\": \"x.npy\"}");
  }
  if (!fill) return;
  if (buffer.access == Access::out) {
    fill->fail("an \"out\" buffer is poisoned, not filled; make it \"inout\" if the kernel needs its contents");
  }
  if (fill->is_array()) fill->fail_type("a number, an expression such as \"[1, 2, 1][i]\", or a file");
  if (fill->is_object()) {
    fill->allow_only({"file", "raw"});
    const auto raw = fill->find("raw");
    if (raw && fill->find("file")) fill->fail("give only one of 'file' and 'raw'");
    buffer.fill = read_path(space, raw ? *raw : fill->at("file", "give the path of a .npy file"), raw.has_value());
  } else {
    buffer.fill = read_formula(space, *fill, Sees::index);
  }
}

// A vector's components may be expressions. A list of plain numbers stays a constant, which its fingerprint relies on.
Formula read_value(const Space& space, const JsonNode& node) {
  const std::vector<JsonNode> items = node.is_array() ? node.items() : std::vector<JsonNode>();
  if (std::none_of(items.begin(), items.end(), [](const JsonNode& item) { return item.is_string(); }))
    return read_formula(space, node, Sees::stream);
  std::vector<std::string> components;
  for (const auto& item : items) {
    const Formula component = read_formula(space, item, Sees::stream);  // So that an error names the item.
    components.push_back(item.is_string() ? item.string() : expr::repr(component.expression.evaluate({})));
  }
  return read_formula(space, JsonNode(Json("[(" + join(components, "), (") + ")]"), node.place()), Sees::stream);
}

ArgumentSpec read_argument(const Space& space, const JsonNode& node) {
  if (node.is_string()) {
    const bool is_value = std::count(space.slots.names.begin(), space.slots.names.end(), node.string()) > 0;
    const std::string hint = fmt::format("; a value needs its type, as in {{\"uint\": \"{}\"}}", node.string());
    return BufferArgument{read_buffer_name(space, node, is_value ? hint : "")};
  }
  if (!node.is_object() || node.members().size() != 1) {
    node.fail_type(R"(a buffer's name, one value such as {"uint": "n"}, or {"local": bytes})");
  }
  const JsonNode member = node.members().front();
  Formula value = read_value(space, member);
  if (member.key() == "local") return LocalSpec{std::move(value)};
  return ValueSpec{read_type(space, member, member.key()), std::move(value)};
}

std::vector<Formula> read_sizes(const Space& space, const JsonNode& node) {
  std::vector<Formula> sizes;
  for (const auto& item : node.items()) sizes.push_back(read_formula(space, item, Sees::stream));
  if (sizes.empty() || sizes.size() > 3) node.fail(fmt::format("give 1 to 3 dimensions, not {}", sizes.size()));
  return sizes;
}

StepSpec read_step(const Space& space, const JsonNode& node) {
  StepSpec step{.place = as_written(space, node.place())};
  const JsonNode kernel = node.at("kernel", "give the kernel's name");
  step.kernel = read_template(space, kernel, kernel.string());

  const auto groups = node.find("groups");
  const auto global = node.find("global");
  if (groups.has_value() == global.has_value()) {
    node.fail("give exactly one of 'groups' (workgroups) and 'global' (work-items)");
  }
  step.counts_groups = groups.has_value();
  step.range = read_sizes(space, groups ? *groups : *global);
  if (const auto local = node.find("local")) {
    step.local = read_sizes(space, *local);
    if (step.local.size() != step.range.size()) {
      local->fail(fmt::format("it has {}, but '{}' has {}", count_of(step.local.size(), "dimension"),
                              groups ? "groups" : "global", step.range.size()));
    }
  } else if (groups) {
    node.fail("'groups' needs 'local'; to let the driver choose the local size, give 'global' instead");
  }
  for (const auto& argument : node.at("args", "list the kernel's arguments in order").items()) {
    step.arguments.push_back(read_argument(space, argument));
  }
  return step;
}

std::vector<StepSpec> read_steps(const Space& space, const JsonNode& node, const std::vector<std::string>& more_keys) {
  std::vector<std::string> keys{"kernel", "groups", "global", "local", "args"};
  keys.insert(keys.end(), more_keys.begin(), more_keys.end());
  const auto items = node.items();
  if (items.empty() || items.size() > max_steps) node.fail(fmt::format("give 1 to {} steps", max_steps));
  std::vector<StepSpec> steps;
  for (const auto& item : items) {
    item.allow_only(keys);
    steps.push_back(read_step(space, item));
  }
  return steps;
}

void read_stream(Space& space, const JsonNode& node) {
  node.allow_only({"buffers", "items", "chunk", "queues", "host", "schedule"});
  const JsonNode streamed = node.at("buffers", "list the buffers that are copied a chunk at a time");
  if (streamed.items().empty()) streamed.fail("list at least one buffer");
  for (const auto& name : streamed.items()) {
    BufferSpec& buffer = space.buffers[read_buffer_name(space, name)];
    if (buffer.access == Access::scratch) name.fail("a scratch buffer is never copied, so it cannot be streamed");
    buffer.streamed = true;
  }
  const auto formula_or_one = [&](std::string_view key) {
    const auto member = node.find(key);
    return member ? read_formula(space, *member) : read_formula(space, JsonNode(Json(1), node.place()));
  };
  space.stream =
      StreamSpec{read_formula(space, node.at("items", "give the number of equal parts that each streamed buffer has")),
                 formula_or_one("chunk"), formula_or_one("queues"),
                 read_choice(space, node, "host", "host memory", HostMemory::pinned),
                 read_choice(space, node, "schedule", "schedule", Schedule::phases)};
}

KernelReference read_kernel_reference(const Space& space, const JsonNode& node) {
  KernelReference reference{.place = as_written(space, node.place())};
  if (node.is_string()) {
    if (space.steps.size() != 1) {
      node.fail(
          "a bare name borrows the launch's sizes and arguments, but the launch has several steps; "
          "give a step of its own");
    }
    reference.steps = space.steps;
    reference.steps.front().kernel = read_template(space, node, node.string());
    return reference;
  }
  reference.steps = read_steps(space, node, {"source"});
  for (const auto& step : node.items()) {
    if (const auto source = step.find("source")) {
      for (auto& file : read_paths(space, *source)) reference.source_files.push_back(std::move(file));
    }
  }
  return reference;
}

CommandReference read_command(const Space& space, const JsonNode& node, std::size_t checked) {
  if (!node.is_array() || node.items().empty()) {
    node.fail_type(R"(an argument list such as ["python3", "reference.py", "{x}", "{y}"] (no shell is used))");
  }
  CommandReference command{.place = as_written(space, node.place())};
  bool names_result = false;
  for (const auto& item : node.items()) {
    command.arguments.push_back(read_template(space, item, item.string(), Sees::buffers));
    const auto reads = reads_of(command.arguments.back());
    names_result |= std::count(reads.begin(), reads.end(), space.slots.buffers + checked) > 0;
  }
  if (!names_result) {
    node.fail(fmt::format("no argument holds \"{{{}}}\", the .npy file that the command must write",
                          space.buffers[checked].name));
  }
  return command;
}

Formula read_expected(const Space& space, const JsonNode& node, bool reduced) {
  Formula formula = read_formula(space, node, reduced ? Sees::buffers : Sees::buffers_and_index);
  for (const std::size_t slot : formula.reads) {
    if (space.slots.is_buffer(slot) && space.buffers[slot - space.slots.buffers].fill.index() == 0) {
      node.fail(fmt::format("a reference reads the buffers' initial contents, and '{}' has no fill",
                            space.slots.names[slot]));
    }
  }
  return formula;
}

CheckSpec read_check(const Space& space, const JsonNode& node) {
  node.allow_only({"buffer", "reduce", "expected", "file", "raw", "command", "kernel", "rtol", "atol", "total_atol"});
  const JsonNode name = node.at("buffer", "name the buffer to check");
  CheckSpec check{.buffer = read_buffer_name(space, name)};
  if (const Access access = space.buffers[check.buffer].access; access == Access::in || access == Access::scratch) {
    name.fail(fmt::format(R"('{}' has the access "{}"; only "out" and "inout" buffers have results to check)",
                          name.string(), keyword(access)));
  }
  if (const auto reduce = node.find("reduce")) check.reduce = read_keyword<Reduction>(*reduce, "reduction");
  if (const auto rtol = node.find("rtol")) check.rtol = read_formula(space, *rtol);
  if (const auto atol = node.find("atol")) check.atol = read_formula(space, *atol);
  if (const auto total = node.find("total_atol")) check.total_atol = read_formula(space, *total);

  int references = 0;
  for (const auto& member : node.members()) {
    if (member.key() == "expected") {
      check.reference = read_expected(space, member, check.reduce.has_value());
    } else if (member.key() == "file" || member.key() == "raw") {
      check.reference = read_path(space, member, member.key() == "raw");
    } else if (member.key() == "command") {
      check.reference = read_command(space, member, check.buffer);
    } else if (member.key() == "kernel") {
      check.reference = read_kernel_reference(space, member);
    } else {
      continue;
    }
    ++references;
  }
  if (references != 1) node.fail("give exactly one of 'expected', 'file', 'raw', 'command' and 'kernel'");
  return check;
}

}  // namespace

std::vector<DataFile> read_paths(const Space& space, const JsonNode& node) {
  std::vector<DataFile> files;
  for (const auto& item : node.items()) files.push_back(read_path(space, item));
  if (files.empty()) node.fail("name at least one file");
  return files;
}

void read_launch(Space& space, const JsonNode& root) {
  if (const auto buffers = root.find("buffers")) {
    for (const auto& buffer : buffers->members()) space.buffers.push_back(read_buffer(space, buffer));
  }
  if (const auto stream = root.find("stream")) read_stream(space, *stream);
  space.steps = read_steps(space, root.at("launch", "give the kernel's name, sizes and arguments"), {});
}

void read_fills(Space& space, const JsonNode& root) {
  if (const auto buffers = root.find("buffers")) {
    std::size_t index = 0;
    for (const auto& buffer : buffers->members()) read_fill(space, buffer, space.buffers[index++]);
  }
}

void read_checks(Space& space, const JsonNode& root) {
  if (const auto checks = root.find("check")) {
    for (const auto& check : checks->items()) space.checks.push_back(read_check(space, check));
  }
}

}  // namespace cltune
