#include "device/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace cltune {
namespace {

// Below this, a copy to the host is as quick as a launch.
constexpr std::uint64_t least_inspected_bytes = 1 << 18;

// A block's contents, readable by the host for as long as this lives.
class Contents {
 public:
  Contents(const OpenDevice& device, const Block& block, ScalarType type)
      : queue_(device.queue), block_(block), view_{type, block.host, block.bytes / size_of(type)} {
    if (block.host != nullptr) return;
    if (block.bytes < least_inspected_bytes) {
      copy_.resize(block.bytes / sizeof(std::uint64_t) + 1);
      queue_.enqueueReadBuffer(block.buffer, CL_TRUE, 0, block.bytes, copy_.data());
      view_.data = copy_.data();
    } else {
      view_.data = mapped_ = queue_.enqueueMapBuffer(block.buffer, CL_TRUE, CL_MAP_READ, 0, block.bytes);
    }
  }
  Contents(const OpenDevice& device, const StagedBuffer& buffer)
      : Contents(device, buffer.host ? *buffer.host : *buffer.slots.front(), buffer.plan->type.scalar) {}
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents() {
    if (mapped_ != nullptr) clEnqueueUnmapMemObject(queue_(), block_.buffer(), mapped_, 0, nullptr, nullptr);
  }

  ArrayView view() const { return view_; }

 private:
  const cl::CommandQueue& queue_;
  const Block& block_;
  ArrayView view_;
  void* mapped_ = nullptr;
  std::vector<std::uint64_t> copy_;
};

[[noreturn]] void reject(Status status, std::string detail) {
  throw Rejected{{status, Phase::verify, std::move(detail)}};
}

// "x[7]", or "x[1].s3" in a buffer of vectors.
std::string element(const BufferPlan& buffer, std::uint64_t scalar) {
  if (buffer.type.width == 1) return fmt::format("{}[{}]", buffer.name, scalar);
  return fmt::format("{}[{}].s{:x}", buffer.name, scalar / buffer.type.slots(), scalar % buffer.type.slots());
}

std::string describe(Tolerance tolerance) {
  const std::string total = tolerance.total_atol > 0 ? fmt::format("total_atol {:g}", tolerance.total_atol) : "";
  if (tolerance.rtol == 0 && tolerance.atol == 0) return total.empty() ? "exactly" : "to " + total;
  return fmt::format("to rtol {:g} and atol {:g}{}", tolerance.rtol, tolerance.atol,
                     total.empty() ? "" : ", or " + total);
}

constexpr const char* accumulation_advice = R"(; if kernels add to it, make it "inout" with "fill": 0)";

// Whether a scalar looks like the poison with something added: a NaN with its payload, or a wide integer near it.
bool grew_from(std::uint64_t poison, ArrayView actual, std::uint64_t index) {
  const std::uint64_t bits = bits_at(actual, index);
  if (bits == poison || size_of(actual.type) < 4) return false;
  if (!is_floating(actual.type)) return std::max(bits, poison) - std::min(bits, poison) < (1U << 24);
  return bits == (poison | std::uint64_t{1} << (actual.type == ScalarType::f32 ? 22 : 51));
}

std::string describe(const BufferPlan& buffer, const Mismatches& wrong, ArrayView actual, ArrayView expected,
                     Tolerance tolerance, std::uint64_t poison) {
  std::vector<std::string> lines;
  for (const std::uint64_t index : wrong.first) {
    const std::string found =
        bits_at(actual, index) == poison ? "was never written" : "is " + format_scalar(actual, index);
    lines.push_back(fmt::format("{} {}, expected {}", element(buffer, index), found, format_scalar(expected, index)));
  }
  const std::string largest = wrong.largest_error > 0 ? fmt::format(", by up to {:.3g}", wrong.largest_error) : "";
  lines.front() += fmt::format(" ({} of {} do not match {}{})", with_commas(wrong.count),
                               with_commas(buffer.size * buffer.type.width), describe(tolerance), largest);
  if (buffer.access == Access::out && grew_from(poison, actual, wrong.first.front()))
    lines.front() += accumulation_advice;
  return join(lines, "\n");
}

}  // namespace

Verifier::Verifier(const OpenDevice& device, Workspace& workspace, const Stage& stage, Inspector* inspector)
    : device_(device), workspace_(workspace), stage_(stage), inspector_(inspector) {
  for (const auto& buffer : stage.buffers()) {
    Block& block = *buffer.slots.front();
    if (buffer.plan->access == Access::in && inspects(buffer) && !block.checksum) {
      block.checksum = inspector_->checksum(block);
    }
  }
}

bool Verifier::inspects(const StagedBuffer& buffer) const {
  return inspector_ != nullptr && !buffer.host && buffer.plan->bytes() >= least_inspected_bytes;
}

void Verifier::check_memory() const {
  for (const auto& buffer : stage_.buffers()) {
    for (const auto& slot : buffer.slots) check_guards(*buffer.plan, *slot);
  }
  for (std::size_t k = 0; k < stage_.buffers().size(); ++k) {
    if (stage_.plan().buffers[k].access == Access::in) check_input(k);
  }
}

void Verifier::check_guards(const BufferPlan& buffer, const Block& block) const {
  if (block.guard == 0) return;
  const std::size_t words = block.guard / sizeof(std::uint64_t);
  const std::size_t scalars = block.guard / size_of(buffer.type.scalar);
  std::vector<std::uint64_t> guards(2 * words);
  device_.queue.enqueueReadBuffer(block.whole, CL_TRUE, 0, block.guard, guards.data());
  device_.queue.enqueueReadBuffer(block.whole, CL_TRUE, block.guard + block.bytes, block.guard, &guards[words]);
  const Mismatches hits = find_pattern({buffer.type.scalar, guards.data(), 2 * scalars}, block.guard_pattern, false, 1);
  if (hits.count == 0) return;
  const std::uint64_t first = hits.first.front();
  const std::uint64_t size = block.bytes / buffer.type.bytes();
  const std::string place = first < scalars
                                ? fmt::format("-{}", (scalars - first + buffer.type.slots() - 1) / buffer.type.slots())
                                : std::to_string(size + (first - scalars) / buffer.type.slots());
  reject(Status::out_of_bounds, fmt::format("wrote {} of '{}': first {}[{}], in a {} of {} ({} outside)",
                                            first < scalars ? "before the start" : "past the end", buffer.name,
                                            buffer.name, place, buffer.streamed ? "stream.count chunk" : "buffer",
                                            count_of(size, "element"), count_of(hits.count, "value")));
}

void Verifier::check_input(std::size_t index) const {
  const StagedBuffer& buffer = stage_.buffers()[index];
  const BufferPlan& plan = *buffer.plan;
  if (inspects(buffer) && buffer.slots.front()->checksum == inspector_->checksum(*buffer.slots.front())) return;

  // Of a streamed input this is the host's side, to which the verified launch returns every chunk.
  const Contents contents(device_, buffer);
  const ArrayView initial = buffer.initial->view();
  const Mismatches changed = compare_bits(contents.view(), initial, plan.type.width);
  if (changed.count == 0) return;
  const std::uint64_t first = changed.first.front();
  reject(
      Status::input_modified,
      fmt::format(
          "changed the input '{}': {} went from {} to {} ({} changed); check the order of 'args', or make it \"inout\"",
          plan.name, element(plan, first), format_scalar(initial, first), format_scalar(contents.view(), first),
          count_of(changed.count, "value")));
}

std::string Verifier::check_output(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const {
  const StagedBuffer& buffer = stage_.buffers()[check.buffer];
  const BufferPlan& plan = *buffer.plan;
  if (check.reduce) {
    const Contents contents(device_, buffer);
    const std::uint64_t bits = fold(contents.view(), *check.reduce, plan.type.width);
    const ArrayView folded{folded_type(plan.type.scalar), &bits, 1};
    std::string values =
        fmt::format("{}({}) is {}, expected {} {}", keyword(*check.reduce), plan.name, format_scalar(folded, 0),
                    format_scalar(expected.view(), 0), describe(check.tolerance));
    const Mismatches unwritten = find_pattern(contents.view(), poison, true, plan.type.width);
    // A small integer can equal the poison by chance, so there only a wrong total counts.
    const bool poisoned = unwritten.count > 0 && is_floating(plan.type.scalar);
    if (!poisoned && compare(folded, expected.view(), check.tolerance, 1, poison).count == 0) return values;
    reject(Status::wrong_result, unwritten.count == 0
                                     ? values
                                     : values + "; " + element(plan, unwritten.first.front()) + " was never written");
  }

  std::string passed = fmt::format("all {} of {} match {}", count_of(plan.size * plan.type.width, "value"), plan.name,
                                   describe(check.tolerance));
  if (inspects(buffer)) {
    const auto copy = workspace_.copy_of(expected.id(), expected.view().data, expected.bytes());
    if (copy && inspector_->surely_matches(*buffer.slots.front(), *copy, plan.type.scalar, check.tolerance))
      return passed;
  }
  const Contents contents(device_, buffer);
  const Mismatches wrong = compare(contents.view(), expected.view(), check.tolerance, plan.type.width, poison);
  if (wrong.count == 0) return passed;
  reject(Status::wrong_result, describe(plan, wrong, contents.view(), expected.view(), check.tolerance, poison));
}

std::vector<std::string> Verifier::check_outputs(const JobData& data, std::uint32_t salt) const {
  const LaunchPlan& plan = stage_.plan();
  std::vector<std::string> passed;
  for (std::size_t k = 0; k < plan.checks.size(); ++k) {
    const std::uint64_t poison = odd_pattern(plan.buffers[plan.checks[k].buffer].type.scalar, salt);
    passed.push_back(check_output(plan.checks[k], *data.expected[k], poison));
  }
  if (!plan.checks.empty()) return passed;

  // Even with no reference, a kernel that does nothing must not win.
  std::vector<std::string> untouched;
  for (const auto& buffer : stage_.buffers()) {
    if (buffer.plan->access == Access::inout) return passed;
    if (buffer.plan->access != Access::out) continue;
    const ScalarType type = buffer.plan->type.scalar;
    if (find_pattern(Contents(device_, buffer).view(), odd_pattern(type, salt), false, 1).count > 0) return passed;
    untouched.push_back("'" + buffer.plan->name + "'");
  }
  if (!untouched.empty()) reject(Status::wrong_result, "nothing was written to " + join(untouched, " or "));
  return passed;
}

void Verifier::read(std::size_t buffer, SharedArray& into) const {
  std::memcpy(into.mutable_view().data, Contents(device_, stage_.buffers()[buffer]).view().data, into.bytes());
}

void Verifier::check_written(std::size_t buffer, const SharedArray& before) const {
  const BufferPlan& plan = stage_.plan().buffers[buffer];
  const Contents contents(device_, stage_.buffers()[buffer]);
  const std::uint64_t first_poison = odd_pattern(plan.type.scalar, 0);
  const std::uint64_t second_poison = odd_pattern(plan.type.scalar, 1);
  for (std::uint64_t k = 0; k < plan.scalars(); ++k) {
    if (bits_at(before.view(), k) != first_poison || bits_at(contents.view(), k) != second_poison) continue;
    if (k % plan.type.slots() < plan.type.width)
      reject(Status::wrong_result, element(plan, k) + " was never written" + accumulation_advice);
  }
}

}  // namespace cltune
