#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "space/t1/contents.hpp"
#include "support/text.hpp"

namespace cltune::t1 {
namespace {

// KTT uses this both as its default threshold and as the error below which it makes no relative comparison.
constexpr double small_error = 1e-4;

struct Buffer {
  std::string given_name;
  std::string name;
  Type type;
  std::string size;
  bool is_written = false;
  bool is_filled = true;
  std::optional<Json> fill;
  bool is_symbol = false;
};

class ArgumentReader {
 public:
  ArgumentReader(Reader& reader, Dialect dialect, const std::set<std::string>& identifiers)
      : reader_(reader), dialect_(dialect), identifiers_(identifiers) {}

  void add_argument(const JsonNode& node) {
    if (!reader_.is_cuda() || reader_.word(node, {"MemoryType"}) != "symbol")
      reader_.trace(fmt::format("launch.args[{}]", result_.args.size()), node);
    // If this argument cannot be translated, the "?" stays, so the later arguments keep their positions.
    result_.args.emplace_back("?");
    const auto name = reader_.find(node, {"Name"});
    const Type type = read_type(reader_, node);
    const auto size = reader_.find(node, {"Size", "length"});
    std::string memory = reader_.word(node, {"MemoryType"}, size ? "vector" : "scalar");
    if (memory == "symbol" && reader_.is_cuda()) {
      add_buffer(node, reader_.at(node, {"Name"}, "name the kernel's variable").string(), type, /*is_symbol=*/true);
      result_.args.pop_back();
      return;
    }
    if (memory == "symbol") {
      memory = size && reader_.expression(*size, Use::size) != "1" ? "vector" : "scalar";
      reader_.warn(node, fmt::format("OpenCL has no symbols, so it is passed as a {} argument", memory));
    }
    if (memory == "vector") {
      // In OpenCL the signature says what is constant memory. In CUDA such an argument also fills its namesake.
      const bool is_constant = reader_.word(node, {"MemType"}) == "constant";
      add_buffer(node, name ? name->string() : "", type,
                 is_constant && reader_.is_cuda() && name && identifiers_.contains(name->string()));
    } else if (memory == "local") {
      const std::string count =
          reader_.expression(reader_.at(node, {"Size", "length"}, "count its elements"), Use::size);
      result_.args.back() = Json().add("local", fmt::format("{} * {}", type.bytes(), bracketed(count)));
      reader_.find(node, {"AccessType"});
    } else if (memory == "scalar") {
      if (type.custom_bytes > 0) node.fail("cltune cannot pass a custom type by value");
      result_.args.back() = Json().add(name_of(type.element), read_value(reader_, node));
      reader_.find(node, {"AccessType"});
    } else {
      reader_.at(node, {"MemoryType"}, "").fail_type("Scalar, Vector, Local or Symbol");
    }
  }

  void add_reference(const JsonNode& node) {
    reader_.find(node, {"Name"});
    Buffer& buffer = target_of(reader_.at(node, {"TargetName"}, "name the argument that it is compared with"));
    const Fill fill = read_fill_type(reader_, node);
    if (fill == Fill::none || fill == Fill::random) {
      node.fail("a reference needs the FillType Constant, Generator or BinaryRaw");
    }
    const Json contents = read_contents(reader_, node, fill, buffer.type, dialect_);
    Json check = Json::Object{{"buffer", buffer.name}};
    fill == Fill::raw ? check.add("raw", *contents.find("raw")) : check.add("expected", contents);
    add_tolerance(node, buffer, check);
    buffer.is_written = true;
    const std::string path = fmt::format("check[{}]", result_.checks.size());
    reader_.trace(path, node);
    if (const auto source = reader_.find(node, {"DataSource"})) {
      reader_.trace(path + (fill == Fill::raw ? ".raw" : ".expected"), *source);
    }
    result_.checks.push_back(std::move(check));
  }

  Arguments finish() {
    for (const auto& buffer : buffers_) {
      // An output that the file fills keeps that fill, as the kernel may add to it or write only a part.
      const char* access = !buffer.is_written ? "in" : buffer.is_filled ? "inout" : "out";
      Json json =
          Json::Object{{"type", name_of(buffer.type.element)}, {"size", to_json(buffer.size)}, {"access", access}};
      if (buffer.is_symbol) json.add("symbol", true);
      if (buffer.fill) json.add("fill", *buffer.fill);
      result_.buffers.emplace_back(buffer.name, std::move(json));
    }
    return std::move(result_);
  }

 private:
  void add_buffer(const JsonNode& node, const std::string& given_name, const Type& type, bool is_symbol) {
    const std::string access = reader_.word(node, {"AccessType"}, is_symbol ? "readonly" : "readwrite");
    if (access != "readonly" && access != "writeonly" && access != "readwrite") {
      reader_.at(node, {"AccessType"}, "").fail_type("ReadOnly, WriteOnly or ReadWrite");
    }
    const auto output = reader_.find(node, {"Output"});
    const bool is_scalar =
        is_symbol && !reader_.find(node, {"Size", "length"}) && read_fill_type(reader_, node) != Fill::raw;
    Buffer buffer{.given_name = given_name,
                  .type = type,
                  .size = is_scalar ? "1" : read_size(node, type),
                  .is_symbol = is_symbol};
    buffer.name = reader_.fresh_name(given_name.empty() ? fmt::format("arg{}", result_.args.size() - 1) : given_name);
    if (is_symbol && buffer.name != given_name)
      node.fail(fmt::format("the name '{}' is taken, so cltune cannot fill that variable; rename it", given_name));
    buffer.is_written = access != "readonly" || (output && !is_blank(output->json()));
    const std::string path = "buffers." + buffer.name;
    reader_.trace(path, node);
    if (const auto size = reader_.find(node, {"Size", "length"})) reader_.trace(path + ".size", *size);
    reader_.attempt(node, [&] {
      const Fill fill = read_fill_type(reader_, node);
      buffer.is_filled = fill != Fill::none || access != "writeonly";
      if (buffer.is_filled) buffer.fill = read_contents(reader_, node, fill, type, dialect_);
      if (fill == Fill::none && buffer.is_filled) reader_.warn(node, "it has no contents, so it is filled with 0");
      if (fill == Fill::raw || fill == Fill::generator)
        reader_.trace(path + ".fill", reader_.at(node, {"DataSource"}, ""));
    });
    result_.args.back() = buffer.name;
    buffers_.push_back(std::move(buffer));
  }

  // In elements of the buffer's OpenCL type.
  std::string read_size(const JsonNode& node, const Type& type) {
    if (!reader_.find(node, {"Size", "length"}) && read_fill_type(reader_, node) == Fill::raw) {
      const JsonNode file = raw_file(reader_, node);
      std::error_code error;
      const std::uintmax_t bytes = std::filesystem::file_size(reader_.local_path(file.string()), error);
      if (error) file.fail(fmt::format("cannot read {}: {}", reader_.local_path(file.string()), error.message()));
      return std::to_string(bytes / type.element.bytes());
    }
    const std::string size = reader_.expression(reader_.at(node, {"Size", "length"}, "count its elements"), Use::size);
    return type.custom_bytes > 0 ? fmt::format("{} * {}", type.custom_bytes, bracketed(size)) : size;
  }

  Buffer& target_of(const JsonNode& target) {
    std::vector<std::string> names;
    for (auto& buffer : buffers_) {
      if (buffer.given_name.empty()) continue;
      if (buffer.given_name == target.string()) return buffer;
      names.push_back(buffer.given_name);
    }
    target.fail(unknown_word("Vector argument", target.string(), names));
  }

  void add_tolerance(const JsonNode& node, const Buffer& buffer, Json& check) {
    const std::string method = reader_.word(node, {"ValidationMethod"}, "sidebysidecomparison");
    const auto given = reader_.find(node, {"ValidationThreshold"});
    const double threshold = given ? read_number(*given) : small_error;
    if (threshold < 0) given->fail_type("a threshold from 0 up");
    if (!is_floating(buffer.type.element.scalar)) {
      if (given && threshold >= 1) reader_.warn(*given, "it is ignored: integers are compared exactly, as in KTT");
    } else if (method == "sidebysidecomparison") {
      check.add("rtol", 0).add("atol", threshold);
    } else if (method == "sidebysiderelativecomparison") {
      check.add("rtol", threshold).add("atol", small_error);
    } else if (method == "absolutedifference") {
      check.add("rtol", 0).add("total_atol", threshold);
    } else {
      reader_.at(node, {"ValidationMethod"}, "")
          .fail_type("SideBySideComparison, SideBySideRelativeComparison or AbsoluteDifference");
    }
  }

  Reader& reader_;
  Dialect dialect_;
  const std::set<std::string>& identifiers_;
  std::vector<Buffer> buffers_;
  Arguments result_;
};

// Early KTT files number their arguments.
std::vector<JsonNode> in_kernel_order(Reader& reader, const std::vector<JsonNode>& nodes) {
  std::vector<std::pair<double, std::size_t>> order;
  for (const auto& node : nodes) {
    const auto number = reader.find(node, {"Order"});
    order.emplace_back(number ? read_number(*number) : static_cast<double>(order.size()), order.size());
  }
  std::ranges::sort(order);
  std::vector<JsonNode> sorted;
  sorted.reserve(nodes.size());
  for (const auto& entry : order) sorted.push_back(nodes[entry.second]);
  return sorted;
}

}  // namespace

Arguments read_arguments(Reader& reader, const JsonNode& kernel, Dialect dialect,
                         const std::set<std::string>& identifiers) {
  ArgumentReader arguments(reader, dialect, identifiers);
  for (const auto& node : in_kernel_order(reader, reader.items(kernel, {"Arguments"}))) {
    reader.attempt(node, [&] { arguments.add_argument(node); });
  }
  for (const auto& node : reader.items(kernel, {"ReferenceArguments"})) {
    reader.attempt(node, [&] { arguments.add_reference(node); });
  }
  return arguments.finish();
}

}  // namespace cltune::t1
