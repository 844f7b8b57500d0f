#include "lookup/revision.hpp"

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "lookup/stored_space.hpp"
#include "space/constraints/enumeration.hpp"
#include "space/fingerprint.hpp"
#include "space/read/formula_reader.hpp"
#include "space/source/source.hpp"
#include "support/hash.hpp"

namespace cltune {
namespace {

// The parameters that reach a reference kernel through a macro or an option, and that it takes from the default.
std::set<std::string> reference_parameters(const Space& space) {
  std::set<std::size_t> slots;
  for (const auto& check : space.checks) {
    const auto* reference = std::get_if<KernelReference>(&check.reference);
    if (reference == nullptr) continue;
    std::set<std::string> kernels;
    for (const auto& step : reference->steps) kernels.insert(fixed_text(step.kernel).value_or(""));
    const std::string& source = reference->source_files.empty() ? space.source : reference->source;
    const auto used = kernels.contains("") ? identifiers_of(source) : identifiers_for(source, kernels);
    for (const auto& macro : space.macros) {
      if (used.contains(macro.name)) slots.insert(macro.formula.reads.begin(), macro.formula.reads.end());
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

Parameters baseline_values(const Space& space, const Problem& problem, const DeviceInfo& device,
                           const std::set<std::string>& names) {
  try {
    const Domain domain(Scope(space, problem, device));
    Parameters values = baseline_of(domain, Enumeration(domain));
    std::erase_if(values, [&](const auto& value) { return !names.contains(value.first); });
    return values;
  } catch (const InputError&) {
    return {};  // This device rules the space out.
  }
}

}  // namespace

std::string revision_fingerprint(const db::Reader& reader, const Space& space) {
  const auto stored = reader.space(space.name, space.fingerprint);
  if (!stored || stored->definition == space.definition) return space.fingerprint;
  const std::set<std::string> names = reference_parameters(space);
  const auto tunings = reader.tunings(stored->id);
  if (names.empty() || tunings.empty()) return space.fingerprint;
  // Both definitions are evaluated for one stored tuning, so that every run and look-up gets the same answer.
  const Problem& problem = tunings.back().problem;
  const DeviceInfo device = reader.devices().at(tunings.back().device);
  const Parameters now = baseline_values(space, problem, device, names);
  if (now == baseline_values(restore(*stored).space, problem, device, names)) return space.fingerprint;
  return Fingerprint().add(space.fingerprint).add(to_json(now).dump()).digest();
}

std::vector<std::pair<db::Id, db::Id>> newly_unchecked(const db::Reader& reader, const db::SpaceRow& stored,
                                                       const Space& space) {
  std::vector<std::pair<db::Id, db::Id>> unchecked;
  if (space.check_at.empty() || stored.definition == space.definition) return unchecked;
  const Space before = restore(stored).space;
  const auto devices = reader.devices();
  for (const auto& tuning : reader.tunings(stored.id)) {
    const auto was_skipped = [&](const Problem& changes, const Parameters& parameters) {
      try {
        const Problem there = with_sizes(tuning.problem, changes, space.path);
        const DeviceInfo& device = devices.at(tuning.device);
        return admits(Scope(space, there, device), parameters) && !admits(Scope(before, there, device), parameters);
      } catch (const InputError&) {
        return true;
      }
    };
    for (const auto& row : reader.results(tuning.id)) {
      const auto skipped = [&](const Problem& changes) { return was_skipped(changes, row.parameters); };
      if (row.right_at_other_sizes && std::any_of(space.check_at.begin(), space.check_at.end(), skipped))
        unchecked.emplace_back(tuning.id, row.configuration);
    }
  }
  return unchecked;
}

}  // namespace cltune
