#pragma once

#include <functional>

#include "launch/programs.hpp"
#include "space/scope.hpp"

namespace cltune {

/// A step that fits its kernel and the device.
struct CheckedStep {
  StepKind kind = StepKind::kernel;
  bool timed = true;
  std::uint32_t chunk = 0;
  std::vector<Argument> arguments;
  DeviceKernel* kernel = nullptr;
  std::shared_ptr<const Signature> signature;  ///< With an entry for each of `arguments`, if the driver tells.
  Grid grid;
  std::shared_ptr<const KernelFacts> facts;
  std::string name;
};

/// How the items of a streamed plan pass through the device. A plan that is not streamed has one chunk of one item.
struct Chunks {
  StreamPlan stream{.items = 1};
  std::uint64_t size = 1;  ///< In items. The last chunk may be shorter.

  std::size_t count() const { return (stream.items + size - 1) / size; }

  /// Each streamed buffer has this many places on the device, which the chunks use in turn. A short last chunk has its
  /// own smaller slot, so that guards fit around it.
  std::size_t slots() const { return slot_of(count() - 1) == full_slots() ? full_slots() + 1 : full_slots(); }
  std::size_t full_slots() const { return std::min<std::size_t>(stream.depth(), stream.items / size); }
  std::size_t slot_of(std::size_t chunk) const {
    return chunk < stream.items / size ? chunk % full_slots() : full_slots();
  }

  /// The bytes of a buffer in a slot. A buffer that is not streamed is there whole.
  std::uint64_t bytes_in(std::size_t slot, const BufferPlan& buffer) const {
    if (!buffer.streamed) return buffer.bytes();
    return buffer.bytes() / stream.items * (slot < full_slots() ? size : stream.items % size);
  }
};

/// A launch plan whose steps have passed every check that needs the built program: the arguments' number, kinds and
/// types, the sizes of structs, local and constant memory, the required group size, image formats and the alignment of
/// parts. Only such a plan can be launched. launcher.hpp gives the whole picture.
class CheckedPlan {
 public:
  /// `loops` is the configuration's scope, if the plan has loops. `programs` and the scope's program must outlive this
  /// object. Throws Rejected or DriverError.
  CheckedPlan(ProgramCache& programs, std::shared_ptr<BuiltProgram> program, const LaunchPlan& plan,
              std::optional<Scope> loops);

  const BuiltProgram& program() const { return *program_; }
  const std::vector<BufferPlan>& buffers() const { return buffers_; }
  const Chunks& chunks() const { return chunks_; }
  bool is_streamed() const { return is_streamed_; }
  bool has_loops() const { return has_loops_; }

  /// Of one of its kernel calls.
  Resources resources_of(const CheckedStep& step, const DeviceFacts& device) const;

  /// The program's variable for a buffer that is a symbol. Null also if this configuration's source leaves it out.
  ProgramVariable* symbol(std::size_t buffer) const { return symbols_.empty() ? nullptr : symbols_[buffer]; }
  bool has_symbols() const { return !symbols_.empty(); }

  /// The steps that have work-items, chunk after chunk. Short loops are written out.
  const std::vector<CheckedStep>& steps() const { return steps_; }

  /// False if steps() has only the first pass of each loop, because the passes are many or depend on the data.
  bool lists_all_steps() const { return walked_ == nullptr; }

  /// Gives all steps to `run` in order, checking those that are not listed. `read` gives a buffer's contents after the
  /// steps so far. Throws Rejected, in Phase::launch if an expression fails in some pass.
  void walk(const std::function<void(const CheckedStep&)>& run, const std::function<ArrayView(std::size_t)>& read);

  /// The buffer that holds what a buffer's name stands for, after the swaps of the last walk.
  std::size_t holder_of(std::size_t buffer) const { return holders_.empty() ? buffer : holders_[buffer]; }

  /// Lists everything that a launch reads of this plan, so that plans which differ only in numbers can share one
  /// object. `number` gets the address and the size of each field that may follow the problem's sizes, and `fixed` gets
  /// each other field. For two plans whose fixed fields are equal, the numbers of one may be written into the other.
  template <class Fixed, class Number>
  void visit_fields(Fixed fixed, Number number);

 private:
  /// Checks each kernel once for each local size and shape of arguments, since a loop repeats a few of those.
  struct Checker {
    ProgramCache& programs;
    bool requires_group_size = false;
    std::optional<Scope> loops;
    std::optional<std::uint64_t> most_passes;
    std::map<std::pair<std::string, std::vector<std::uint64_t>>, CheckedStep> shapes;
  };

  void check(Checker& checker, StepPlan step, const std::function<void(const CheckedStep&)>& take) const;
  CheckedStep check_kernel(const Checker& checker, const StepPlan& step) const;
  void find_symbols();
  void walk_loops(Checker& checker, const std::function<void(const CheckedStep&)>& run,
                  const std::function<ArrayView(std::size_t)>& read);
  bool write_loops_out(Checker& checker);

  std::vector<BufferPlan> buffers_;
  std::vector<CheckedStep> steps_;
  std::vector<ProgramVariable*> symbols_;  ///< For each buffer, unless the program has none.
  std::vector<std::size_t> holders_;       ///< Empty if the plan has no loop.
  std::unique_ptr<Checker> walked_;        ///< Kept only if steps are left to check.
  bool is_streamed_;
  bool has_loops_;
  std::shared_ptr<BuiltProgram> program_;
  Chunks chunks_;
};

template <class Fixed, class Number>
void CheckedPlan::visit_fields(Fixed fixed, Number number) {
  const auto count = [&](std::uint64_t& field) { number(&field, sizeof field); };
  fixed(program_.get(), walked_.get(), steps_.size(), holders_.size(), chunks_.stream.queues, chunks_.stream.schedule);
  for (const std::size_t holder : holders_) fixed(holder);
  if (is_streamed_) {
    count(chunks_.stream.items);
    count(chunks_.size);
  }
  for (BufferPlan& buffer : buffers_) {
    fixed(buffer.type.scalar, buffer.type.width, buffer.memory, buffer.image && buffer.image->normalized);
    count(buffer.size);
    if (buffer.image) number(buffer.image->extents.data(), buffer.image->extents.size() * sizeof(std::uint64_t));
  }
  for (CheckedStep& step : steps_) {
    fixed(step.kind, step.chunk, step.kernel, step.grid.dimensions, step.grid.local, step.arguments.size());
    number(step.grid.global.data(), step.grid.dimensions * sizeof(std::size_t));
    for (Argument& argument : step.arguments) {
      fixed(argument.index());
      if (auto* named = std::get_if<BufferArgument>(&argument)) {
        fixed(named->buffer, named->part.has_value());
        if (named->part) number(&*named->part, sizeof(BufferPart));
      } else if (auto* value = std::get_if<ValueArgument>(&argument)) {
        fixed(value->type.scalar, value->type.width, value->is_constant, value->bytes.size());
        number(value->bytes.data(), value->bytes.size());
      } else if (auto* fields = std::get_if<StructArgument>(&argument)) {
        fixed(fields->bytes.size());
        number(fields->bytes.data(), fields->bytes.size());
      } else if (auto* local = std::get_if<LocalArgument>(&argument)) {
        count(local->bytes);
      } else {
        const auto& sampler = std::get<SamplerArgument>(argument);
        fixed(sampler.address, sampler.filter, sampler.normalized);
      }
    }
  }
}

/// Why a buffer of so many bytes cannot fill the variable.
std::optional<std::string> why_too_large(const std::string& buffer, std::uint64_t bytes,
                                         const ProgramVariable& variable);

}  // namespace cltune
