#include <algorithm>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "core/values.hpp"
#include "platform/files.hpp"

namespace cltune::cli {
namespace {

struct Listed {
  const db::SpaceRow& space;
  const DeviceInfo& device;
  const db::TuningRow& tuning;
  std::map<Status, std::size_t> counts;
  std::vector<db::RankedRow> best;
  std::string last_run;
  std::optional<db::Origin> origin;
  std::vector<db::Origin> files;

  bool verified() const { return origin ? origin->verified : space.verified; }
};

Json to_json(const Listed& listed) {
  Json counts = Json::Object{};
  for (const auto& [status, count] : listed.counts) counts.add(keyword(status), count);
  Json best;
  for (const auto& row : listed.best)
    best.add("parameters", cltune::to_json(row.parameters)).add("time_ms", row.time.median);
  return Json::Object{{"space", listed.space.name},
                      {"device", listed.device.name},
                      {"driver", listed.device.driver},
                      {"problem", cltune::to_json(listed.tuning.problem)},
                      {"cache", keyword(listed.tuning.cache)},
                      {"verified", listed.verified()},
                      {"origin", origin_json(listed.origin)},
                      {"counts", counts},
                      {"best", best},
                      {"last_run", listed.last_run}};
}

std::vector<std::string> to_row(const Listed& listed) {
  std::size_t ok = 0;
  std::size_t failed = 0;
  for (const auto& [status, count] : listed.counts) (status == Status::ok ? ok : failed) += count;
  const std::string more = listed.files.size() > 1 ? " and " + std::to_string(listed.files.size() - 1) + " more" : "";
  return {listed.space.name,
          listed.device.name,
          listed.device.driver,
          to_text(listed.tuning.problem),
          keyword(listed.tuning.cache),
          std::to_string(ok),
          std::to_string(failed),
          listed.best.empty() ? "" : format_time(listed.best.front().time.median),
          listed.last_run.substr(0, 10),
          listed.files.empty() ? "" : listed.files.front().file + more,
          listed.verified() ? "" : "UNVERIFIED"};
}

std::vector<db::SpaceRow> shown_revisions(const db::Reader& reader, const std::string& name) {
  auto spaces = reader.imported_spaces(name);
  if (auto current = reader.space(name).value(); !current.imported) spaces.insert(spaces.begin(), std::move(current));
  return spaces;
}

std::vector<db::TuningRow> sorted_tunings(const db::Reader& reader, db::Id space) {
  auto tunings = reader.tunings(space);
  std::sort(tunings.begin(), tunings.end(), [](const auto& a, const auto& b) {
    return std::tie(a.device, a.problem, a.cache) < std::tie(b.device, b.problem, b.cache);
  });
  return tunings;
}

}  // namespace

ExitCode list_command(const Arguments& arguments) {
  Json::Array entries;
  std::vector<std::vector<std::string>> rows{
      {"space", "device", "driver", "problem", "cache", "ok", "failed", "best", "last run", "from", ""}};
  if (const auto connection = db::open_to_read(database_path(arguments))) {
    const db::Transaction one_view(*connection, db::Connection::Mode::read);
    const db::Reader reader(*connection);
    const auto devices = reader.devices();
    for (const auto& name : reader.space_names()) {
      for (const auto& space : shown_revisions(reader, name)) {
        for (const auto& tuning : sorted_tunings(reader, space.id)) {
          const Listed listed{space,
                              devices.at(tuning.device),
                              tuning,
                              reader.counts(tuning.id),
                              reader.ranking(tuning.id, 1),
                              reader.last_run(tuning.id),
                              reader.origin(tuning.id),
                              reader.origins(tuning.id)};
          entries.push_back(to_json(listed));
          rows.push_back(to_row(listed));
        }
      }
    }
  }
  if (arguments.json) {
    say_json(entries);
  } else if (entries.empty()) {
    log::note(database_path(arguments) +
              (is_file(database_path(arguments)) ? " holds no results yet." : " does not exist yet.") +
              " Tune with `cltune run SPACE`.");
  } else {
    say(database_path(arguments));
    say_table(rows, "     rrr");
  }
  return done;
}

}  // namespace cltune::cli
