#include "space/fingerprint.hpp"

#include <array>
#include <filesystem>

#include "expr/syntax/tree.hpp"
#include "space/fingerprint_walk.hpp"

namespace cltune {
namespace {

// Walks all that a measurement depends on, in the order of format 1.
FingerprintWalk walk_whole_space(const Space& space, const std::string& source_digest, FingerprintWalk::Files files) {
  FingerprintWalk walk(space, files);
  space.generator ? walk.add("generator", space.generator->files) : walk.add("source", source_digest);
  if (space.test.source_command) walk.add(*space.test.source_command);
  walk.add_build_options();
  for (const auto* buffer : by_name(space.buffers))
    walk.add_buffer(*buffer, space.test.fills[static_cast<std::size_t>(buffer - space.buffers.data())]);
  walk.add_launch();
  walk.add("checks", space.test.checks);
  for (const auto& changes : space.test.check_at) walk.add("check_at", to_text(changes));
  walk.add_objective_and_parameters();
  walk.add_variables(/*also_from_call=*/true);
  return walk;
}

void add_source(const Program& program, FingerprintWalk& walk) {
  if (program.language == Language::cuda) walk.add("CUDA");
  program.generator ? walk.add("generator", program.generator->words) : walk.add("source", code_of(program.source));
}

void add_buffers(const Program& program, FingerprintWalk& walk) {
  for (const auto* buffer : by_name(program.buffers)) {
    if (program.is_from_call(*buffer)) {
      walk.add_buffer_from_call(*buffer);
      continue;
    }
    walk.add_buffer(*buffer, buffer->constant ? Fill(*buffer->constant) : Fill());
    if (buffer->needs_data) walk.add("given by the caller");
  }
}

struct ProgramPart {
  const char* name;
  void (*add)(const Program&, FingerprintWalk&);
};

constexpr std::array<ProgramPart, 5> program_parts{{
    {"the source", add_source},
    {"the macros or options", [](const Program&, FingerprintWalk& walk) { walk.add_build_options(); }},
    {"the buffers", add_buffers},
    {"the launch", [](const Program&, FingerprintWalk& walk) { walk.add_launch(); }},
    {"the objective or the parameters' names",
     [](const Program&, FingerprintWalk& walk) { walk.add_objective_and_parameters(); }},
}};

std::string digest_of(const Program& program, std::span<const ProgramPart> parts) {
  FingerprintWalk walk(program);
  for (const ProgramPart& part : parts) part.add(program, walk);
  walk.add_variables();
  return walk.digest();
}

}  // namespace

std::string fingerprint_of(const Program& program) { return digest_of(program, program_parts); }

std::vector<std::string> differing_parts(const Program& a, const Program& b) {
  std::vector<std::string> names;
  for (const ProgramPart& part : program_parts) {
    if (digest_of(a, {&part, 1}) != digest_of(b, {&part, 1})) names.emplace_back(part.name);
  }
  return names;
}

std::set<std::size_t> reads_beyond_arguments(Program program) {
  for (StepSpec& step : program.steps) {
    std::erase_if(step.arguments, [](const ArgumentSpec& argument) {
      const auto* value = std::get_if<ValueSpec>(&argument);
      const auto* fields = std::get_if<StructSpec>(&argument);
      const Formula* whole = value != nullptr ? &value->value
                             : fields != nullptr && fields->fields.size() == 1 && fields->fields[0].value
                                 ? &*fields->fields[0].value
                                 : nullptr;
      return whole != nullptr && whole->expression.tree().root.op == expr::Op::slot && whole->reads.size() == 1;
    });
  }
  FingerprintWalk walk(program);
  for (const ProgramPart& part : program_parts) part.add(program, walk);
  for (const BufferSpec& buffer : program.buffers) walk.add_buffer(buffer, {});
  for (const auto& parameter : program.parameters) walk.add(parameter.formula);
  walk.add(program.constraints);
  return walk.reads();
}

std::string generator_digest(const Program& program) {
  if (!program.generator) return "";
  FingerprintWalk walk(program, FingerprintWalk::Files::by_contents);
  // An embedded space lies among its files in memory, and gets the digest that those files have on a disk.
  const bool is_embedded = program.in_memory && program.in_memory->sources.contains(program.path);
  const auto add_embedded = [&](const std::filesystem::path& path) {
    if (!is_embedded) return;
    const auto held = program.in_memory->sources.find(path.lexically_normal());
    if (held != program.in_memory->sources.end()) walk.add(digest(held->second));
  };
  walk.add_scripts(program.generator->words);
  for (const auto& word : program.generator->words)
    add_embedded(path_from(folder_of(program.path), fixed_text(word).value_or("")));
  for (const auto& file : program.generator->files) {
    if (!file.name) is_file(file.path) ? walk.add(file) : add_embedded(file.path);
  }
  return walk.digest() == Fingerprint().digest() ? "" : walk.digest();
}

std::string format_1_fingerprint(const Space& space, const std::string& source_digest) {
  return walk_whole_space(space, source_digest, FingerprintWalk::Files::by_contents).digest();
}

std::set<std::size_t> measurement_reads(const Space& space) {
  return walk_whole_space(space, "", FingerprintWalk::Files::by_name).reads();
}

std::set<std::size_t> buffer_reads(const Space& space) {
  FingerprintWalk walk(space);
  for (std::size_t k = 0; k < space.buffers.size(); ++k) walk.add_buffer(space.buffers[k], space.test.fills[k]);
  return walk.reads();
}

std::set<std::size_t> step_reads(const Program& program, const StepSpec& step) {
  FingerprintWalk walk(program);
  walk.add(step);
  return walk.reads();
}

std::vector<bool> compiled_parameters(const Program& program) {
  FingerprintWalk walk(program);
  walk.add_build_options();
  if (program.language == Language::cuda)
    for_each_step(program.steps, [&](const StepSpec& step) { walk.add(step.kernel); });
  // A generated source may name any parameter.
  std::vector<bool> is_compiled;
  is_compiled.reserve(program.parameters.size());
  for (std::size_t k = 0; k < program.parameters.size(); ++k)
    is_compiled.push_back(program.generator || walk.reads().contains(program.slots.parameters + k));
  return is_compiled;
}

bool uses_device(const Space& space) {
  std::set<std::size_t> reads = measurement_reads(space);
  const auto add = [&](const Formula& formula) { reads.insert(formula.reads.begin(), formula.reads.end()); };
  for (const auto& parameter : space.parameters) add(parameter.formula);
  for (const auto& variable : space.variables) add(variable.formula);
  for (const auto& constraint : space.constraints) add(constraint);
  if (space.bytes) add(*space.bytes);
  if (space.flops) add(*space.flops);
  return !reads.empty() && *reads.begin() < space.slots.problem;
}

}  // namespace cltune
