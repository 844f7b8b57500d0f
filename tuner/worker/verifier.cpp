#include "worker/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"
#include "worker/output_comparison.hpp"

namespace cltune {
namespace {

[[noreturn]] void reject(Status status, std::string detail) {
  throw Rejected{{status, Phase::verify, std::move(detail)}};
}

void check_guards_of(const BufferPlan& buffer, const Block& block) {
  const std::size_t scalars = block.guard_words.size() / 2 * sizeof(std::uint64_t) / size_of(buffer.type.scalar);
  const Mismatches hits =
      find_pattern({buffer.type.scalar, block.guard_words.data(), 2 * scalars}, block.guard_pattern, false, 1);
  if (hits.count == 0) return;
  const std::uint64_t first = hits.first.front();
  const std::uint64_t size = block.bytes / buffer.element_layout().bytes;
  const std::uint64_t slots = buffer.element_layout().bytes / size_of(buffer.type.scalar);
  const std::string place = first < scalars ? fmt::format("-{}", (scalars - first + slots - 1) / slots)
                                            : std::to_string(size + (first - scalars) / slots);
  reject(Status::out_of_bounds, fmt::format("wrote {} of '{}': first {}[{}], in a {} of {} ({} outside)",
                                            first < scalars ? "before the start" : "past the end", buffer.name,
                                            buffer.name, place, buffer.streamed ? "stream.count chunk" : "buffer",
                                            count_of(size, "element"), count_of(hits.count, "value")));
}

}  // namespace

void Verifier::check_guards() const {
  for (const auto& [buffer, block] : launch_.read_guards()) check_guards_of(plan_.buffers[buffer], *block);
}

void Verifier::check_memory() const {
  check_guards();
  for (std::size_t k = 0; k < plan_.buffers.size(); ++k) {
    if (plan_.buffers[k].access == Access::in && !launch_.surely_unchanged(k)) check_input(k);
  }
}

void Verifier::check_input(std::size_t index) const {
  const BufferPlan& plan = plan_.buffers[index];
  // For a streamed input this is the host buffer, into which the verified launch copies every chunk back.
  const BufferContents contents = launch_.contents(index);
  const ArrayView initial = data_.initial[index]->view();
  const Mismatches changed = compare_bits(contents.view, initial, plan.type.width);
  if (changed.count == 0) return;
  const std::uint64_t first = changed.first.front();
  reject(
      Status::input_modified,
      fmt::format(
          "changed the input '{}': {} went from {} to {} ({} changed); check the order of 'args', or make it \"inout\"",
          plan.name, place_of(plan, first), format_scalar(initial, first), format_scalar(contents.view, first),
          count_of(changed.count, "value")));
}

PassedCheck Verifier::check_reduction(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const {
  const BufferPlan& plan = plan_.buffers[check.buffer];
  const Reduction reduction = check.reduce.value_or(Reduction::sum);
  const BufferContents contents = launch_.contents(check.buffer);
  const std::uint64_t bits = fold(contents.view, reduction, plan.type.width);
  const ArrayView folded{folded_type(plan.type.scalar), &bits, 1};
  std::string values =
      fmt::format("{}({}) is {}, expected {} {}", keyword(reduction), plan.name, format_scalar(folded, 0),
                  format_scalar(expected.view(), 0), describe(check.tolerance()));
  const Mismatches unwritten = find_pattern(contents.view, poison, true, plan.type.width);
  // A small integer can equal the poison by chance, so there only a wrong total counts.
  const bool poisoned = unwritten.count > 0 && is_floating(plan.type.scalar);
  const Mismatches wrong = compare(folded, expected.view(), check.tolerance(), 1, poison);
  if (!poisoned && wrong.count == 0) return {values, wrong.largest_difference};
  reject(Status::wrong_result, unwritten.count == 0
                                   ? values
                                   : values + "; " + place_of(plan, unwritten.first.front()) + " was never written");
}

PassedCheck Verifier::check_output(const CheckPlan& check, const SharedArray& expected, std::uint64_t poison) const {
  const BufferPlan& plan = plan_.buffers[check.buffer];
  if (check.reduce) return check_reduction(check, expected, poison);
  if (check.verify_command) {
    user_verifier_.verify(*check.verify_command, launch_, plan_, data_.verify_function);
    return {fmt::format("the 'verify' command accepts {}", plan.name)};
  }
  const StructLayout layout = plan.element_layout();
  std::string passed = fmt::format("{} {} of {} match {}{}", check.partial ? "the first" : "all",
                                   count_of(expected.bytes() / layout.bytes * layout.scalars.size(), "value"),
                                   plan.name, describe(check.tolerances), check.unordered ? ", in any order" : "");
  if (!check.partial && !check.unordered && !plan.structs && !check.tolerance().is_complex) {
    if (const auto error = launch_.if_surely_matches(check, expected)) return {passed, error};
  }
  const BufferContents contents = launch_.contents(check.buffer);
  return {passed, require_match(plan, check, contents.view, expected.view(), poison)};
}

std::vector<PassedCheck> Verifier::check_outputs(std::uint32_t salt) const {
  std::vector<PassedCheck> passed;
  for (std::size_t k = 0; k < plan_.checks.size(); ++k) {
    const std::uint64_t poison = poison_pattern(plan_.buffers[plan_.checks[k].buffer].type.scalar, salt);
    passed.push_back(check_output(plan_.checks[k], *data_.expected[k], poison));
  }
  for (const std::size_t k : plan_.changed_to_the_end) {
    const BufferPlan& buffer = plan_.buffers[k];
    const std::uint64_t last = buffer.scalars() - buffer.type.slots();
    const auto& initial = data_.initial[k];
    if (bits_at(launch_.contents(k).view, last) ==
        (initial ? bits_at(initial->view(), last) : poison_pattern(buffer.type.scalar, salt)))
      reject(Status::wrong_result, place_of(buffer, last) + " was never written");
  }
  // Even with no reference, a kernel that leaves out a part of its work must not win.
  for (const std::size_t k : plan_.unchecked) {
    const BufferPlan& buffer = plan_.buffers[k];
    if (find_pattern(launch_.contents(k).view, poison_pattern(buffer.type.scalar, salt), false, 1).count > 0) continue;
    reject(Status::wrong_result,
           "nothing was written to '" + buffer.name + R"('; if kernels need not write it, make it "scratch")");
  }
  return passed;
}

void Verifier::check_repeated_launch(std::uint32_t salt) const {
  try {
    if (!plan_.checks.empty()) check_outputs(salt);
  } catch (Rejected& rejected) {
    check_memory();  // A changed input or guard says more than the wrong output that follows from it.
    rejected.failure.detail.insert(0, "right at first, but not in a later launch (a race?): ");
    throw;
  }
}

void Verifier::check_written(std::size_t buffer, const SharedArray& before) const {
  const BufferPlan& plan = plan_.buffers[buffer];
  const BufferContents contents = launch_.contents(buffer);
  const std::uint64_t first_poison = poison_pattern(plan.type.scalar, 0);
  const std::uint64_t second_poison = poison_pattern(plan.type.scalar, 1);
  for (std::uint64_t k = 0; k < plan.scalars(); ++k) {
    if (bits_at(before.view(), k) != first_poison || bits_at(contents.view, k) != second_poison) continue;
    if (k % plan.type.slots() < plan.type.width)
      reject(Status::wrong_result, place_of(plan, k) + " was never written" + accumulation_advice);
  }
}

}  // namespace cltune
