#include "formats/exporters/c_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "formats/exporters/c_expression.hpp"
#include "formats/exporters/c_text.hpp"
#include "space/plan/planner.hpp"
#include "space/plan/step_walk.hpp"
#include "space/plan/values.hpp"

namespace cltune::formats {
namespace {

constexpr std::uint64_t no_limit = std::numeric_limits<std::int64_t>::max();

class CPlanWriter {
 public:
  CPlanWriter(Scope scope, const DeviceLimits* limits, const CPlanSettings& settings)
      : scope_(std::move(scope)), limits_(limits), settings_(settings), c_(scope_, settings) {}

  CPlan write() {
    const Program& program = scope_.program();
    write_limits();
    write_variables();
    write_conditions();
    write_options();
    for (std::size_t k = 0; k < program.buffers.size(); ++k)
      write_buffer(program.buffers[k], settings_.buffer_fields[k]);
    if (program.stream) {
      if (settings_.sizes_vary) throw NotInC("stream: its chunks depend on the sizes");
      const std::uint64_t items = std::min(scope_.count(program.stream->chunk), scope_.count(program.stream->items));
      scope_.set(program.slots.stream, expr::Value(expr::Integer{0}));
      scope_.set(program.slots.stream + 1, expr::Value(expr::Integer{items}));
    }
    if (program.stream || program.objective) line("w->rounds = -1;");
    write_steps(program.steps);
    return std::move(plan_);
  }

 private:
  void line(const std::string& statement) { plan_.body += "  " + statement + "\n"; }
  void call(const char* helper, const std::string& arguments) {
    line(fmt::format("{}_{}(w, {});", settings_.prefix, helper, arguments));
  }

  std::string limit(std::uint64_t value) const {
    return std::to_string(limits_ != nullptr ? std::min(value, no_limit) : no_limit);
  }
  DeviceLimits limits() const { return limits_ != nullptr ? *limits_ : DeviceLimits(); }

  std::string count(const Formula& formula) const {
    return fmt::format("{}_count(w, {})", settings_.prefix, c_.number(formula));
  }

  std::string fixed(const Template& text) const {
    if (c_.varies(reads_of(text))) throw NotInC(text.place + ": this name depends on a size");
    return scope_.text(text);
  }

  void write_limits() {
    const DeviceLimits own = limits();
    const auto groups = most_groups(scope_.program().language);
    line(fmt::format("static const {}_limits limits = {{{}, {}, {{{}, {}, {}}}, {}, {{{}, {}, {}}}}};",
                     settings_.prefix, limit(std::max<std::uint64_t>(own.compute_units, 1)),
                     limit(own.largest_group(scope_.program().requires_group_size)), limit(own.max_work_item_size_x),
                     limit(own.max_work_item_size_y), limit(own.max_work_item_size_z), limit(own.local_mem_size),
                     groups[0], groups[1], groups[2]));
    line("(void)limits;");
  }

  // As in the library, a variable that has no value rules the configuration out even if nothing reads it.
  void write_variables() {
    const auto& variables = scope_.program().variables;
    for (std::size_t k = 0; k < variables.size(); ++k) {
      try {
        if (c_.varies(variables[k].formula.reads)) line(c_.declare(k));
      } catch (const NotInC&) {
        continue;  // It may be a list, or be read only by the test. A formula that needs its number throws again.
      }
    }
  }

  void write_conditions() {
    const Program& program = scope_.program();
    std::size_t position = 0;
    for (const auto& size : scope_.problem()) {
      if (!settings_.sizes_vary) call("require", fmt::format("w->sizes[{}] == {}", position++, size.second));
    }
    for (std::size_t k = 0; k < program.parameters.size(); ++k) {
      const Formula& list = program.parameters[k].formula;
      if (c_.varies(list.reads))
        call("require", c_.holds(list, to_value(scope_.values()[program.slots.parameters + k]).value_or(Value())));
    }
    for (const auto& constraint : program.constraints) {
      if (c_.varies(constraint.reads)) call("require", c_.condition(constraint));
    }
  }

  void add_option_text(const std::string& text) {
    pending_text_ += text;
    plan_.option_bytes += text.size();
  }

  void flush_option_text() {
    if (!pending_text_.empty()) call("add_text", string_literal(pending_text_));
    pending_text_.clear();
  }

  void write_options() {
    for (const auto& [name, formula] : scope_.program().macros) {
      add_option_text((plan_.option_bytes > 1 ? " " : "") + macro_option(scope_.program().language, name));
      if (!c_.varies(formula.reads)) {
        add_option_text(scope_.token(formula));
        continue;
      }
      flush_option_text();
      call("add_integer", c_.integer(formula));
      plan_.option_bytes += most_integer_bytes;
    }
    for (const auto& option : scope_.program().options) {
      fixed(option);
      if (const std::string word = scope_.text(option, true); !word.empty())
        add_option_text((plan_.option_bytes > 1 ? " " : "") + word);
    }
    flush_option_text();
  }

  void write_buffer(const BufferSpec& buffer, const std::string& field) {
    if (!buffer.structs) fixed(buffer.type);
    std::string bytes = std::to_string(buffer.structs ? plan_layout(scope_, *buffer.structs).bytes
                                                      : resolve_type(scope_, buffer.type).bytes());
    for (const auto& extent : buffer.image.empty() ? std::vector{buffer.size} : buffer.image)
      bytes = fmt::format("{}_count_product(w, {}, {})", settings_.prefix, bytes, count(extent));
    line(fmt::format("w->launch->buffer_bytes.{} = {}_buffer_bytes(w, {}, {});", field, settings_.prefix, bytes,
                     limit(buffer.streamed ? no_limit : limits().max_mem_alloc_size)));
  }

  void write_steps(const std::vector<StepSpec>& steps) {
    for (const auto& step : steps) {
      if (step.body.empty() && step.kind != StepKind::kernel) continue;
      const std::string condition = step.condition ? c_.condition(*step.condition) : "1";
      if (condition == "0") continue;
      line("if (" + condition + (step.repeat ? " && " + count(*step.repeat) + " > 0" : "") + ") {");
      if (step.body.empty()) {
        write_kernel_call(step);
      } else {
        if (step.index) scope_.set(*step.index, expr::Value(expr::Integer{0}));
        line("w->rounds = -1;");
        write_steps(step.body);
      }
      line("}");
    }
  }

  void write_kernel_call(const StepSpec& step) {
    const auto list = [&](const std::vector<Formula>& formulas) {
      std::vector<std::string> items;
      items.reserve(formulas.size());
      for (const auto& formula : formulas) items.push_back(count(formula));
      return braced(items);
    };
    fixed(step.kernel);
    line(fmt::format("  const unsigned long long range[3] = {}, local[3] = {};", list(step.range), list(step.local)));
    line(fmt::format("  {}_add_step(w, &limits, {}, {}, range, local, {:d}, {:d});", settings_.prefix,
                     string_literal(kernel_name(scope_, step)), step.range.size(), step.counts_groups, step.timed));
    for (std::size_t k = 0; k < step.arguments.size(); ++k) {
      if (const auto* local = std::get_if<LocalSpec>(&step.arguments[k]))
        line(fmt::format("  {}_add_local(w, &limits, {}, {});", settings_.prefix, k, count(local->bytes)));
    }
  }

  Scope scope_;
  const DeviceLimits* limits_;
  const CPlanSettings& settings_;
  CExpressions c_;
  CPlan plan_;
  std::string pending_text_;
};

}  // namespace

CPlan plan_in_c(Scope scope, const DeviceLimits* limits, const CPlanSettings& settings) {
  return CPlanWriter(std::move(scope), limits, settings).write();
}

}  // namespace cltune::formats
