// Tunes search_spaces/saxpy.json from C++, with a C++ function as the reference. Ctrl-C ends it with the best so far.
//
//   tune_saxpy search_spaces/saxpy.json [N [BUDGET]]

#include <atomic>
#include <csignal>
#include <iostream>
#include <string>
#include <variant>

#include <cltune/tuner.hpp>

namespace {

constexpr float alpha = 2.5F;  // As in the space.

std::atomic<bool> cancelled{false};

void saxpy(const cltune::ReferenceBuffers& buffers) {
  const auto x = buffers.initial<float>("x");
  const auto y = buffers.initial<float>("y");
  const auto expected = buffers.expected<float>();
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = alpha * x[i] + y[i];
}

void print(std::ostream& out, const cltune::Parameters& parameters) {
  for (const auto& [name, value] : parameters) {
    out << ' ' << name << '=';
    std::visit([&](const auto& held) { out << held; }, value);
  }
  out << '\n';
}

void show_progress(const cltune::Progress& progress) {
  std::cerr << progress.measured;
  if (progress.planned) std::cerr << '/' << *progress.planned;
  std::cerr << ' ' << to_string(progress.status);
  print(std::cerr, progress.parameters);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::cerr << "usage: tune_saxpy search_spaces/saxpy.json [N [BUDGET]]\n";
    return 2;
  }
  cltune::Problem sizes;
  if (argc > 2) sizes["n"] = static_cast<std::int64_t>(std::stod(argv[2]));

  cltune::TunerOptions options;
  options.budget = argc > 3 ? std::stoull(argv[3]) : 20;
  options.references.push_back({.buffer = "y", .compute = saxpy, .rtol = 1e-6, .version = "1"});
  options.on_progress = show_progress;
  options.on_warning = [](const std::string& text) { std::cerr << "warning: " << text << '\n'; };
  options.cancel = &cancelled;
  std::signal(SIGINT, [](int) { cancelled = true; });

  const cltune::Report report = cltune::Tuner(argv[1], options).tune(sizes);
  if (report.interrupted) std::cout << "cancelled after " << report.measured << " configurations\n";
  for (const auto& [status, count] : report.counts) std::cout << to_string(status) << ": " << count << '\n';
  if (report.ranking.empty()) return 1;
  std::cout << "winner, in " << report.ranking.front().time_ms << " ms on " << report.device << ':';
  print(std::cout, report.ranking.front().parameters);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
