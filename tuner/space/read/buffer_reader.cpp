#include "space/read/buffer_reader.hpp"

#include <fmt/core.h>

#include "space/plan/values.hpp"
#include "space/read/names_reader.hpp"
#include "space/read/struct_reader.hpp"

namespace cltune {
namespace {

void read_image(const Program& program, const JsonNode& node, const JsonNode& extents, BufferSpec& buffer) {
  if (node.find("size")) extents.fail("give only one of 'size' and 'image'");
  if (buffer.structs) extents.fail("an image cannot hold structs");
  if (node.find("memory")) extents.fail("an image lives on the device, so it takes no 'memory'");
  for (const auto& extent : extents.items()) buffer.image.push_back(read_formula(program, extent));
  if (buffer.image.empty() || buffer.image.size() > 3)
    extents.fail(fmt::format("give 1 to 3 extents, not {}", buffer.image.size()));
  if (const auto normalized = node.find("normalized")) buffer.normalized = read_formula(program, *normalized);
}

BufferSpec read_buffer(const Program& program, const JsonNode& node) {
  node.allow_only({"type", "size", "image", "normalized", "access", "fill", "memory", "symbol"});
  BufferSpec buffer{.name = node.key()};
  const JsonNode type = node.at("type", "give an OpenCL C type such as \"float\"");
  if (type.is_object()) {
    type.allow_only({"struct", "offsets", "bytes"});
    buffer.structs = read_struct_type(program, type);
  } else {
    buffer.type = read_type(program, type, type.string());
  }
  if (const auto extents = node.find("image")) {
    read_image(program, node, *extents, buffer);
  } else {
    if (const auto normalized = node.find("normalized")) normalized->fail("only an image can be normalized");
    buffer.size = read_formula(program, node.at("size", "give the number of elements"));
  }
  buffer.access = read_keyword<Access>(node.at("access", "give \"in\", \"out\", \"inout\" or \"scratch\""), "access");
  buffer.memory = read_choice(program, node, "memory", "memory", Memory::device);
  buffer.is_symbol = read_flag(node, "symbol", false);
  if (buffer.is_symbol && program.language != Language::cuda)
    node.at("symbol", "").fail("only CUDA has symbols; an OpenCL kernel takes constant memory as an argument");
  if (buffer.is_symbol && (!buffer.image.empty() || node.find("memory")))
    node.at("symbol", "").fail("a symbol lives in the program, so it takes neither 'image' nor 'memory'");
  const auto fill = node.find("fill");
  if (buffer.access == Access::scratch && fill && !fill->is_object() && !fill->is_array()) {
    Formula formula = read_formula(program, *fill, Sees::fill);
    if (is_constant(program.slots, formula)) buffer.constant = std::move(formula);
  }
  buffer.needs_data = buffer.access == Access::scratch ? fill && !buffer.constant : buffer.access != Access::out;
  return buffer;
}

void require_filled_before(const Space& space, const JsonNode& node, std::size_t read, std::size_t own) {
  const std::string& name = space.buffers[read].name;
  if (read >= own) node.fail(fmt::format("a fill can read only the buffers above it, and '{}' is not one", name));
  if (!space.test.has_fill(read)) node.fail(fmt::format("'{}' has no fill to read", name));
}

CommandSpec read_fill_command(const Space& space, const JsonNode& node, std::size_t own) {
  CommandSpec command = read_command(space, node);
  std::set<std::size_t> named = named_buffers(space.slots, command);
  if (named.erase(own) == 0) {
    node.fail(fmt::format("no argument holds \"{{{}}}\", the .npy file that the command must write",
                          space.buffers[own].name));
  }
  for (const std::size_t read : named) require_filled_before(space, node, read, own);
  return command;
}

void read_fill(Space& space, const JsonNode& node, std::size_t own) {
  const BufferSpec& buffer = space.buffers[own];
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
  if (!fill->is_object()) {
    Formula formula = read_formula(space, *fill, Sees::fill);
    for (const std::size_t slot : formula.reads) {
      if (space.slots.is_buffer(slot)) require_filled_before(space, *fill, slot - space.slots.buffers, own);
    }
    space.test.fills[own] = std::move(formula);
    return;
  }
  fill->allow_only({"file", "raw", "command"});
  const auto raw = fill->find("raw");
  const auto command = fill->find("command");
  if (int{raw.has_value()} + int{command.has_value()} + int{fill->find("file").has_value()} > 1)
    fill->fail("give only one of 'file', 'raw' and 'command'");
  if (command) {
    space.test.fills[own] = read_fill_command(space, *command, own);
  } else {
    space.test.fills[own] =
        read_path(space, raw ? *raw : fill->at("file", "give the path of a .npy file"), raw.has_value());
  }
}

void read_stream(Program& program, const JsonNode& node) {
  node.allow_only({"buffers", "items", "chunk", "queues", "host", "schedule"});
  const JsonNode streamed = node.at("buffers", "list the buffers that are copied a chunk at a time");
  if (streamed.items().empty()) streamed.fail("list at least one buffer");
  for (const auto& name : streamed.items()) {
    BufferSpec& buffer = program.buffers[read_buffer_name(program, name)];
    if (buffer.access == Access::scratch) name.fail("a scratch buffer is never copied, so it cannot be streamed");
    if (!buffer.image.empty() || buffer.structs || buffer.is_symbol)
      name.fail("images, symbols and buffers of structs cannot be streamed");
    buffer.streamed = true;
  }
  const auto formula_or_one = [&](std::string_view key) {
    const auto member = node.find(key);
    return member ? read_formula(program, *member) : read_formula(program, JsonNode(Json(1), node.place()));
  };
  program.stream = StreamSpec{
      read_formula(program, node.at("items", "give the number of equal parts that each streamed buffer has")),
      formula_or_one("chunk"), formula_or_one("queues"),
      read_choice(program, node, "host", "host memory", HostMemory::pinned),
      read_choice(program, node, "schedule", "schedule", Schedule::phases)};
}

}  // namespace

void read_buffers(Program& program, const JsonNode& root) {
  if (const auto buffers = root.find("buffers")) {
    for (const auto& buffer : buffers->members()) program.buffers.push_back(read_buffer(program, buffer));
  }
  if (const auto stream = root.find("stream")) read_stream(program, *stream);
}

void read_fills(Space& space, const JsonNode& root) {
  space.test.fills.resize(space.buffers.size());
  const auto buffers = root.find("buffers");
  for (std::size_t k = 0; k < space.buffers.size(); ++k) {
    if (const auto buffer = buffers ? buffers->find(space.buffers[k].name) : std::nullopt) read_fill(space, *buffer, k);
  }
}

}  // namespace cltune
