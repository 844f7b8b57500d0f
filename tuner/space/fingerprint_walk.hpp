#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "core/values.hpp"
#include "platform/files.hpp"
#include "space/read/formula_reader.hpp"
#include "space/source/source.hpp"
#include "space/test.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune {

template <class Named>
std::vector<const Named*> by_name(const std::vector<Named>& items) {
  std::vector<const Named*> sorted;
  sorted.reserve(items.size());
  for (const auto& item : items) sorted.push_back(&item);
  std::ranges::sort(sorted, [](const auto* a, const auto* b) { return a->name < b->name; });
  return sorted;
}

/// Takes parts of a space, and collects their digest and the slots that they read.
class FingerprintWalk {
 public:
  enum class Files { by_name, by_contents };

  explicit FingerprintWalk(const Program& program, Files files = Files::by_name) : program_(program), files_(files) {}

  const std::set<std::size_t>& reads() const { return reads_; }
  std::string digest() const { return fingerprint_.digest(); }

  void add_build_options() {
    for (const auto& macro : program_.macros) add("macro", macro.name, macro.formula);
    add("options", program_.options);
  }

  /// `contents` is what the walk is to know of the buffer's initial contents.
  void add_buffer(const BufferSpec& buffer, const Fill& contents) {
    add("buffer", buffer.name, buffer.type, buffer.size, keyword(buffer.access), buffer.memory, contents,
        buffer.streamed ? "streamed" : "resident");
    if (!buffer.image.empty()) add("image", buffer.image);
    if (buffer.is_symbol) add("symbol");
    add_if("normalized", buffer.normalized);
    add_if("struct", buffer.structs);
    if (buffer.structs) add_offsets(buffer.structs->fields, buffer.structs->bytes);
  }

  /// The same for a buffer that each call gives: only what the kernels see of it.
  void add_buffer_from_call(const BufferSpec& buffer) {
    add("from call", buffer.name, buffer.type, buffer.memory, buffer.streamed ? "streamed" : "resident",
        std::to_string(buffer.image.size()));
    if (buffer.is_symbol) add("symbol");
    add_if("normalized", buffer.normalized);
    add_if("struct", buffer.structs);
  }

  void add_launch() {
    if (const auto& stream = program_.stream)
      add("stream", stream->items, stream->chunk, stream->queues, stream->host, stream->schedule);
    add("launch", program_.steps);
  }

  void add_objective_and_parameters() {
    if (program_.objective) add("objective", program_.objective->formula);
    for (const auto* parameter : by_name(program_.parameters)) add("parameter", parameter->name);
  }

  /// Adds the variables that the parts so far have read. Those from a call are data, and count only if asked for.
  void add_variables(bool also_from_call = false) {
    for (const auto* variable : by_name(program_.variables)) {
      const std::size_t slot =
          program_.slots.variables + static_cast<std::size_t>(variable - program_.variables.data());
      if (reads_.contains(slot) && (also_from_call || !program_.from_call.contains(slot)))
        add("variable", variable->name, variable->formula);
    }
  }

  /// Adds the offsets that a struct states.
  void add_offsets(const std::vector<FieldSpec>& fields, std::optional<std::uint64_t> bytes) {
    if (bytes) add("bytes", std::to_string(*bytes));
    for (const FieldSpec& field : fields) {
      if (field.offset) add("offset", std::to_string(*field.offset));
      add_offsets(field.fields, field.bytes);
    }
  }

  /// A command's word that names a file beside the space is most likely its script.
  void add_scripts(const std::vector<Template>& words) {
    for (const auto& argument : words) {
      const std::string word = fixed_text(argument).value_or("");
      const std::string path = path_from(folder_of(program_.path), word);
      if (!word.starts_with('/') && is_file(path)) add(DataFile{path, argument.place});
    }
  }

  void add(const StepSpec& step) {
    add(step.kernel, step.counts_groups ? "groups" : "global", step.range, step.local, step.arguments);
    if (step.kind != StepKind::kernel) add(step.kind == StepKind::fill ? "fill" : "copy");
    if (!step.timed) add("untimed");
    if (!step.body.empty()) add("loop", step.body, step.index ? program_.slots.names[*step.index] : "");
    add_if("if", step.condition);
    add_if("repeat", step.repeat);
    add_if("until", step.until);
  }

  template <class First, class Second, class... Rest>
  void add(const First& first, const Second& second, const Rest&... rest) {
    add(first);
    add(second, rest...);
  }

  template <class T>
  void add(const std::vector<T>& items) {
    add(std::to_string(items.size()));
    for (const auto& item : items) add(item);
  }

  template <class... T>
  void add(const std::variant<T...>& choice) {
    add(std::to_string(choice.index()));
    std::visit([this](const auto& held) { this->add(held); }, choice);
  }

  template <class T>
  void add_if(const char* key, const std::optional<T>& value) {
    if (value) add(key, *value);
  }

  void add(const BufferTemplate& buffer) { add(buffer.name); }
  void add(const SamplerSpec& sampler) { add(sampler.address, sampler.filter, sampler.normalized); }
  void add(const StructSpec& spec) { add(spec.fields); }
  void add(const VerifyCommandSpec& verify) { add(verify.command); }
  void add(std::string_view text) { fingerprint_.add(text); }
  void add(std::monostate /*nothing*/) {}
  void add(const Template& text) { add(text.parts); }
  void add(const BufferArgument& argument) { add(program_.buffers[argument.buffer].name); }
  void add(const PartSpec& part) { add(program_.buffers[part.buffer].name, part.offset, part.size); }
  void add(const FunctionReference& reference) { add(reference.version); }
  void add(const LocalSpec& argument) { add(argument.bytes); }
  void add(const ValueSpec& argument) { add(argument.type, argument.value); }

  void add(const Formula& formula) {
    add(formula.expression.canonical());
    reads_.insert(formula.reads.begin(), formula.reads.end());
  }

  void add(const FieldSpec& field) {
    add("field", field.fields);
    add_if("type", field.type);
    add_if("count", field.count);
    add_if("value", field.value);
  }

  void add(const DataFile& file) {
    if (file.name) return add(file.raw ? "named raw" : "named", *file.name);
    if (files_ == Files::by_name) return;
    if (const auto& array = file.array) {
      return add("array", name_of(array->view().type),
                 cltune::digest({static_cast<const char*>(array->view().data), array->bytes()}));
    }
    if (file.raw) add("raw");
    try {
      add(cltune::digest(MappedFile(file.path).bytes()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", file.place, error.what()));
    }
  }

  void add(const CommandSpec& command) {
    add(command.arguments);
    add_scripts(command.arguments);
  }

  void add(const KernelReference& reference) { add(reference.steps, join(tokens_of(reference.source), " ")); }

  void add(const CheckSpec& check) {
    add(program_.buffers[check.buffer].name, check.reduce ? keyword(*check.reduce) : "", check.reference);
    add_if("rtol", check.rtol);
    add_if("atol", check.atol);
    add_if("total_atol", check.total_atol);
    add_if("named", check.named);
    add_if("first", check.first);
    if (check.unordered) add("unordered");
    for (const auto& [field, is_relative, amount] : check.field_tolerances)
      add(is_relative ? "rtol of" : "atol of", field, amount);
    add_if("complex", check.complex);
  }

 private:
  const Program& program_;
  Files files_;
  Fingerprint fingerprint_;
  std::set<std::size_t> reads_;
};

}  // namespace cltune
