#include "tuning/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/values.hpp"
#include "space/plan/planner.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_advice = 3;
constexpr double share_at_the_ceiling = 0.9;
constexpr double launches_that_are_too_short = 2;
constexpr double low_occupancy = 0.3;
constexpr double notable_idle_share = 0.3;

// Results count as equal within the winner's own uncertainty, between these shares.
constexpr double least_tolerance = 0.02;
constexpr double most_tolerance = 0.1;

// A trait of the resources, in words that follow "the 12 results", and what to do about it.
struct Trait {
  Advice::Kind kind;
  std::optional<bool> (*holds)(const Resources&);
  const char* words;
  const char* remedy;
};

constexpr std::array traits{
    Trait{Advice::Kind::spills,
          [](const Resources& one) { return one.spill_bytes ? std::optional(*one.spill_bytes > 0) : std::nullopt; },
          "that spill registers", "Keep fewer values in each work-item"},
    Trait{Advice::Kind::low_occupancy,
          [](const Resources& one) {
            return one.occupancy ? std::optional(*one.occupancy < low_occupancy) : std::nullopt;
          },
          "with an occupancy under 30%", "Use less of what limits it"},
    Trait{Advice::Kind::last_round,
          [](const Resources& one) {
            return one.rounds ? std::optional(1 - *one.rounds / std::ceil(*one.rounds) >= notable_idle_share)
                              : std::nullopt;
          },
          "whose last round of workgroups leaves much of the device idle", "Launch more and smaller workgroups"}};

class Adviser {
 public:
  Adviser(const Domain& domain, const ResultTable& table, const WinnerFacts& winner)
      : domain_(domain), table_(table), winner_(winner) {}

  // Under an objective, a short or a fast launch need not be the aim.
  std::vector<Advice> all() {
    if (program_.objective) {
      add_list_ends();
    } else if (is_too_short()) {
      return advice_;
    } else if (!is_at_the_ceiling()) {
      add_list_ends();
      add_traits();
    }
    add_idle_parameters();
    advice_.resize(std::min(advice_.size(), most_advice));
    return advice_;
  }

 private:
  bool is_too_short() {
    const auto empty_ms = winner_.empty_launch_ms;
    if (!empty_ms || winner_.timing.time_ms > launches_that_are_too_short * *empty_ms) return false;
    advice_.push_back({Advice::Kind::too_short, "",
                       fmt::format("The winner takes {:.3g} us, and an empty kernel {:.3g} us, so this problem is too "
                                   "short to time. Stop, or tune a larger one.",
                                   1000 * winner_.timing.time_ms, 1000 * *empty_ms)});
    return true;
  }

  bool is_at_the_ceiling() {
    const auto& reached = winner_.ceiling;
    if (!reached || !reached->ceiling.is_steady || reached->share < share_at_the_ceiling || reached->is_above() ||
        (reached->is_of_bandwidth && winner_.may_run_from_a_cache))
      return false;
    advice_.push_back(
        {Advice::Kind::at_ceiling, "",
         fmt::format("The winner is at {:.0f}% of the device's {}. Stop tuning: only fewer {} can gain much.",
                     100 * reached->share, reached->is_of_bandwidth ? "bandwidth" : "arithmetic rate",
                     reached->is_of_bandwidth ? "bytes" : "operations")});
    return true;
  }

  void add_list_ends() {
    for (const ListEnd& end : list_ends(table_, promising_gain)) {
      const std::string& name = name_of(end.parameter);
      advice_.push_back({Advice::Kind::list_end, name,
                         fmt::format("{}={} ends its list, and the best with {} is {} {}. Add {} to the list{}.", name,
                                     to_text(winner_.timing.parameters.at(name)), to_text(end.neighbour),
                                     end.gain < incomparably_worse ? fmt::format("{:.2f}x", end.gain) : "far",
                                     program_.objective ? "worse" : "slower", to_text(end.next),
                                     winner_.can_be_widened ? ", or run with --widen" : "")});
    }
  }

  // The traits often come together, so only the strongest is named.
  void add_traits() {
    std::optional<Advice> strongest;
    double factor = 0;
    for (const Trait& trait : traits) {
      const auto found = suspicion_of(table_, trait.holds);
      if (!found || found->factor <= factor) continue;
      factor = found->factor;
      const std::string name = found->cause ? name_of(found->cause->first) : "";
      strongest = {trait.kind, name,
                   fmt::format("The {} results {} take {:.1f}x as long as the other {}. {}{}{}", found->with,
                               trait.words, factor, found->without, trait.remedy,
                               found->cause ? fmt::format(", or drop {}={}", name, to_text(found->cause->second)) : "",
                               pointer_to(*found->example))};
    }
    if (strongest) advice_.push_back(*strongest);
  }

  void add_idle_parameters() {
    const Timing& timing = winner_.timing;
    const double tolerance =
        std::clamp((timing.high_ms - timing.low_ms) / timing.time_ms, least_tolerance, most_tolerance);
    for (const IdleParameter& idle : idle_parameters(table_, tolerance)) {
      const std::string& name = name_of(idle.parameter);
      advice_.push_back(
          {Advice::Kind::no_effect, name,
           fmt::format("{} changes nothing: in {}, its values differ by about {:.1f}%. Shorten its list to [{}].", name,
                       count_of(idle.comparisons, "comparison"), 100 * idle.usual_difference,
                       to_json(timing.parameters.at(name)).dump())});
    }
  }

  std::string pointer_to(const ResultTable::Row& row) const {
    const Parameters parameters = domain_.parameters_of(row.configuration);
    if (program_.in_memory) return fmt::format(". One is {}.", to_text(parameters));
    std::string command = "cltune try " + shell_word(program_.path);
    for (const auto& [name, value] : parameters) command += " " + shell_word(name + "=" + to_text(value));
    for (const auto& [name, size] : domain_.scope().problem())
      command += size == program_.problem.at(name) ? "" : fmt::format(" --set {}={}", name, size);
    return ". To see one: " + command;
  }

  const std::string& name_of(std::size_t parameter) const { return program_.parameters[parameter].name; }

  const Domain& domain_;
  const Program& program_ = domain_.scope().program();
  const ResultTable& table_;
  const WinnerFacts& winner_;
  std::vector<Advice> advice_;
};

}  // namespace

ResultTable table_of(const RunResults& results, const ValueIndices& winner) {
  const Domain& domain = results.domain();
  ResultTable table{.lists = domain.values(), .winner = winner};
  table.rows.reserve(results.entries().size());
  for (const auto& [configuration, entry] : results.entries())
    table.rows.push_back({configuration, entry.score_or_estimate(), entry.resources});
  table.allows_instead = [&domain, &writer = results.writer(), winner](std::size_t parameter, const Value& value) {
    Scope scope = domain.scope();
    Parameters parameters = domain.parameters_of(winner);
    parameters[scope.program().parameters[parameter].name] = value;
    const auto stored = writer.reader().configuration(writer.key().space, parameters);
    if (stored && writer.reader().screening_score(writer.tuning(), *stored) == HUGE_VAL)
      return false;  // It has failed.
    try {
      if (scope.broken_constraint(parameters) != nullptr) return false;
      scope.bind(parameters);
      return !why_unfit(make_plan(scope), writer.device().limits);
    } catch (const InputError&) {
      return false;  // The space has no meaning for that value.
    }
  };
  return table;
}

// Nobody wrote the kernel for the new values, so only a check can tell whether it does all its work with them.
std::optional<std::string> why_not_to_widen(const Space& space) {
  const auto is_by_kernel = [](const CheckSpec& check) {
    return std::holds_alternative<KernelReference>(check.reference);
  };
  if (space.is_t1) return "a T1 file's sizes may follow its lists; make it a space with `cltune init` first";
  if (!space.verified()) return "every output needs a check, since the kernel may be wrong with new values";
  if (!space.default_parameters && std::ranges::any_of(space.test.checks, is_by_kernel))
    return "give the space a default, or else a new value could become part of the reference kernel";
  return std::nullopt;
}

std::vector<Advice> advice_on(const Domain& domain, const ResultTable& table, const WinnerFacts& winner) {
  return Adviser(domain, table, winner).all();
}

}  // namespace cltune
