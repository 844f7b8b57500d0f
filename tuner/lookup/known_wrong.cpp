#include "lookup/known_wrong.hpp"

#include "core/values.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

Value in_one_spelling(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return normal_form(text != nullptr ? value_of_word(std::string(trim(*text))) : value);
}

Parameters values_of(const std::set<std::string>& names, const Parameters& parameters) {
  Parameters values;
  for (const auto& [name, value] : parameters) {
    if (names.contains(name)) values[name] = in_one_spelling(value);
  }
  return values;
}

}  // namespace

KnownWrong::KnownWrong(const db::Reader& reader, db::Id measured_revision) {
  std::vector<db::FailureRow> rows = reader.wrong_results_of_revision(measured_revision);
  if (rows.empty()) return;
  for (auto& name : reader.parameter_names(measured_revision, /*only_varied=*/true)) varied_.insert(std::move(name));
  for (auto& row : rows) wrong_.try_emplace(values_of(varied_, row.parameters), std::move(row));
}

const db::FailureRow* KnownWrong::find(const Parameters& imported) const {
  const auto found = wrong_.find(values_of(varied_, imported));
  if (found == wrong_.end()) return nullptr;
  // The other parameters must agree too, where the import has them.
  bool shares_a_name = false;
  for (const auto& [name, value] : found->second.parameters) {
    const auto theirs = imported.find(name);
    if (theirs == imported.end()) continue;
    if (in_one_spelling(theirs->second) != in_one_spelling(value)) return nullptr;
    shares_a_name = true;
  }
  return shares_a_name ? &found->second : nullptr;
}

}  // namespace cltune
