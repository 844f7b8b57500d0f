#include "cli/range_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/display.hpp"
#include "cli/summary.hpp"
#include "core/values.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

std::string ranges_text(const SizeRanges& ranges, const Problem& problem) {
  std::vector<std::string> words;
  for (const auto& [name, size] : problem) {
    const auto range = ranges.find(name);
    words.push_back(range == ranges.end() ? fmt::format("{}={}", name, size)
                                          : fmt::format("{}={}..{}", name, range->second.first, range->second.second));
  }
  return join(words, " ");
}

void say_searches(std::vector<Report> searches) {
  std::sort(searches.begin(), searches.end(), [](const Report& a, const Report& b) { return a.problem < b.problem; });
  std::vector<std::vector<std::string>> rows{{"searched at", "measured", "failed"}};
  for (const auto& search : searches) {
    rows.push_back({to_text(search.problem), coverage_of(search).text(),
                    search.rejections.empty() ? "" : with_commas(search.rejections.size())});
  }
  say_table(rows, " rr");
  for (const auto& search : searches) {
    if (search.ranking.empty() && !search.rejections.empty())
      say(fmt::format("  Nothing is correct at {}: {}", to_text(search.problem),
                      first_line(search.rejections.front().detail)));
  }
}

}  // namespace

void say_range_summary(const RangeReport& report, const SizeRanges& ranges, const Arguments& arguments) {
  const Report& first = report.searched.front();
  if (report.sizes == 0) return say_summary(first, arguments);
  say(fmt::format("{} on {}, {}, {} cache", first.space, first.device, ranges_text(ranges, first.problem),
                  keyword(first.cache)));
  say();
  say_searches(report.searched);
  say();
  say(fmt::format("Portfolio, measured at {}:", count_of(report.sizes, "size")));
  std::vector<std::vector<std::string>> rows{{"", "parameters"}};
  for (const auto& parameters : report.portfolio) rows.push_back({std::to_string(rows.size()), to_text(parameters)});
  say_table(rows, "r");
  for (const auto& wrong : report.wrong) {
    say(fmt::format("  Left out: {}", to_text(wrong.parameters)));
    say(fmt::format("    {} {}", keyword(wrong.status), first_line(wrong.detail)));
  }
  if (const auto& served = report.served; served.mean_loss && served.worst_loss) {
    say(fmt::format("Between those sizes, a look-up loses about {:.3f}x, and at worst {:.2f}x.", *served.mean_loss,
                    *served.worst_loss));
  }
  if (report.is_cut_short) say("A larger --time or --budget would measure more sizes.");
  if (!first.verified) say(std::string("  ") + unverified_mark + ".");
  say();
  if (report.interrupted) say("Interrupted. Run the same command again to resume.");
  say("Results are in " + first.database);
}

}  // namespace cltune::cli
