#include "space/fingerprint.hpp"
#include "space/fingerprint_walk.hpp"
#include "support/json_node.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_file_names = 100'000;

std::string data_digest(const Scope& scope, const DataFile& file) {
  if (auto made = scope.made_array(file)) return std::move(made->digest);
  const std::string path = scope.path_of(file);
  const auto& in_memory = scope.program().in_memory;
  if (!in_memory || !in_memory->arrays.contains(path)) return digest(MappedFile(path).bytes());
  const SharedArray& array = *in_memory->arrays.at(path);
  return digest({static_cast<const char*>(array.view().data), array.bytes()});
}

// Adds each existing file that a name with expressions can stand for, over all values of the parameters that it reads.
void add_named_files(const Domain& domain, Scope scope, const DataFile* named, std::string_view role,
                     TestFingerprint& test) {
  if (named == nullptr || !named->name) return;
  const DataFile& file = *named;
  const Slots& slots = scope.program().slots;
  const Template& name = *file.name;
  std::vector<std::size_t> parameters;
  std::size_t combinations = 1;
  for (const std::size_t slot : reads_of(name)) {
    if (!slots.is_parameter(slot) || std::ranges::count(parameters, slot) > 0) continue;
    parameters.push_back(slot);
    if ((combinations *= domain.values()[slot - slots.parameters].size()) > max_file_names)
      scope.fail(file.place, {},
                 fmt::format("the name can take more than the limit of {}", count_of(max_file_names, "value")));
  }
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    std::size_t rest = combination;
    for (const std::size_t slot : parameters) {
      const auto& values = domain.values()[slot - slots.parameters];
      scope.set(slot, to_expr(values[rest % values.size()]));
      rest /= values.size();
    }
    try {
      for (const auto& part : name.parts) {
        if (const auto* formula = std::get_if<Formula>(&part)) scope.evaluate_with_variables(*formula);
      }
      const std::string part = fmt::format("{} {}", role, scope.text(name));
      if (test.parts.contains(part)) continue;
      test.parts.emplace(
          part, role == TestFingerprint::source ? scope.generated_source({file}).digest : data_digest(scope, file));
    } catch (const InputError&) {
      continue;  // The constraints may rule these values out. If they do not, the error comes again when it matters.
    }
  }
}

// The parameters that reach a reference kernel through a macro or an option, and that it takes from the default.
std::set<std::string> reference_parameters(const Space& space) {
  std::set<std::size_t> slots;
  for (const auto& check : space.test.checks) {
    const auto* reference = std::get_if<KernelReference>(&check.reference);
    if (reference == nullptr) continue;
    std::set<std::string> kernels;
    for_each_step(reference->steps, [&](const StepSpec& step) {
      if (!step.kernel.parts.empty()) kernels.insert(fixed_text(step.kernel).value_or(""));
    });
    const std::string& source = reference->source_files.empty() ? space.source : reference->source;
    const auto used = kernels.contains("") ? tokens_of(source) : tokens_for(source, kernels);
    for (const auto& macro : space.macros) {
      if (std::ranges::count(used, macro.name) > 0)
        slots.insert(macro.formula.reads.begin(), macro.formula.reads.end());
    }
    for (const auto& option : space.options) {
      for (const std::size_t slot : reads_of(option)) slots.insert(slot);
    }
  }
  for (const std::size_t slot : buffer_reads(space)) slots.erase(slot);
  std::set<std::string> names;
  for (const std::size_t slot : slots) {
    if (space.slots.is_parameter(slot)) names.insert(space.slots.names[slot]);
  }
  return names;
}

// The digests of all but the files whose names have expressions.
TestFingerprint fixed_parts(const Space& space) {
  FingerprintWalk fills(space, FingerprintWalk::Files::by_contents);
  FingerprintWalk checks = fills;
  FingerprintWalk expected = fills;
  for (const auto* buffer : by_name(space.buffers))
    fills.add(space.test.fills[static_cast<std::size_t>(buffer - space.buffers.data())]);
  // Other inputs come with other expected outputs, so those are no change of the check itself.
  for (CheckSpec check : space.test.checks) {
    if (std::holds_alternative<DataFile>(check.reference))
      expected.add(std::exchange(check.reference, FunctionReference()));
    checks.add(check);
  }
  if (space.test.allows_races) checks.add("allow_races");
  for (FingerprintWalk* walk : {&fills, &checks, &expected}) walk->add_variables();
  Fingerprint check_at;
  for (const auto& changes : space.test.check_at) check_at.add(to_text(changes));
  return {{{TestFingerprint::fills, fills.digest()},
           {TestFingerprint::checks, checks.digest()},
           {TestFingerprint::expected, expected.digest()},
           {TestFingerprint::check_at, check_at.digest()},
           {TestFingerprint::source, space.generator ? space.generator->digest : ""}}};
}

void add_parts_from_call(const Space& space, TestFingerprint& test) {
  FingerprintWalk arrays(space);
  FingerprintWalk lengths(space);
  for (const BufferSpec* buffer : by_name(space.buffers)) {
    if (!space.is_from_call(*buffer)) continue;
    arrays.add(keyword(buffer->access));
    if (buffer->structs) arrays.add_offsets(buffer->structs->fields, buffer->structs->bytes);
    for (const Formula& extent : buffer->image.empty() ? std::vector{buffer->size} : buffer->image)
      (extent.reads.empty() ? lengths : arrays).add(extent);
  }
  test.parts[TestFingerprint::values] = variables_from_call(space);
  test.parts[TestFingerprint::arrays] = arrays.digest();
  test.parts[TestFingerprint::lengths] = lengths.digest();
}

}  // namespace

bool TestFingerprint::differs(const TestFingerprint& other, std::string_view role) const {
  return std::ranges::any_of(parts, [&](const auto& part) {
    const auto theirs = other.parts.find(part.first);
    const bool counts = role.empty() ? part.first != code : part.first.starts_with(role);
    return counts && theirs != other.parts.end() && theirs->second != part.second;
  });
}

std::string TestFingerprint::text() const { return Json(Json::Object(parts.begin(), parts.end())).dump(); }

TestFingerprint TestFingerprint::parse(const std::string& text) {
  const Json json = Json::parse(text, text);
  TestFingerprint test;
  for (const auto& member : JsonNode(json, text).members()) test.parts[member.key()] = member.string();
  return test;
}

std::optional<std::string> stored_checks_digest(const Program& program) {
  Space space{program, stated_test(program)};
  std::ranges::fill(space.test.fills, Fill());
  const auto needs_no_file = [](const CheckSpec& check) {
    const auto* kernel = std::get_if<KernelReference>(&check.reference);
    return kernel != nullptr ? kernel->source_files.empty() : std::holds_alternative<Formula>(check.reference);
  };
  if (!std::ranges::all_of(space.test.checks, needs_no_file)) return std::nullopt;
  return fixed_parts(space).parts.at(TestFingerprint::checks);
}

TestFingerprint test_fingerprint(const Space& space, const Domain& domain, const Parameters& baseline) {
  TestFingerprint test = fixed_parts(space);
  if (!space.from_call.empty()) add_parts_from_call(space, test);
  if (space.in_memory && !space.in_memory->reference_code.empty())
    test.parts[TestFingerprint::code] = space.in_memory->reference_code;
  const std::set<std::string> names = reference_parameters(space);
  Parameters in_references = baseline;
  std::erase_if(in_references, [&](const auto& value) { return !names.contains(value.first); });
  if (!in_references.empty()) test.parts[TestFingerprint::baseline] = to_json(in_references).dump();

  std::vector<Scope> scopes{domain.scope()};
  for (const auto& changes : space.test.check_at)
    scopes.push_back(domain.scope().at(with_sizes(domain.scope().problem(), changes, space.path)));
  for (const auto& scope : scopes) {
    for (const auto& fill : space.test.fills)
      add_named_files(domain, scope, std::get_if<DataFile>(&fill), TestFingerprint::fills, test);
    for (const auto& check : space.test.checks)
      add_named_files(domain, scope, std::get_if<DataFile>(&check.reference), TestFingerprint::expected, test);
    if (!space.generator) continue;
    for (const auto& file : space.generator->files)
      add_named_files(domain, scope, &file, TestFingerprint::source, test);
  }
  return test;
}

}  // namespace cltune
