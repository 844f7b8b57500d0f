#include "measure/host_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include <cltune/error.hpp>

#include "arrays/npy.hpp"
#include "core/values.hpp"
#include "expr/array/evaluate.hpp"
#include "measure/reference_command.hpp"
#include "support/hash.hpp"

namespace cltune {
namespace {

using Array = std::shared_ptr<SharedArray>;

constexpr std::size_t spare_arrays = 64;
constexpr std::uint64_t least_spare_bytes = std::uint64_t{1} << 30;

Array allocate(const BufferPlan& buffer) { return std::make_shared<SharedArray>(buffer.type.scalar, buffer.scalars()); }

// With `any_size`, the file need not be as long as the buffer, since it is going to be folded.
Array load_npy(const std::string& path, const std::string& place, const BufferPlan& buffer, bool any_size) {
  try {
    const NpyFile file(path);
    if (any_size && file.size() > 0) {
      auto array = std::make_shared<SharedArray>(folded_type(buffer.type.scalar), file.size());
      file.read_into(array->mutable_view(), false);
      return array;
    }
    if (file.size() != buffer.size * buffer.type.width) {
      throw InputError(fmt::format("{} holds {}, but '{}' needs {} at this problem", path,
                                   count_of(file.size(), "number"), buffer.name,
                                   with_commas(buffer.size * buffer.type.width)));
    }
    Array array = allocate(buffer);
    file.read_into(array->mutable_view(), buffer.type.width == 3);
    return array;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

Array load_raw(const DataFile& file, const BufferPlan& buffer) {
  const MappedFile mapped(file.path);
  if (mapped.bytes().size() != buffer.bytes()) {
    throw InputError(fmt::format("{}: {} holds {}, but '{}' needs {} at this problem", file.place, file.path,
                                 count_of(mapped.bytes().size(), "byte"), buffer.name, with_commas(buffer.bytes())));
  }
  Array array = allocate(buffer);
  std::copy(mapped.bytes().begin(), mapped.bytes().end(), static_cast<char*>(array->mutable_view().data));
  return array;
}

// A file's array, or the array that the application gave in its place.
Array load(const DataFile& file, const BufferPlan& buffer, bool any_size) {
  if (!file.array) return file.raw ? load_raw(file, buffer) : load_npy(file.path, file.place, buffer, any_size);
  const ArrayView view = file.array->view();
  if (any_size || (view.type == buffer.type.scalar && view.size == buffer.scalars())) return file.array;
  throw InputError(fmt::format("{}: the array '{}' holds {} of type {}, but '{}' needs {} of type {} at this problem",
                               file.place, file.path, count_of(view.size, "number"), name_of(view.type), buffer.name,
                               with_commas(buffer.scalars()), name_of(buffer.type.scalar)));
}

Array folded(const SharedArray& array, Reduction reduction, std::size_t width) {
  auto result = std::make_shared<SharedArray>(folded_type(array.view().type), 1);
  const std::uint64_t bits = fold(array.view(), reduction, width);
  std::memcpy(result->mutable_view().data, &bits, sizeof bits);
  return result;
}

void evaluate(const Scope& scope, const Formula& formula, const array_expr::Bindings& bindings, SharedArray& into) {
  try {
    array_expr::evaluate_into(formula.expression, bindings, into.mutable_view());
  } catch (const expr::Error& error) {
    scope.fail(formula, error.what());
  }
}

Array make_initial(const Scope& scope, const BufferSpec& spec, const BufferPlan& buffer, Stop stop) {
  if (const auto* file = std::get_if<DataFile>(&spec.fill)) return load(*file, buffer, false);
  // Seeded by the name alone, so that every run and every machine measures the same inputs.
  const std::uint64_t seed = std::stoull(digest(buffer.name).substr(0, 16), nullptr, 16);
  Array array = allocate(buffer);
  evaluate(scope, std::get<Formula>(spec.fill), {scope.values(), {}, scope.space().slots.index, seed, stop}, *array);
  return array;
}

Array evaluate_expected(const Scope& scope, const Formula& formula, const CheckSpec& check, const BufferPlan& buffer,
                        const JobData& data, Stop stop) {
  const Slots& slots = scope.space().slots;
  array_expr::Bindings bindings{.values = scope.values(), .index = slots.index, .stop = stop};
  for (std::size_t k = 0; k < data.initial.size(); ++k) {
    if (data.initial[k]) bindings.arrays[slots.buffers + k] = data.initial[k]->view();
  }
  Array array = check.reduce ? std::make_shared<SharedArray>(folded_type(buffer.type.scalar), 1) : allocate(buffer);
  evaluate(scope, formula, bindings, *array);
  return array;
}

// A cache key for each buffer's initial contents. The key is empty for a buffer without initial contents.
std::vector<std::string> initial_keys(const Scope& scope, const LaunchPlan& plan) {
  std::vector<std::string> keys(plan.buffers.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto& fill = scope.space().buffers[k].fill;
    if (std::holds_alternative<std::monostate>(fill)) continue;
    const BufferPlan& buffer = plan.buffers[k];
    const auto* formula = std::get_if<Formula>(&fill);
    keys[k] = fmt::format("{} {} {} {}", buffer.name, name_of(buffer.type), buffer.size,
                          formula != nullptr ? formula->expression.canonical() + scope.describe(formula->reads)
                                             : std::get<DataFile>(fill).path);
  }
  return keys;
}

// The cache key of a check's expected output. It covers everything that the reference can depend on.
std::string expected_key(const Scope& scope, std::size_t index, const LaunchPlan& plan,
                         const std::vector<std::string>& keys) {
  const Slots& slots = scope.space().slots;
  const CheckSpec& check = scope.space().checks[index];
  const BufferPlan& buffer = plan.buffers[check.buffer];
  const auto* formula = std::get_if<Formula>(&check.reference);
  const bool sized = !check.reduce || std::holds_alternative<KernelReference>(check.reference) ||
                     std::holds_alternative<FunctionReference>(check.reference);
  Fingerprint key;
  key.add(
      fmt::format("check {} {} {} {}", index, to_text(scope.problem()), name_of(buffer.type), sized ? buffer.size : 0));
  std::vector<std::size_t> reads = formula != nullptr ? formula->reads : std::vector<std::size_t>();
  if (const auto* command = std::get_if<CommandReference>(&check.reference)) {
    for (const auto& argument : command->arguments) {
      for (const std::size_t slot : reads_of(argument)) reads.push_back(slot);
    }
  } else if (formula == nullptr && !std::holds_alternative<DataFile>(check.reference)) {
    for (std::size_t slot = slots.buffers; slot < slots.stream; ++slot) reads.push_back(slot);
  }
  key.add(scope.describe(reads));
  for (const std::size_t slot : reads) {
    if (slots.is_buffer(slot)) key.add(keys[slot - slots.buffers]);
  }
  return key.digest();
}

}  // namespace

bool HostData::has_arrays(const Scope& scope, const LaunchPlan& plan) const {
  const auto is_kept = [&](const std::string& key) {
    return key.empty() ||
           std::any_of(arrays_.begin(), arrays_.end(), [&](const auto& entry) { return entry.first == key; });
  };
  const std::vector<std::string> keys = initial_keys(scope, plan);
  for (std::size_t k = 0; k < plan.checks.size(); ++k) {
    if (!is_kept(expected_key(scope, k, plan, keys))) return false;
  }
  return std::all_of(keys.begin(), keys.end(), is_kept);
}

JobData HostData::for_plan(const Scope& scope, const LaunchPlan& plan) {
  const Space& space = scope.space();
  largest_plan_bytes_ = std::max(largest_plan_bytes_, static_cast<std::uint64_t>(host_bytes(space, plan)));
  JobData data;
  const std::vector<std::string> keys = initial_keys(scope, plan);
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto make = [&] { return make_initial(scope, space.buffers[k], plan.buffers[k], stop_); };
    data.initial.push_back(keys[k].empty() ? nullptr : cached(keys[k], make));
  }
  std::vector<Array> expected;
  for (std::size_t k = 0; k < space.checks.size(); ++k) {
    expected.push_back(
        cached(expected_key(scope, k, plan, keys), [&] { return make_expected(scope, space.checks[k], plan, data); }));
  }
  data.expected = std::move(expected);
  evict();
  data.live_arrays = live_arrays();
  return data;
}

std::vector<std::uint64_t> HostData::live_arrays() const {
  std::vector<std::uint64_t> ids;
  for (const auto& entry : arrays_) ids.push_back(entry.second->id());
  return ids;
}

Array HostData::cached(const std::string& key, const std::function<Array()>& make) {
  const auto found =
      std::find_if(arrays_.begin(), arrays_.end(), [&](const auto& entry) { return entry.first == key; });
  if (found != arrays_.end()) {
    arrays_.splice(arrays_.begin(), arrays_, found);
  } else {
    arrays_.emplace_front(key, make());
  }
  return arrays_.front().second;
}

// Keeps enough spare arrays that verifying a leader at other sizes does not evict the tuned size's arrays.
void HostData::evict() {
  std::size_t spare = 0;
  std::uint64_t bytes = 0;
  arrays_.remove_if([&](const auto& entry) {
    bytes += entry.second->bytes();
    const bool in_use = entry.second.use_count() > 1;
    return !in_use && (++spare > spare_arrays || bytes > largest_plan_bytes_ + least_spare_bytes);
  });
}

Array HostData::make_expected(const Scope& scope, const CheckSpec& check, const LaunchPlan& plan,
                              const JobData& data) const {
  const BufferPlan& buffer = plan.buffers[check.buffer];
  if (const auto* formula = std::get_if<Formula>(&check.reference)) {
    return evaluate_expected(scope, *formula, check, buffer, data, stop_);
  }
  Array array;
  std::size_t width = 1;
  if (const auto* file = std::get_if<DataFile>(&check.reference)) {
    array = load(*file, buffer, check.reduce.has_value());
    if (file->raw || (file->array && array->view().size == buffer.scalars())) width = buffer.type.width;
  } else if (const auto* command = std::get_if<CommandReference>(&check.reference)) {
    run_reference_command(
        scope, *command, plan.buffers, data, check.buffer, command_limit_, stop_,
        [&](const auto& path) { array = load_npy(path, command->place, buffer, check.reduce.has_value()); });
  } else {
    array = allocate(buffer);
    width = buffer.type.width;
    if (const auto* kernels = std::get_if<KernelReference>(&check.reference)) {
      run_kernels_(scope, *kernels, check.buffer, {data.initial, {}, array, live_arrays()});
    } else {
      std::vector<ArrayView> initial;
      for (const auto& input : data.initial) initial.push_back(input ? input->view() : ArrayView{});
      std::get<FunctionReference>(check.reference).compute(scope.problem(), initial, array->mutable_view());
    }
  }
  return check.reduce ? folded(*array, *check.reduce, width) : array;
}

double host_bytes(const Space& space, const LaunchPlan& plan) {
  double bytes = 0;
  for (std::size_t k = 0; k < plan.buffers.size(); ++k) {
    if (space.buffers[k].fill.index() != 0) bytes += static_cast<double>(plan.buffers[k].bytes());
  }
  for (const auto& check : plan.checks) {
    if (!check.reduce) bytes += static_cast<double>(plan.buffers[check.buffer].bytes());
  }
  return bytes;
}

}  // namespace cltune
