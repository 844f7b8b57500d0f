#include "space/plan/step_walk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "space/plan/values.hpp"
#include "space/source/identifier.hpp"

namespace cltune {
namespace {

constexpr std::uint64_t max_global_size = std::numeric_limits<std::int64_t>::max();
// The host reads these after every pass.
constexpr std::uint64_t max_until_scalars = 65536;

expr::Value as_list(ArrayView array) {
  expr::Value::List list;
  visit_type(array.type, [&]<class T>(T) {
    using Number = std::conditional_t<std::is_integral_v<T>, expr::Integer, double>;
    for (std::size_t k = 0; k < array.size; ++k)
      list.emplace_back(Number{widened(static_cast<const T*>(array.data)[k])});
  });
  return expr::Value(std::move(list));
}

class StepWalk {
 public:
  StepWalk(Scope scope, const std::vector<BufferPlan>& buffers, const StepVisitor& visitor)
      : scope_(std::move(scope)), buffers_(buffers), visitor_(visitor), holders_(buffers.size()) {
    std::iota(holders_.begin(), holders_.end(), 0);
  }

  const std::vector<std::size_t>& holders() const { return holders_; }

  void walk(const std::vector<StepSpec>& steps, bool timed, std::optional<double> passes) {
    for (const auto& spec : steps) {
      if (is_cut_) return;
      if (spec.condition && !expr::truthy(scope_.evaluate(*spec.condition))) continue;
      if (!spec.body.empty()) {
        walk_loop(spec, timed && spec.timed, passes);
        continue;
      }
      StepPlan step = spec.kind == StepKind::kernel ? kernel_call(spec)
                      : spec.kind == StepKind::fill ? fill(spec)
                                                    : copy(spec);
      step.kind = spec.kind;
      step.timed = timed && spec.timed;
      step.passes = passes;
      visitor_.run(std::move(step));
    }
  }

 private:
  std::size_t name_of_buffer(const ArgumentSpec& argument) const {
    const auto* named = std::get_if<BufferTemplate>(&argument);
    return named != nullptr ? scope_.buffer_of(*named) : std::get<BufferArgument>(argument).buffer;
  }

  BufferArgument plan_part(const PartSpec& part) const {
    const BufferPlan& buffer = buffers_[part.buffer];
    const std::uint64_t offset = scope_.count(part.offset);
    const std::uint64_t size = scope_.count(part.size, 1);
    if (offset + size > buffer.elements()) {
      scope_.fail(part.size, fmt::format("the part ends at element {}, but '{}' has {}", with_commas(offset + size),
                                         buffer.name, with_commas(buffer.elements())));
    }
    const std::uint64_t stride = buffer.element_layout().bytes;
    return {holders_[part.buffer], BufferPart{offset * stride, size * stride}};
  }

  Argument plan_argument(const ArgumentSpec& argument) const {
    if (const auto* local = std::get_if<LocalSpec>(&argument)) return LocalArgument{scope_.count(local->bytes)};
    if (const auto* value = std::get_if<ValueSpec>(&argument)) {
      ValueArgument planned = plan_value(scope_, resolve_type(scope_, value->type), value->value);
      planned.is_constant = is_constant(scope_.program().slots, value->value);
      return planned;
    }
    if (const auto* part = std::get_if<PartSpec>(&argument)) return plan_part(*part);
    if (const auto* fields = std::get_if<StructSpec>(&argument)) return plan_struct(scope_, *fields);
    const auto* spec = std::get_if<SamplerSpec>(&argument);
    if (spec == nullptr) return BufferArgument{holders_[name_of_buffer(argument)]};
    const SamplerArgument sampler{scope_.choice<Addressing>(spec->address, "address mode"),
                                  scope_.choice<Filtering>(spec->filter, "filter"),
                                  expr::truthy(scope_.evaluate(spec->normalized))};
    if (sampler.address >= Addressing::repeat && !sampler.normalized)
      scope_.fail(spec->address.place, {}, fmt::format(R"({} needs "normalized": true)", keyword(sampler.address)));
    return sampler;
  }

  StepPlan kernel_call(const StepSpec& spec) const {
    StepPlan step = plan_kernel_call(scope_, spec);
    step.arguments.reserve(spec.arguments.size());
    for (const auto& argument : spec.arguments) step.arguments.push_back(plan_argument(argument));
    return step;
  }

  StepPlan fill(const StepSpec& spec) const {
    const BufferPlan& buffer = buffers_[name_of_buffer(spec.arguments.front())];
    if (buffer.image) scope_.fail(spec.place, {}, "a step cannot fill an image; copy a buffer to it");
    const Formula& value = std::get<ValueSpec>(spec.arguments.back()).value;
    return {.kernel = "fill " + buffer.name,
            .arguments = {plan_argument(spec.arguments.front()), plan_value(scope_, buffer.type, value)}};
  }

  StepPlan copy(const StepSpec& spec) const {
    const BufferPlan& from = buffers_[name_of_buffer(spec.arguments.front())];
    const BufferPlan& to = buffers_[name_of_buffer(spec.arguments.back())];
    if (&from == &to) scope_.fail(spec.place, {}, fmt::format("'{}' cannot be copied to itself", from.name));
    if (from.bytes() != to.bytes()) {
      scope_.fail(spec.place, {},
                  fmt::format("'{}' has {}, but '{}' has {}", from.name, count_of(from.bytes(), "byte"), to.name,
                              with_commas(to.bytes())));
    }
    if (from.image && to.image) require_alike(spec, from, to);
    return {.kernel = fmt::format("copy {} to {}", from.name, to.name),
            .arguments = {plan_argument(spec.arguments.front()), plan_argument(spec.arguments.back())}};
  }

  void require_alike(const StepSpec& spec, const BufferPlan& a, const BufferPlan& b) const {
    if (a.type == b.type && a.size == b.size && a.image == b.image && a.structs == b.structs) return;
    scope_.fail(spec.place, {}, fmt::format("'{}' and '{}' must have the same type and size", a.name, b.name));
  }

  void walk_loop(const StepSpec& loop, bool timed, std::optional<double> passes) {
    const std::uint64_t repeat = loop.repeat ? scope_.count(*loop.repeat) : std::numeric_limits<std::uint64_t>::max();
    passes = passes && !loop.until ? std::optional(*passes * static_cast<double>(repeat)) : std::nullopt;
    const bool is_innermost = std::ranges::all_of(loop.body, [](const StepSpec& step) { return step.body.empty(); });
    for (std::uint64_t pass = 0; pass < repeat; ++pass) {
      if (loop.index) scope_.set(*loop.index, expr::Value(expr::Integer{pass}));
      walk(loop.body, timed, passes);
      for (std::size_t k = 0; k < loop.arguments.size(); k += 2) {
        const std::size_t a = name_of_buffer(loop.arguments[k]);
        const std::size_t b = name_of_buffer(loop.arguments[k + 1]);
        require_alike(loop, buffers_[a], buffers_[b]);
        if (buffers_[a].is_symbol || buffers_[b].is_symbol)
          scope_.fail(loop.place, {}, "a symbol cannot be swapped, since kernels name it themselves");
        if (visitor_.read) std::swap(holders_[a], holders_[b]);
      }
      if (is_innermost) is_cut_ = ++innermost_passes_ == visitor_.most_passes;
      if (is_cut_ || (loop.until && has_ended(*loop.until)) || !visitor_.read) break;
    }
  }

  bool has_ended(const Formula& until) {
    const Slots& slots = scope_.program().slots;
    for (const std::size_t slot : until.reads) {
      if (!slots.is_buffer(slot)) continue;
      const BufferPlan& buffer = buffers_[slot - slots.buffers];
      if (buffer.image || buffer.structs || buffer.scalars() > max_until_scalars) {
        scope_.fail(until, fmt::format("it can read only plain buffers of up to {}, and '{}' is not one",
                                       count_of(max_until_scalars, "number"), buffer.name));
      }
      if (visitor_.read) scope_.set(slot, as_list(visitor_.read(holders_[slot - slots.buffers])));
    }
    return visitor_.read && expr::truthy(scope_.evaluate(until));
  }

  Scope scope_;
  const std::vector<BufferPlan>& buffers_;
  const StepVisitor& visitor_;
  std::vector<std::size_t> holders_;  // For each name, the buffer that it stands for now.
  std::uint64_t innermost_passes_ = 0;
  bool is_cut_ = false;
};

}  // namespace

std::string kernel_name(const Scope& scope, const StepSpec& spec) {
  std::string name = scope.text(spec.kernel);
  const bool is_cuda = scope.program().language == Language::cuda;
  const auto suits_cuda = [](char c) {
    return is_word_character(c) || std::string_view("<>,: *+-/%().").find(c) != std::string_view::npos;
  };
  if (is_cuda ? !is_source_identifier(plain_kernel_name(name)) || !std::ranges::all_of(name, suits_cuda)
              : !is_source_identifier(name))
    scope.fail(spec.kernel.place, {}, fmt::format("'{}' cannot be a kernel's name", name));
  // An expression's True and False, in a template's arguments.
  for (std::size_t at = is_cuda ? name.find('<') : std::string::npos; at < name.size(); ++at) {
    const auto end = std::find_if_not(name.begin() + static_cast<std::ptrdiff_t>(at), name.end(), is_word_character);
    const std::string_view word(&name[at], std::to_address(end));
    if (word == "True" || word == "False") name[at] = word == "True" ? 't' : 'f';
    at += word.size();
  }
  return name;
}

StepPlan plan_kernel_call(const Scope& scope, const StepSpec& spec) {
  StepPlan step{.kernel = kernel_name(scope, spec)};
  step.local.reserve(spec.local.size());
  step.global.reserve(spec.range.size());
  for (const auto& size : spec.local) step.local.push_back(scope.count(size));
  const auto zeros = static_cast<std::size_t>(std::ranges::count(step.local, 0));
  if (zeros > 0 && scope.program().language == Language::cuda)
    scope.fail(spec.local.front(), "CUDA needs the size of a block, so a local size cannot be 0");
  if (zeros > 0 && (zeros < step.local.size() || spec.counts_groups)) {
    scope.fail(spec.local.front(),
               "a local size of 0 lets the driver choose, but only in every dimension at once, and "
               "with 'global' rather than 'groups'");
  }
  if (zeros > 0) step.local.clear();

  for (std::size_t axis = 0; axis < spec.range.size(); ++axis) {
    const std::uint64_t range = scope.count(spec.range[axis]);
    const std::uint64_t local = step.local.empty() ? 1 : step.local[axis];
    const std::uint64_t groups = spec.counts_groups ? range : (range + local - 1) / local;
    if (groups > max_global_size / local) scope.fail(spec.range[axis], "the global size passes 2**63");
    step.global.push_back(groups * local);
  }
  return step;
}

std::vector<std::size_t> walk_steps(Scope scope, const std::vector<StepSpec>& steps,
                                    const std::vector<BufferPlan>& buffers, const StepVisitor& visitor) {
  StepWalk walk(std::move(scope), buffers, visitor);
  walk.walk(steps, /*timed=*/true, /*passes=*/1);
  return walk.holders();
}

}  // namespace cltune
