#include "tuning/device_ceilings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/estimate.hpp"
#include "measure/screening.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr const char* ceilings_source =
#include "ceilings.cl.inc"
    ;

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t vector_bytes = 16;
constexpr double flops_in_a_round = 2 * 96;

// The kernels run as a space of their own, so they are timed exactly as the user's are.
class CeilingKernels {
 public:
  CeilingKernels(Scheduler& scheduler, Limit limit) : scheduler_(scheduler), limit_(limit) {}

  /// Whether the best two of the last samples agree, as they rarely do beside another program.
  bool was_steady() const { return was_steady_; }

  /// Throws Error.
  double measure() {
    if (limit_ == Limit::launch) return estimate_median(times_ms("nothing", 1, 1, 1, R"("x")")).median;
    return limit_ == Limit::read || limit_ == Limit::copy ? gb_per_s() : gflop_per_s();
  }

 private:
  // The buffer is far larger than the caches, and on a GPU so large that the start of a launch does not count.
  double gb_per_s() {
    const DeviceLimits& limits = device_.limits;
    const std::uint64_t wanted = is_cpu_
                                     ? std::clamp(4 * limits.global_mem_cache_size, 64 * mebibyte, 512 * mebibyte)
                                     : std::max(16 * limits.global_mem_cache_size, 8 * mebibyte * limits.compute_units);
    const std::uint64_t bytes =
        std::bit_floor(std::min({wanted, 1024 * mebibyte, limits.global_mem_size / 16, limits.max_mem_alloc_size / 2}));
    const bool copies = limit_ == Limit::copy;
    const auto samples_ms = times_ms(copies ? "copy_all" : "read_all", bytes / vector_bytes,
                                     bytes / vector_bytes / run_, group_size_, copies ? R"("x", "y")" : R"("x")");
    return static_cast<double>(copies ? 2 * bytes : bytes) / std::ranges::min(samples_ms) * 1e-6;
  }

  double gflop_per_s() {
    const std::uint64_t items = device_.limits.compute_units * (is_cpu_ ? 16 : 8192);
    const std::uint64_t size = is_cpu_ ? 1 : std::min<std::uint64_t>(group_size_, 64);  // It needs many registers.
    // On a GPU, a short launch can fit between those of another process.
    const double arithmetic_ms = is_cpu_ ? 10 : 1;
    for (double rounds = 16;;) {
      const std::string arguments = fmt::format(R"("x", {{"{}": 0.5}}, {{"int": {:.0f}}})", real_, rounds);
      const double time_ms = std::ranges::min(times_ms("multiply_add", items * width_, items, size, arguments));
      if (time_ms >= arithmetic_ms / 2 || rounds > 1e7)
        return flops_in_a_round * rounds * static_cast<double>(items * width_) / time_ms * 1e-6;
      rounds = std::ceil(rounds * std::min(arithmetic_ms / time_ms, 100.0));
    }
  }

  std::vector<double> times_ms(const char* kernel, std::uint64_t vectors, std::uint64_t items, std::uint64_t size,
                               const std::string& arguments) {
    const std::string buffer = fmt::format(R"({{"type": "uint4", "size": {}, "access": "scratch"}})", vectors);
    const std::string reals = width_ > 1 ? real_ + std::to_string(width_) : real_;
    const Space space =
        load_space("ceilings",
                   fmt::format(R"({{"source": "ceilings.cl", "language": "{}", "buffers": {{"x": {}{}}},
                         "options": ["-DRUN={} -DREAL={} -DREALS={}"],
                         "launch": {{"kernel": "{}", "global": [{}], "local": [{}], "args": [{}]}}}})",
                               keyword(device_.language()), buffer, limit_ == Limit::copy ? R"(, "y": )" + buffer : "",
                               run_, real_, reals, kernel, items, size, arguments),
                   {.sources = {{"ceilings.cl", ceilings_source}}});
    JobFactory::Planned planned = scheduler_.plan(space, {}, {});
    if (planned.failure) throw DeviceError(planned.failure->detail);
    const auto [job, data] = scheduler_.job_for(Task::control, planned);
    const Outcome outcome = scheduler_.await(job, data);
    if (outcome.failure()) throw DeviceError(outcome.failure()->detail);
    std::vector<double> samples_ms = outcome.times_ms();
    std::ranges::sort(samples_ms);
    was_steady_ = samples_ms.size() < 2 || !differs(samples_ms[1], samples_ms[0]);
    return samples_ms;
  }

  Scheduler& scheduler_;
  const Limit limit_;
  bool was_steady_ = false;
  const DeviceInfo device_ = scheduler_.device();
  const bool is_cpu_ = device_.type == DeviceType::cpu;
  const std::uint64_t run_ = is_cpu_ ? 64 : 1;
  const std::uint64_t group_size_ =
      std::bit_floor(std::min<std::uint64_t>(device_.limits.max_work_group_size, is_cpu_ ? 64 : 256));
  const std::string real_ = limit_ == Limit::double_rate ? "double" : "float";
  const std::uint64_t width_ = std::bit_floor(std::clamp<std::uint64_t>(
      device_.limits.preferred_vector_width_float / (limit_ == Limit::double_rate ? 2 : 1), 1, 16));
};

}  // namespace

void measure_ceilings(Scheduler& scheduler, db::RunWriter& writer, const std::set<Limit>& wanted, bool is_steady,
                      const RunOptions& options) {
  const Ceilings stored = writer.reader().ceilings(writer.key().device);
  for (const Limit limit : wanted) {
    const auto known = stored.find(limit);
    if (known != stored.end() && !options.force && (known->second.is_steady || !is_steady)) continue;
    try {
      CeilingKernels kernels(scheduler, limit);
      const double value = kernels.measure();
      writer.record_ceiling(limit, {value, is_steady && kernels.was_steady()});
    } catch (const DeviceError& error) {
      options.audience.note(
          fmt::format("The device's {} cannot be measured now: {}", keyword(limit), first_line(error.what())));
    }
  }
}

}  // namespace cltune
