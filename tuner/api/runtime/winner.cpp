#include <fmt/core.h>

#include <utility>

#include "api/runtime/winner_data.hpp"
#include "core/values.hpp"
#include "space/source/flatten.hpp"
#include "space/source/passed_macros.hpp"
#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

const Value& value_of(const Winner::Data& data, std::string_view name) {
  const Parameters& parameters = data.answer.parameters;
  if (const auto found = parameters.find(std::string(name)); found != parameters.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& parameter : parameters) names.push_back(parameter.first);
  throw InputError(data.answer.program->name + ": " + unknown_word("parameter", name, names));
}

[[noreturn]] void wrong_type(const Winner::Data& data, std::string_view name, std::string_view wanted) {
  throw InputError(fmt::format("{}: the parameter '{}' is {}, which is not {}", data.answer.program->name, name,
                               to_json(value_of(data, name)).dump(), wanted));
}

}  // namespace

const char* to_string(Match match) { return Keywords<Match>::names.at(static_cast<std::size_t>(match)); }

Winner make_winner(Answer answer) {
  std::vector<Step> steps;
  for (const auto& planned : answer.plan.chunks.front().steps) {
    if (planned.kind != StepKind::kernel) continue;
    Step& step = steps.emplace_back(Step{
        planned.kernel, {planned.global.begin(), planned.global.end()}, {planned.local.begin(), planned.local.end()}});
    for (std::size_t k = 0; k < planned.arguments.size(); ++k) {
      if (const auto* local = std::get_if<LocalArgument>(&planned.arguments[k])) step.local_bytes[k] = local->bytes;
    }
  }
  return Winner(std::make_shared<const Winner::Data>(Winner::Data{std::move(answer), std::move(steps)}));
}

const Parameters& Winner::parameters() const { return data_->answer.parameters; }
Match Winner::match() const { return data_->answer.match; }
const std::string& Winner::options() const { return data_->answer.plan.options; }
const std::vector<Step>& Winner::steps() const { return data_->steps; }
const std::string& Winner::device() const { return data_->answer.device.name; }
const Problem& Winner::problem() const { return data_->answer.problem; }
CacheMode Winner::cache() const { return data_->answer.cache; }
bool Winner::verified() const { return data_->answer.verified; }
bool Winner::finished() const { return data_->answer.finished; }
const std::string& Winner::origin() const {
  static const std::string none;
  return data_->answer.origin ? data_->answer.origin->file : none;
}
const std::string& Winner::source() const { return data_->answer.program->source; }

std::optional<double> Winner::time_ms() const {
  return data_->answer.result ? std::optional(data_->answer.result->time.median) : std::nullopt;
}

std::size_t Winner::buffer_bytes(std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& buffer : data_->answer.plan.buffers) {
    if (buffer.name == name) return buffer.bytes();
    names.push_back(buffer.name);
  }
  throw InputError(data_->answer.program->name + ": " + unknown_word("buffer", name, names));
}

bool Winner::matches_source(std::string_view text) const {
  return !data_->answer.origin && same_code(normalise_text(text), source());
}

bool Winner::matches_files(const std::vector<std::string>& files,
                           const std::vector<std::string>& include_folders) const {
  std::vector<DataFile> sources;
  sources.reserve(files.size());
  for (const auto& file : files) sources.push_back({file, data_->answer.program->name});
  return same_code(flatten_source(sources, include_folders, {}, passed_macros(*data_->answer.program)).text,
                   source()) &&
         !data_->answer.origin;
}

const std::string& Winner::get_string(std::string_view name) const {
  const auto* text = std::get_if<std::string>(&value_of(*data_, name));
  if (text == nullptr) wrong_type(*data_, name, "a string");
  return *text;
}

double Winner::get_number(std::string_view name) const {
  const Value& value = value_of(*data_, name);
  if (std::holds_alternative<std::string>(value)) wrong_type(*data_, name, "a number");
  return expr::to_double(to_expr(value));
}

std::int64_t Winner::get_integer(std::string_view name, std::int64_t least, std::uint64_t most) const {
  const auto number = whole_number(to_expr(value_of(*data_, name)));
  if (!number || *number < least || *number > most) {
    wrong_type(*data_, name, fmt::format("an integer from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(*number);
}

}  // namespace cltune
