#include "report/failures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace cltune::report {
namespace {

constexpr std::size_t longest_text = std::size_t{32} << 10;
constexpr std::size_t room_for_texts = std::size_t{8} << 20;
constexpr std::size_t logs_always_kept = 3;

// Cuts the middle out of a long text: a compiler's first error is at the start, and a crash message is at the end.
std::string shortened(const std::string& text) {
  if (text.size() <= longest_text) return text;
  return fmt::format("{}\n[{} left out; `cltune results --json` has all]\n{}", text.substr(0, longest_text / 2),
                     count_of(text.size() - longest_text, "byte"), text.substr(text.size() - longest_text / 2));
}

struct Cause {
  const Failure* example;
  double timeout_s = 0;
  Json::Array rows;
  Json::Array details;
  Json::Array logs;
};

}  // namespace

std::string cause_pattern(Status status, std::string_view detail) {
  std::string pattern = keyword(status).append(first_line(detail));
  std::erase_if(pattern, [](unsigned char c) { return std::isdigit(c) != 0 || c == '.' || c == ',' || c == '-'; });
  return pattern;
}

std::size_t Texts::add(const std::string& text) {
  const auto [entry, is_new] = positions_.try_emplace(shortened(text), texts_.size());
  if (is_new) {
    texts_.emplace_back(entry->first);
    bytes_ += entry->first.size();
  }
  return entry->second;
}

std::optional<std::size_t> Texts::add_if_room(const std::string& text) {
  if (bytes_ >= room_for_texts && !text.empty() && !positions_.contains(shortened(text))) return std::nullopt;
  return add(text);
}

Json failure_causes(const std::vector<db::ResultRow>& rows, Texts& texts) {
  std::unordered_map<std::string, std::size_t> positions;
  std::vector<Cause> causes;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto& failure = rows[k].failure;
    if (!failure) continue;
    const auto [entry, is_new] = positions.try_emplace(cause_pattern(failure->status, failure->detail), causes.size());
    if (is_new) causes.push_back({&*failure});
    Cause& cause = causes[entry->second];
    cause.timeout_s = std::max(cause.timeout_s, rows[k].timeout_s);
    cause.logs.emplace_back(cause.rows.size() < logs_always_kept ? texts.add(failure->log)
                                                                 : texts.add_if_room(failure->log));
    cause.details.emplace_back(texts.add(failure->detail));
    cause.rows.emplace_back(k);
  }
  Json::Array listed;
  for (auto& cause : causes) {
    listed.emplace_back()
        .add("status", keyword(cause.example->status))
        .add("timeout_s", cause.timeout_s)
        .add("rows", std::move(cause.rows))
        .add("details", std::move(cause.details))
        .add("logs", std::move(cause.logs));
  }
  return {std::move(listed)};
}

}  // namespace cltune::report
