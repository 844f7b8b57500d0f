#include "starter/experiments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include <cltune/error.hpp>

#include "arrays/unordered.hpp"
#include "platform/host.hpp"
#include "support/random.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_workers = 16;
constexpr double times_a_candidate = 4;
constexpr double step_of_magnitudes = 16;
constexpr std::size_t pieces_per_loss = 61;  // A prime, so that it keeps step with no row.
constexpr std::size_t longest_lost_bytes = 64;
constexpr double very_large = 1e6;
constexpr double largest_half = 100;  // Products of two still fit.
// Integers may be indices. With such numbers, an access stays within the spare memory.
constexpr double largest_index = 65535;
// Random numbers of both signs cancel more than a program's own do.
constexpr double room_for_cancelling = 10;

std::shared_ptr<SharedArray> random_like(const SharedArray& array, double least, double most, std::uint64_t seed) {
  auto fresh = std::make_shared<SharedArray>(array.view().type, array.view().size);
  visit_type(array.view().type, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T>) {
      most = std::min({most, least < 0 ? most : largest_index, static_cast<double>(std::numeric_limits<T>::max())});
      least = 0;
    } else if constexpr (std::is_same_v<T, Half>) {
      most = std::min(most, largest_half);
      least = std::max(least, -largest_half);
    }
    auto* items = static_cast<T*>(fresh->mutable_view().data);
    for (std::size_t k = 0; k < array.view().size; ++k)
      items[k] = narrowed<T>(least + (most - least) * 0x1p-53 * static_cast<double>(mix_bits(seed << 40 | k) >> 11));
  });
  return fresh;
}

// A copy in which one piece in every few dozen is replaced by a piece from the middle. So it holds no new extreme, and
// no invalid index, whatever the kernel takes the bytes for.
std::shared_ptr<SharedArray> with_pieces_lost(const SharedArray& array, std::size_t element_bytes,
                                              std::size_t most_bytes) {
  const std::size_t elements =
      std::max<std::size_t>(std::min(array.bytes() / (4 * pieces_per_loss), most_bytes) / element_bytes, 1);
  const std::size_t piece = elements * element_bytes;
  const std::size_t pieces = array.bytes() / piece;
  auto copy = shared_copy(array.view());
  const char* middle = static_cast<const char*>(array.view().data) + pieces / 2 * piece;
  for (std::size_t k = std::min(pieces_per_loss, pieces) - 1; k < pieces; k += pieces_per_loss)
    std::memcpy(static_cast<char*>(copy->mutable_view().data) + k * piece, middle, piece);
  return copy;
}

double mean_magnitude(ArrayView array) {
  return visit_type(array.type, [&]<class T>(T /*zero*/) {
    double sum = 0;
    for (const T item : std::span(static_cast<const T*>(array.data), array.size)) {
      const double magnitude = std::abs(static_cast<double>(widened(item)));
      sum += std::isfinite(magnitude) ? magnitude : 0;
    }
    return sum / static_cast<double>(array.size);
  });
}

}  // namespace

std::size_t experiment_threads(const RunOptions& options) {
  return std::max<std::size_t>(options.builders.value_or(std::min(usable_cores(), most_workers)), 1);
}

Geometry geometry_of(const StepPlan& step, bool is_tied_to_groups) {
  Geometry geometry{is_tied_to_groups && !step.local.empty(), step.global, step.local};
  for (std::size_t axis = 0; geometry.counts_groups && axis < step.local.size(); ++axis)
    geometry.range[axis] /= step.local[axis];
  for (const Argument& argument : step.arguments) {
    if (const auto* local = std::get_if<LocalArgument>(&argument)) geometry.local_bytes.push_back(local->bytes);
    const auto* value = std::get_if<ValueArgument>(&argument);
    const bool is_count = value != nullptr && value->type.width == 1 && !is_floating(value->type.scalar) &&
                          value->bytes.size() >= sizeof(std::int32_t);
    std::uint64_t count = 0;
    if (is_count) std::memcpy(&count, value->bytes.data(), value->bytes.size());
    geometry.counts.push_back(count <= INT32_MAX ? count : 0);
  }
  return geometry;
}

std::string Experiments::options_for(const Candidate& candidate, std::int64_t value) const {
  std::string options = originals_.jobs.front().job.plan.options;
  if (candidate.kind != Candidate::Kind::macro) return options;
  const std::string own = fmt::format("-D {}={} ", candidate.name, candidate.own);
  options += ' ';
  if (const std::size_t at = options.find(own); at != std::string::npos) options.erase(at, own.size());
  return fmt::format("{}-D {}={}", options, candidate.name, value);
}

std::optional<Status> Experiments::launch(Job job, JobData data) {
  const auto require_time = [&] {
    if (std::chrono::steady_clock::now() > shared_.deadline) throw OutOfTime();
  };
  require_time();
  // A CPU driver is slow to give a binary, and passes the build on through a cache of its own.
  if (shared_.is_on_host) {
    if (std::holds_alternative<Failure>(builder_.inspect(job.source, job.plan.build()))) return Status::build_failed;
  } else if (const auto built = builder_.build(job.source, job.plan.build()); !built || built->failure() != nullptr) {
    return Status::build_failed;
  }
  // Screening compares on the device, and ends at once with a launch that cannot beat this time.
  if (job.task == Task::verify && !shared_.is_on_host) {
    job.task = Task::screen;
    job.best_ms = std::numeric_limits<double>::min();
  }
  const std::lock_guard lock(shared_.launching);
  require_time();
  for (const auto* arrays : {&data.initial, &data.expected}) {
    for (const auto& array : *arrays) {
      if (array) shared_.arrays.insert(array->id());
    }
  }
  data.live_arrays.assign(shared_.arrays.begin(), shared_.arrays.end());
  const Outcome outcome = shared_.launcher->outcome_of(job, data);
  return outcome.failure() != nullptr ? std::optional(outcome.failure()->status) : std::nullopt;
}

std::optional<Job> Experiments::changed(Job job, std::size_t problem, const Candidate& candidate, const Tie& tie,
                                        std::int64_t value) const {
  const auto geometry = scaled(originals_.geometries[problem], candidate, tie, value);
  if (!geometry) return std::nullopt;
  job.plan.options = options_for(candidate, value);
  StepPlan& step = job.plan.chunks.front().steps.front();
  step.global = geometry->global();
  step.local = geometry->local;
  auto bytes = geometry->local_bytes.begin();
  for (Argument& argument : step.arguments) {
    if (auto* local = std::get_if<LocalArgument>(&argument)) local->bytes = *bytes++;
  }
  if (tie.count && geometry->counts[*tie.count] != 0) {
    std::string& count = std::get<ValueArgument>(step.arguments[*tie.count]).bytes;
    std::memcpy(count.data(), &geometry->counts[*tie.count], count.size());
  } else if (tie.count && *value_bytes(step.arguments[*tie.count]) !=
                              std::string(value_bytes(step.arguments[*tie.count])->size(), '\0')) {
    return std::nullopt;  // At this problem the number is negative or huge, and a formula would change it untried.
  }
  return job;
}

std::optional<Status> Experiments::failure_of(const Candidate& candidate, const Tie& tie, std::int64_t value) {
  for (std::size_t problem = 0; problem < originals_.jobs.size(); ++problem) {
    const auto job = changed(originals_.jobs[problem].job, problem, candidate, tie, value);
    if (!job) return Status::unfit;
    if (const auto failure = launch(*job, originals_.jobs[problem].data)) return failure;
  }
  return std::nullopt;
}

std::optional<JobWithData> Experiments::fresh_case(const Inputs& inputs, bool keeps_integers) {
  JobWithData fresh = originals_.jobs.front();
  auto& [job, data] = fresh;
  const auto [least, most, of_scalars] = inputs;
  bool is_fresh = false;
  std::vector<Argument>& arguments = job.plan.chunks.front().steps.front().arguments;
  for (std::size_t k = 0; of_scalars && k < arguments.size(); ++k) {
    auto* value = std::get_if<ValueArgument>(&arguments[k]);
    if (value == nullptr || !is_floating(value->type.scalar)) continue;
    const SharedArray like(value->type.scalar, value->bytes.size() / size_of(value->type.scalar));
    std::memcpy(value->bytes.data(), random_like(like, least, most, k)->view().data, value->bytes.size());
    is_fresh = true;
  }
  for (std::size_t k = 0; !of_scalars && k < job.plan.buffers.size(); ++k) {
    const BufferPlan& buffer = job.plan.buffers[k];
    if (!data.initial[k] || buffer.structs || (keeps_integers && !is_floating(buffer.type.scalar))) continue;
    data.initial[k] = random_like(*data.initial[k], least, most, k);
    is_fresh = true;
  }
  for (std::size_t k = 0; is_fresh && k < job.plan.checks.size(); ++k) {
    CheckPlan& check = job.plan.checks[k];
    const BufferPlan& buffer = job.plan.buffers[check.buffer];
    JobWithData produce{job, data};
    produce.job.task = Task::produce;
    produce.job.produced = check.buffer;
    produce.job.produces_a_part = true;
    data.expected[k] = produce.data.produced = std::make_shared<SharedArray>(buffer.type.scalar, buffer.scalars());
    if (check.partial || launch(produce.job, produce.data)) return std::nullopt;
    if (check.reduce) {
      const std::uint64_t total = fold(produce.data.produced->view(), *check.reduce, buffer.type.width);
      data.expected[k] = shared_copy({folded_type(buffer.type.scalar), &total, 1});
    }
    if (check.unordered) sort_elements(data.expected[k]->mutable_view(), buffer.element_layout());
    if (buffer.structs || !is_floating(buffer.type.scalar)) continue;
    const double rtol =
        room_for_cancelling * std::max(check.tolerance().rtol, default_tolerance(buffer.type.scalar).rtol);
    std::ranges::fill(check.tolerances, Tolerance{rtol, rtol * mean_magnitude(produce.data.produced->view()) *
                                                            static_cast<double>(check.reduce ? buffer.scalars() : 1)});
  }
  return is_fresh && !launch(job, data) ? std::optional(std::move(fresh)) : std::nullopt;
}

bool Experiments::notices_lost_inputs(bool has_guessed_sizes) {
  auto [job, data] = originals_.jobs.front();
  std::uint64_t largest_input = 0;
  std::uint64_t output_bytes = 0;
  for (const BufferPlan& buffer : job.plan.buffers) {
    if (buffer.access == Access::in) largest_input = std::max(largest_input, buffer.bytes());
    if (buffer.access != Access::in) output_bytes += buffer.bytes();
  }
  // Where there are about as many outputs, a launch that skips inputs leaves some of those unwritten.
  if (has_guessed_sizes ? largest_input == 0 : 4 * output_bytes > largest_input) return true;
  for (std::size_t k = 0; k < job.plan.buffers.size(); ++k) {
    const BufferPlan& buffer = job.plan.buffers[k];
    if (buffer.access == Access::in && (has_guessed_sizes || 4 * buffer.bytes() > largest_input))
      data.initial[k] =
          with_pieces_lost(*data.initial[k], buffer.element_layout().bytes, has_guessed_sizes ? 1 : longest_lost_bytes);
  }
  return launch(job, data).has_value();
}

Experiments::Agreement Experiments::on_fresh_data(const Candidate& candidate, std::int64_t value) {
  // Candidates of a like magnitude share their inputs.
  double near = step_of_magnitudes;
  while (near < times_a_candidate * static_cast<double>(candidate.own)) near *= step_of_magnitudes;
  const auto& initial = originals_.jobs.front().data.initial;
  Agreement agreement = std::ranges::all_of(initial, std::logical_not()) ? Agreement::agrees : Agreement::unknown;
  const std::array all{Inputs{-near, near}, Inputs{0, very_large}, Inputs{near / 2, near, /*of_scalars=*/true},
                       Inputs{0, 0}};
  for (std::size_t k = 0; k < all.size(); ++k) {
    std::unique_lock finding(shared_.finding);
    auto& [making, is_made, fresh] = shared_.fresh[{k, all[k].most}];
    finding.unlock();
    if (const std::lock_guard lock(making); !is_made) {
      fresh = fresh_case(all[k], /*keeps_integers=*/false);
      if (!fresh && !all[k].of_scalars) fresh = fresh_case(all[k], /*keeps_integers=*/true);
      is_made = true;
    }
    if (!fresh) continue;
    if (launch(changed(fresh->job, 0, candidate, candidate.tie, value).value(), fresh->data)) return Agreement::differs;
    if (!all[k].of_scalars && all[k].most > 0) agreement = Agreement::agrees;
  }
  return agreement;
}

}  // namespace cltune
