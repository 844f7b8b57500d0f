#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <cltune/error.hpp>

#include "space/t1/sections.hpp"

namespace cltune::t1 {
namespace {

// A run ends at the first limit that it reaches.
template <class T>
void tighten(std::optional<T>& limit, T value) {
  limit = std::min(value, limit.value_or(value));
}

void read_limit(Reader& reader, const JsonNode& node) {
  const std::string type = reader.word(node, {"Type"});
  const JsonNode value = reader.at(node, {"BudgetValue"}, "give the limit");
  const double number = read_number(value);
  SearchRequest& search = reader.result.search;
  if (type == "configurationcount") {
    if (number < 1) value.fail_type("1 or more configurations");
    tighten(search.count, static_cast<std::uint64_t>(std::min(number, 0x1p63)));
  } else if (type == "configurationfraction") {
    if (number <= 0 || number > 1) value.fail_type("a fraction above 0 and up to 1");
    tighten(search.fraction, number);
  } else if (type == "tuningduration") {
    if (number <= 0) value.fail_type("a positive number of seconds");
    tighten(search.seconds, number);
  } else {
    node.fail("the Type is none of TuningDuration, ConfigurationCount and ConfigurationFraction");
  }
}

void read_strategy(Reader& reader, const JsonNode& node) {
  static const std::map<std::string, std::string> strategies{
      {"deterministic", "exhaustive"}, {"brute_force", "exhaustive"}, {"random", "random"},
      {"random_sample", "random"},     {"bayes_opt", "model"},        {"genetic_algorithm", "evolutionary"},
      {"diff_evo", "evolutionary"}};
  const std::string name = reader.word(node, {"Name"});
  if (name.empty()) return;
  const auto known = strategies.find(name);
  if (known == strategies.end()) {
    node.fail(fmt::format("cltune has no strategy like '{}'", reader.at(node, {"Name"}, "").string()));
  }
  reader.result.search.strategy = known->second;
}

}  // namespace

void read_search(Reader& reader, const JsonNode& root) {
  const auto leniently = [&](Keys keys, auto read) {
    for (const auto& node : reader.items(root, keys)) {
      try {
        read(reader, node);
      } catch (const InputError& error) {
        reader.result.warnings.push_back(fmt::format("{}; it is ignored", error.what()));
      }
    }
  };
  leniently({"Budget"}, read_limit);
  leniently({"Search"}, read_strategy);
}

}  // namespace cltune::t1
