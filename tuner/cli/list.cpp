#include <algorithm>

#include "cli/commands.hpp"
#include "cli/display.hpp"
#include "cli/log.hpp"
#include "cli/selection.hpp"
#include "core/values.hpp"
#include "platform/files.hpp"

namespace cltune::cli {
namespace {

// The listing, both as JSON and as the rows of a table.
struct Listing {
  Json::Array entries;
  std::vector<std::vector<std::string>> rows{
      {"space", "device", "driver", "problem", "cache", "ok", "failed", "searched", "best", "last run", "from", ""}};
};

void add_tuning(const db::Reader& reader, const Program& space, const DeviceInfo& device, const db::TuningRow& tuning,
                Listing& listing) {
  const auto counts = reader.counts(tuning.id);
  const auto best = reader.ranking(tuning.id, 1);
  const std::string last_run = reader.last_run(tuning.id);
  const auto origin = reader.origin(tuning.id);
  const bool verified = tuning.verified;

  Json best_json;
  for (const auto& row : best) best_json.add("parameters", to_json(row.parameters)).add("time_ms", row.time.median);
  const auto coverage = reader.coverage(tuning.id);
  listing.entries.push_back(with_coverage(Json::Object{{"space", space.name},
                                                       {"device", device.name},
                                                       {"driver", device.driver},
                                                       {"problem", to_json(tuning.problem)},
                                                       {"cache", keyword(tuning.cache)},
                                                       {"verified", verified},
                                                       {"origin", origin_json(origin)},
                                                       {"counts", counts_json(counts)},
                                                       {"best", best_json},
                                                       {"last_run", last_run}},
                                          coverage));

  std::size_t ok = 0;
  std::size_t failed = 0;
  for (const auto& [status, count] : counts) {
    if (status != Status::too_slow) (status == Status::ok ? ok : failed) += count;
  }
  const auto files = reader.origins(tuning.id);
  const std::string more = files.size() > 1 ? " and " + std::to_string(files.size() - 1) + " more" : "";
  listing.rows.push_back({space.name, device.name, device.driver, to_text(tuning.problem), keyword(tuning.cache),
                          std::to_string(ok), std::to_string(failed),
                          coverage && coverage->is_partial() ? coverage->text() : "",
                          best.empty() ? "" : format_time(best.front().time.median), last_run.substr(0, 10),
                          files.empty() ? "" : files.front().file + more, verified ? "" : "UNVERIFIED"});
}

std::vector<db::TuningRow> sorted_tunings(const db::Reader& reader, db::Id space) {
  auto tunings = reader.tunings(space);
  std::ranges::sort(tunings, [](const auto& a, const auto& b) {
    return std::tie(a.device, a.problem, a.cache) < std::tie(b.device, b.problem, b.cache);
  });
  return tunings;
}

}  // namespace

ExitCode list_command(const Arguments& arguments) {
  const std::string path = database_path(arguments);
  Listing listing;
  if (const auto connection = db::open_to_read(path)) {
    const db::Transaction one_view(*connection, db::Connection::Mode::read);
    const db::Reader reader(*connection);
    const auto devices = reader.devices();
    for (const auto& name : reader.space_names()) {
      for (const auto& space : find_revisions(reader, name, Revision::current)) {
        for (const auto& tuning : sorted_tunings(reader, space->id)) {
          add_tuning(reader, space->program, devices.at(tuning.device), tuning, listing);
        }
      }
    }
  }
  if (arguments.json) {
    say_json(listing.entries);
  } else if (listing.entries.empty()) {
    log::note(path + (is_file(path) ? " holds no results yet." : " does not exist yet.") +
              " Tune with `cltune run SPACE`.");
  } else {
    say(path);
    say_table(listing.rows, "     rrrr");
  }
  return done;
}

}  // namespace cltune::cli
