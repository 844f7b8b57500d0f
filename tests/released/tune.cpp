// Uses every option and result of release 0.1's tuner library. `tune saxpy.json` tunes with a reference that is wrong
// on purpose, and then with the space's own.
#include <algorithm>

#include <cltune/tuner.hpp>

#include "require.hpp"

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  std::atomic<bool> cancel{false};
  std::vector<cltune::Progress> progress;
  std::string notes;
  // In the order of the members, which programs may rely on.
  cltune::TunerOptions options{"",
                               "cpu",
                               2,
                               60s,
                               "random",
                               1,
                               30s,
                               cltune::CacheMode::warm,
                               true,
                               4096,
                               0,
                               {},
                               "",
                               [&](const cltune::Progress& step) { progress.push_back(step); },
                               [&](const std::string& note) { notes += note; },
                               [&](const std::string& warning) { notes += warning; },
                               &cancel};
  REQUIRE(throws<cltune::InputError>([&] { cltune::Tuner("absent.json", options); }));

  const cltune::Report report = cltune::Tuner(argv[1], options).tune({{"n", 1000}});
  REQUIRE(report.space == "saxpy" && report.problem.at("n") == 1000 && report.cache == options.cache);
  REQUIRE(report.verified && !report.interrupted && report.error.empty() && report.devices == 1);
  REQUIRE(report.measured == 2 && report.reused == 0 && report.counts.at(cltune::Status::ok) == 2);
  REQUIRE(!report.database.empty() && !report.time_spent.empty() && !notes.empty() && report.default_timing);
  const cltune::Timing& best = report.ranking.at(0);
  REQUIRE(best.low_ms <= best.time_ms && best.time_ms <= best.high_ms && best.samples > 0 && !best.tied);
  REQUIRE(best.gb_per_s > 0 && best.gflop_per_s.value_or(1) > 0 && !best.parameters.empty());
  const cltune::Progress& last = progress.at(1);
  REQUIRE(last.measured == 2 && last.planned == 2U && last.status == cltune::Status::ok && last.time_ms > 0);
  REQUIRE(last.best && last.best_ms > 0 && last.time_left && last.device == report.device && last.models == 1);

  const auto copy_x = [](const cltune::ReferenceBuffers& buffers) {
    REQUIRE(buffers.problem().contains("n"));
    const auto x = buffers.initial<float>("x");
    std::copy(x.begin(), x.end(), buffers.expected<float>().begin());
  };
  options.references = {{"y", copy_x, 1e-6, 0.0, "wrong"}};
  const cltune::Rejection rejection = cltune::Tuner(argv[1], options).tune_all({{"n", 1000}}).at(0).rejections.at(0);
  REQUIRE(cltune::to_string(rejection.status) == std::string("wrong_result"));
  REQUIRE(!rejection.parameters.empty() && !rejection.detail.empty() && rejection.log.empty());
}
