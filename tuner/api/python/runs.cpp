#include <algorithm>

#include "api/python/bindings.hpp"
#include "api/python/trials.hpp"
#include "core/values.hpp"
#include "lookup/tunings.hpp"
#include "report/dataset.hpp"
#include "report/page.hpp"
#include "summary/summary_json.hpp"
#include "support/text.hpp"
#include "tuning/session.hpp"

namespace cltune::python {
namespace {

using Seconds = std::chrono::duration<double>;

RunOptions read_options(const nb::dict& given) {
  const auto read = [&]<class T>(const char* key, T& field) {
    if (given.contains(key)) field = nb::cast<T>(given[key]);
  };
  const auto read_seconds = [&](const char* key, auto& field) {
    if (given.contains(key)) field = Seconds(nb::cast<double>(given[key]));
  };
  RunOptions options;
  read("database", options.database);
  read("device", options.device);
  read("budget", options.budget);
  read("strategy", options.strategy);
  read("seed", options.seed);
  read("auto_stop", options.auto_stop);
  read("force", options.force);
  read("guard_bytes", options.guard_bytes);
  read("builders", options.builders);
  read("worker", options.worker);
  read("least_samples", options.least_samples);
  read("leave_out", options.leave_out);
  read("measures_ceilings", options.measures_ceilings);
  read("keeps_worker", options.keeps_worker);
  read("whole_launches", options.whole_launches);
  read("trials_are_incidental", options.trials_are_incidental);
  read("most_results_without_finals", options.most_results_without_finals);
  read_seconds("time", options.time);
  read_seconds("timeout", options.timeout);
  read_seconds("build_timeout", options.build_timeout);
  if (given.contains("cache")) options.cache = parse_keyword<CacheMode>(nb::cast<std::string>(given["cache"])).value();
  return options;
}

Json progress_json(const Progress& progress) {
  return Json::Object{{"parameters", to_json(progress.parameters)},
                      {"status", keyword(progress.status)},
                      {"time_ms", progress.time_ms},
                      {"samples_ms", progress.samples_ms},
                      {"build_ms", progress.build_ms},
                      {"device", progress.device},
                      {"problem", to_json(progress.problem)},
                      {"measured", progress.measured},
                      {"planned", progress.planned},
                      {"seconds_left", progress.time_left ? Json(progress.time_left->count()) : Json()},
                      {"best", progress.best ? to_json(*progress.best) : Json()},
                      {"best_ms", progress.best_ms}};
}

Json diagnostic_json(const Diagnostic& message) {
  return Json::Object{{"kind", keyword(message.kind)},
                      {"buffer", message.buffer},
                      {"text", printable(message.render(FrontEnd::python), /*keep_lines=*/true)}};
}

// The stored results of a report's tuning that the space still allows, and where the database holds them.
Json stored_json(const Space& space, const RunReport& report) {
  const auto connection = db::open_to_read(report.database);
  if (!connection) return {};
  const db::Transaction one_view(*connection, db::Connection::Mode::read);
  const db::Reader reader(*connection);
  const auto revision = reader.space(space.name, space.fingerprint);
  const auto devices = reader.devices();
  for (const auto& tuning : revision ? reader.tunings(revision->id) : std::vector<db::TuningRow>()) {
    const DeviceInfo& device = devices.at(tuning.device);
    if (device.name != report.device || tuning.problem != report.problem || tuning.cache != report.cache) continue;
    const Domain domain(Scope(space, report.problem, device));
    Json::Array rows;
    for (const auto& row : reader.ranked_results(tuning.id)) {
      const auto configuration = domain.find(row.parameters);
      if (!configuration || !domain.allows(*configuration)) continue;
      const auto& failure = row.failure;
      rows.push_back(with_metrics(Json::Object{{"parameters", to_json(row.parameters)},
                                               {"status", keyword(failure ? failure->status : Status::ok)},
                                               {"time_ms", row.time_ms},
                                               {"place", row.place},
                                               {"resources", to_json(row.resources)},
                                               {"detail", failure ? failure->detail : ""},
                                               {"log", failure ? failure->log : ""}},
                                  row.metrics));
    }
    return Json::Object{{"fingerprint", revision->fingerprint},
                        {"tuning", tuning.id},
                        {"platform", device.platform},
                        {"driver", device.driver},
                        {"results", rows}};
  }
  return {};
}

std::string report_page(const std::string& database, const std::string& name, const std::string& fingerprint,
                        db::Id tuning) {
  const auto connection = db::open_to_read(database);
  const auto revision = connection ? db::Reader(*connection).space(name, fingerprint) : std::nullopt;
  if (!revision) throw DatabaseError(database + ": the results of '" + name + "' are no longer there");
  const db::Transaction one_view(*connection, db::Connection::Mode::read);
  const Revisions revisions{restore_revision(*revision)};
  return report::render_page(report::collect(*connection, revisions, tuning, CLTUNE_VERSION).json);
}

// One use of a Session. Its workers end with the call that starts them, so any thread can make that call.
class Run {
 public:
  Run(const nb::dict& options, nb::object on_event) : options_(read_options(options)) {
    const auto send = [this, callback = share(std::move(on_event))](const char* kind, const Json& content) {
      const std::string text = content.dump();
      const nb::gil_scoped_acquire lock;
      if (!nb::cast<bool>((*callback)(kind, text))) cancel();
    };
    options_.on_progress = [send](const Progress& progress) { send("progress", progress_json(progress)); };
    const auto listener = [&](const char* kind) {
      return [send, kind](const Diagnostic& message) { send(kind, diagnostic_json(message)); };
    };
    options_.audience = {FrontEnd::python, listener("note"), listener("warning")};
    options_.cancel = &cancelled_;
  }

  void cancel() { cancelled_ = true; }

  std::string tune(const Space& space, const Problem& sizes, const SizeRanges& ranges) const {
    return unless_interrupted([&] {
      Session session(space, options_);
      if (ranges.empty()) return result_json(space, session.tune(sizes, "so tune each in a call of its own").front());
      const RangeReport range = session.tune_ranges(ranges, sizes).front();
      const auto by_problem = [](const RunReport& a, const RunReport& b) {
        return std::pair(!a.ranking.empty(), a.problem) < std::pair(!b.ranking.empty(), b.problem);
      };
      return result_json(space, *std::max_element(range.searched.begin(), range.searched.end(), by_problem))
          .add("range", range_summary_json(range, ranges));
    });
  }

  // Calls `work` with the space's Trials, which end with that call. Gives null.
  std::string with_trials(const Space& space, bool driver_cache, nb::handle work) const {
    return unless_interrupted([&] {
      Trials trials(space, options_, driver_cache);
      const nb::gil_scoped_acquire lock;
      work(nb::cast(&trials, nb::rv_policy::reference));
      return Json();
    });
  }

  // Lists the devices in a worker, which the next run can take over.
  std::string devices(const std::string& language) const {
    return unless_interrupted([&] {
      LocalDevices local(options_, parse_keyword<Language>(language).value(), /*one_queue=*/true);
      Json::Array listed;
      for (const DeviceInfo& device : local.all()) {
        Json::Object env{
            {"device_name", device.name}, {"platform_name", device.platform}, {"driver_version", device.driver}};
        for (const auto& [key, text] : local.discovery().versions.at(listed.size())) env.emplace_back(key, text);
        const DeviceAddress address = device.address.value();
        listed.emplace_back(Json::Object{{"platform", address.platform},
                                         {"device", address.device},
                                         {"vendor", device.vendor},
                                         {"type", keyword(device.type)},
                                         {"env", env}});
      }
      return Json(listed);
    });
  }

 private:
  static Json result_json(const Space& space, const RunReport& report) {
    return summary_json(report).add("stored", stored_json(space, report));
  }

  static std::string unless_interrupted(const std::function<Json()>& work) {
    try {
      return work().dump();
    } catch (const Interrupted&) {
      return Json().dump();
    }
  }

  RunOptions options_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

void bind_runs(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Run>(module, "Run")
      .def(nb::init<const nb::dict&, nb::object>())
      .def("cancel", &Run::cancel)
      .def("tune", &Run::tune, unlocked)
      .def("with_trials", &Run::with_trials, unlocked)
      .def("devices", &Run::devices, unlocked);
  nb::class_<Trials>(module, "Trials")
      .def("launch", &Trials::launch)
      .def("verify", &Trials::verify)
      .def("observe", &Trials::observe, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("energy", &Trials::energy);
  module.def("report_page", report_page, unlocked);
}

}  // namespace cltune::python
