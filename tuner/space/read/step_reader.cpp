#include "space/read/step_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "expr/syntax/tree.hpp"
#include "space/fingerprint.hpp"
#include "space/read/names_reader.hpp"
#include "space/read/struct_reader.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_written_steps = 256;

SamplerSpec read_sampler(const Program& program, const JsonNode& node) {
  if (!node.is_object()) node.fail_type(R"(a sampler such as {"address": "clamp_to_edge", "filter": "nearest"})");
  node.allow_only({"address", "filter", "normalized"});
  const auto normalized = node.find("normalized");
  return {read_choice(program, node, "address", "address mode", Addressing::clamp_to_edge),
          read_choice(program, node, "filter", "filter", Filtering::nearest),
          normalized ? read_formula(program, *normalized) : Formula()};
}

PartSpec read_part(const Program& program, const JsonNode& node) {
  if (!node.is_object()) node.fail_type(R"(a part such as {"of": "x", "offset": 64, "size": 256})");
  node.allow_only({"of", "offset", "size"});
  const JsonNode name = node.at("of", "name the buffer");
  const std::size_t buffer = read_buffer_name(program, name);
  if (!program.buffers[buffer].image.empty() || program.buffers[buffer].streamed)
    name.fail("an image or a streamed buffer can be passed only whole");
  return {buffer, read_formula(program, node.at("offset", "give the part's first element"), Sees::stream),
          read_formula(program, node.at("size", "give the part's number of elements"), Sees::stream)};
}

ArgumentSpec read_argument(const Program& program, const JsonNode& node) {
  if (node.is_null()) {
    // A driver takes a handle of zeros as a null pointer.
    const Json zero(0);
    return ValueSpec{read_type(program, node, "ulong"), read_value(program, JsonNode(zero, node.place()))};
  }
  if (node.is_string()) {
    const bool is_value = std::ranges::count(program.slots.names, node.string()) > 0;
    const std::string hint = fmt::format("; a value needs its type, as in {{\"uint\": \"{}\"}}", node.string());
    return read_buffer_argument(program, node, Sees::stream, is_value ? hint : "");
  }
  if (!node.is_object() || node.members().size() != 1) {
    node.fail_type(R"(a buffer's name, one value such as {"uint": "n"}, or {"local": bytes})");
  }
  const JsonNode member = node.members().front();
  if (member.key() == "sampler") return read_sampler(program, member);
  if (member.key() == "part") return read_part(program, member);
  if (member.key() == "struct") return read_struct_value(program, member);
  Formula value = read_value(program, member);
  if (member.key() == "local") return LocalSpec{std::move(value)};
  return ValueSpec{read_type(program, member, member.key()), std::move(value)};
}

std::vector<Formula> read_sizes(const Program& program, const JsonNode& node) {
  std::vector<Formula> sizes;
  for (const auto& item : node.items()) sizes.push_back(read_formula(program, item, Sees::stream));
  if (sizes.empty() || sizes.size() > 3) node.fail(fmt::format("give 1 to 3 dimensions, not {}", sizes.size()));
  return sizes;
}

class StepReader {
 public:
  StepReader(const Program& program, bool of_reference) : program_(program), of_reference_(of_reference) {}

  std::vector<StepSpec> steps(const JsonNode& node) {
    const auto items = node.items();
    if (items.empty() || (written_ += items.size()) > max_written_steps)
      node.fail(fmt::format("give 1 to {} steps", max_written_steps));
    std::vector<StepSpec> all;
    all.reserve(items.size());
    for (const auto& item : items) all.push_back(step(item));
    return all;
  }

 private:
  StepSpec step(const JsonNode& node) {
    StepSpec spec{.place = node.place()};
    if (node.find("steps") || node.find("repeat") || node.find("until")) {
      read_loop(node, spec);
    } else if (node.find("fill")) {
      node.allow_only({"fill", "value", "if", "timed"});
      spec.kind = StepKind::fill;
      spec.arguments = {written_buffer(node.at("fill", "")),
                        ValueSpec{{}, read_value(program_, node.at("value", "give the value of every element"))}};
    } else if (node.find("copy")) {
      node.allow_only({"copy", "to", "if", "timed"});
      spec.kind = StepKind::copy;
      spec.arguments = {read_buffer_argument(program_, node.at("copy", ""), Sees::stream),
                        written_buffer(node.at("to", "name the destination"))};
    } else {
      read_kernel_call(node, spec);
    }
    if (const auto condition = node.find("if")) spec.condition = read_formula(program_, *condition, Sees::stream);
    spec.timed = read_flag(node, "timed", true);
    if (program_.stream && !of_reference_ && (spec.kind != StepKind::kernel || !spec.body.empty() || !spec.timed))
      node.fail("a space that has a 'stream' can have only timed kernel steps");
    require_open_indices(node, spec);
    return spec;
  }

  void read_kernel_call(const JsonNode& node, StepSpec& step) const {
    std::vector<std::string> keys{"kernel", "groups", "global", "local", "args", "if", "timed"};
    if (of_reference_) keys.emplace_back("source");
    node.allow_only(keys);
    const JsonNode kernel = node.at("kernel", "give the kernel's name");
    step.kernel = read_template(program_, kernel, kernel.string(), Sees::stream);
    const auto groups = node.find("groups");
    const auto global = node.find("global");
    if (groups.has_value() == global.has_value()) {
      node.fail("give exactly one of 'groups' (workgroups) and 'global' (work-items)");
    }
    step.counts_groups = groups.has_value();
    step.range = read_sizes(program_, groups ? *groups : *global);
    if (const auto local = node.find("local")) {
      step.local = read_sizes(program_, *local);
      if (step.local.size() != step.range.size()) {
        local->fail(fmt::format("it has {}, but '{}' has {}", count_of(step.local.size(), "dimension"),
                                groups ? "groups" : "global", step.range.size()));
      }
    } else if (program_.language == Language::cuda) {
      node.fail("the key 'local' is missing: CUDA needs the size of a block");
    } else if (groups) {
      node.fail("'groups' needs 'local'; to let the driver choose the local size, give 'global' instead");
    }
    for (const auto& argument : node.at("args", "list the kernel's arguments in order").items())
      step.arguments.push_back(read_argument(program_, argument));
    if (program_.language == Language::cuda) check_cuda_call(node, step);
  }

  void check_cuda_call(const JsonNode& node, const StepSpec& step) const {
    if (std::ranges::any_of(reads_of(step.kernel), [&](std::size_t slot) { return slot >= program_.slots.stream; }))
      node.at("kernel", "")
          .fail(
              "a CUDA kernel is chosen before the build, so its name cannot depend on a loop's index or a chunk; give "
              "a step for each, with 'if'");
    const std::vector<JsonNode> nodes = node.at("args", "").items();
    const auto is_image = [&](std::size_t buffer) { return !program_.buffers[buffer].image.empty(); };
    bool has_local = false;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      if (std::holds_alternative<LocalSpec>(step.arguments[k]) && std::exchange(has_local, true))
        nodes[k].fail("a CUDA kernel has one piece of dynamic shared memory; give all its bytes at once");
      if (std::holds_alternative<SamplerSpec>(step.arguments[k]) &&
          (k == 0 || std::ranges::none_of(buffers_of(step.arguments[k - 1]), is_image)))
        nodes[k].fail("in CUDA a sampler is part of a texture object, so it must follow its image");
    }
  }

  // A whole buffer is always true and never equal to a number, so a loop that tested one would not end as meant.
  void require_elements(const expr::Node& test, const JsonNode& until) const {
    if (test.op == expr::Op::slot && program_.slots.is_buffer(test.number))
      until.fail(fmt::format("'{0}' is a whole buffer; test an element, such as {0}[0]", test.name));
    const bool compares = test.op == expr::Op::compare && test.comparisons.back() < expr::Comparison::in;
    if (compares || test.op == expr::Op::logical_not || test.op == expr::Op::logical_and ||
        test.op == expr::Op::logical_or) {
      for (const auto& operand : test.children) require_elements(operand, until);
    }
  }

  void read_loop(const JsonNode& node, StepSpec& loop) {
    node.allow_only({"repeat", "until", "index", "steps", "swap", "if", "timed"});
    if (const auto repeat = node.find("repeat")) loop.repeat = read_formula(program_, *repeat, Sees::stream);
    if (const auto until = node.find("until")) {
      loop.until = read_formula(program_, *until, Sees::buffers_and_loops);
      require_elements(loop.until->expression.tree().root, *until);
    }
    if (!loop.repeat && !loop.until) node.fail("a loop needs 'repeat' (a number of passes), 'until', or both");
    if (const auto index = node.find("index")) {
      const auto& names = program_.slots.names;
      loop.index = static_cast<std::size_t>(std::ranges::find(names, index->string()) - names.begin());
      if (!open_indices_.insert(*loop.index).second) index->fail("a loop around this one has the same index");
    }
    loop.body = steps(node.at("steps", "list the steps of one pass"));
    if (loop.index) open_indices_.erase(*loop.index);
    const auto swap = node.find("swap");
    if (!swap) return;
    const bool several = !swap->items().empty() && swap->items().front().is_array();
    for (const auto& pair : several ? swap->items() : std::vector{*swap}) {
      if (pair.items().size() != 2) pair.fail(R"(give two buffers, as in ["a", "b"], or a list of such pairs)");
      for (const auto& name : pair.items()) loop.arguments.push_back(written_buffer(name));
    }
  }

  ArgumentSpec written_buffer(const JsonNode& node) const {
    ArgumentSpec buffer = read_buffer_argument(program_, node, Sees::stream);
    const auto* fixed = std::get_if<BufferArgument>(&buffer);
    if (fixed != nullptr && program_.buffers[fixed->buffer].access == Access::in)
      node.fail(
          fmt::format(R"('{}' is an "in" buffer, which must not change; make it "inout" or "scratch")", node.string()));
    return buffer;
  }

  // A loop's own index exists in its steps and in its `until`.
  void require_open_indices(const JsonNode& node, StepSpec step) const {
    const auto require = [&](std::size_t slot) {
      if (slot > program_.slots.index && !open_indices_.contains(slot))
        node.fail(fmt::format("the index '{}' exists only inside its loop", program_.slots.names[slot]));
    };
    for (const std::size_t slot : std::exchange(step.until, std::nullopt).value_or(Formula()).reads) {
      if (slot != step.index) require(slot);
    }
    step.body.clear();
    for (const std::size_t slot : step_reads(program_, step)) require(slot);
  }

  const Program& program_;
  bool of_reference_;
  std::size_t written_ = 0;
  std::set<std::size_t> open_indices_;
};

}  // namespace

std::vector<StepSpec> read_steps(const Program& program, const JsonNode& node, bool of_reference) {
  return StepReader(program, of_reference).steps(node);
}

std::vector<JsonNode> loop_indices(const JsonNode& node) {
  std::vector<JsonNode> indices;
  for (const auto& step : node.items()) {
    if (!step.is_object()) continue;
    if (const auto index = step.find("index")) indices.push_back(*index);
    for (const char* key : {"steps", "kernel"}) {
      const auto inner = step.find(key);
      for (auto& index : inner ? loop_indices(*inner) : std::vector<JsonNode>()) indices.push_back(std::move(index));
    }
  }
  return indices;
}

}  // namespace cltune
