#include "launch/launcher.hpp"

#include <utility>

namespace cltune {
namespace {

// A launch with up to this many arguments allocates nothing.
constexpr std::size_t usual_argument_count = 32;

enum class StreamPhase : std::uint8_t { copy_in, execute, copy_out };

std::uint32_t queue_of(const StreamPlan& stream, std::size_t chunk, StreamPhase phase) {
  if (stream.queues == 1 || stream.schedule == Schedule::chunks)
    return static_cast<std::uint32_t>(chunk % stream.queues);
  if (stream.queues == 2) return phase == StreamPhase::copy_out ? 1 : 0;
  return static_cast<std::uint32_t>((3 * chunk + static_cast<std::size_t>(phase)) % stream.queues);
}

std::size_t buffer_in(const Argument& argument) { return std::get<BufferArgument>(argument).buffer; }

}  // namespace

// An input is the same in both places, and a kernel's pointer should not lead into constant memory.
DeviceMemory* Launcher::memory_for_steps(std::size_t buffer, std::size_t slot) {
  const ProgramVariable* variable = plan_.symbol(buffer);
  return variable != nullptr && plan_.buffers()[buffer].access != Access::in ? variable->memory : memory(buffer, slot);
}

// Behind the buffer's end, a variable holds what the source gave it, whatever an earlier launch filled it with.
void Launcher::copy_symbol(std::size_t buffer, bool to_variable, const Order& order) {
  ProgramVariable& variable = *plan_.symbol(buffer);
  const CopyEnd own{memory(buffer, 0)};
  const std::uint64_t bytes = symbol_bytes(buffer);
  if (!to_variable) return device_.copy(order, {variable.memory}, own, bytes);
  if (!variable.initial) {
    variable.initial = device_.allocate(variable.bytes, Memory::device, nullptr);
    device_.copy({order.queue, order.after}, {variable.memory}, {variable.initial.get()}, variable.bytes);
  }
  if (const std::uint64_t before = std::exchange(variable.filled_bytes, bytes); before > bytes)
    device_.copy({order.queue, order.after}, {variable.initial.get(), bytes}, {variable.memory, bytes}, before - bytes);
  device_.copy(order, own, {variable.memory}, bytes);
}

BoundArgument Launcher::bind(const CheckedStep& step, std::size_t index) {
  using Kind = BoundArgument::Kind;
  const Argument& argument = step.arguments[index];
  if (const auto* named = std::get_if<BufferArgument>(&argument)) {
    const BufferPlan& buffer = plan_.buffers()[named->buffer];
    const bool has_slots = plan_.is_streamed() && buffer.streamed;
    DeviceMemory* given = memory_for_steps(named->buffer, has_slots ? plan_.chunks().slot_of(step.chunk) : 0);
    if (!named->part) return {Kind::memory, given, 0, buffer.image ? &buffer : nullptr};
    Owned<DeviceMemory>& part = parts_[{given, named->part->offset, named->part->bytes}];
    if (!part) part = device_.part_of(given, *named->part);
    return {Kind::memory, part.get(), 0};
  }
  if (const auto* local = std::get_if<LocalArgument>(&argument)) return {Kind::local, nullptr, local->bytes};
  if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) return {Kind::sampler, sampler, 0};
  const std::string& planned = *value_bytes(argument);
  return {Kind::value, value(step, index, planned), planned.size()};
}

void Launcher::enqueue_step(const CheckedStep& step, const Order& order) {
  if (step.kind != StepKind::kernel) {
    const std::size_t first = buffer_in(step.arguments.front());
    const std::uint64_t bytes = plan_.buffers()[first].bytes();
    if (step.kind == StepKind::copy)
      return device_.copy(order, whole(first), whole(buffer_in(step.arguments.back())), bytes);
    return device_.fill(order, memory_for_steps(first), {0, bytes},
                        std::get<ValueArgument>(step.arguments.back()).bytes);
  }
  const std::size_t count = step.arguments.size();
  std::array<BoundArgument, usual_argument_count> few;
  std::vector<BoundArgument> many(count > few.size() ? count : 0);
  const std::span arguments(many.empty() ? few.data() : many.data(), count);
  for (std::size_t k = 0; k < count; ++k) arguments[k] = bind(step, k);
  before_kernel(step, order.queue);
  device_.launch(order, step.kernel, arguments, step.grid);
}

CopyEnd Launcher::whole(std::size_t buffer) {
  const auto& image = plan_.buffers()[buffer].image;
  return {memory_for_steps(buffer), 0, image ? &*image : nullptr};
}

ArrayView Launcher::read(std::size_t buffer, Order order) {
  const BufferPlan& plan = plan_.buffers()[buffer];
  read_words_.resize(plan.bytes() / sizeof read_words_[0] + 1);
  order.blocks = true;
  device_.copy(order, whole(buffer), on_host(read_words_.data()), plan.bytes());
  return {plan.type.scalar, read_words_.data(), plan.scalars()};
}

void Launcher::open_queues(std::vector<OpenQueue>& queues) {
  while (queues.size() < plan_.chunks().stream.queues) queues.push_back(device_.open_queue(nullptr));
}

// Each chunk is copied in, worked on and copied out. A command waits for the last command that used its slot, and a
// kernel also for the last kernel, since the chunks share the buffers that are not streamed.
std::vector<EnqueuedCommand> Launcher::enqueue_stream(const std::vector<OpenQueue>& queues, bool return_inputs) {
  const Chunks& chunks = plan_.chunks();
  std::vector<EnqueuedCommand> commands;
  std::vector<std::optional<std::size_t>> slot_users(chunks.slots());  // Positions in `commands`.
  std::optional<std::size_t> last_kernel;
  std::vector<DeviceEvent*> after;

  const auto next_order = [&](std::string name, std::uint32_t chunk, StreamPhase phase) -> Order {
    const bool is_kernel = phase == StreamPhase::execute;
    const std::uint32_t queue = queue_of(chunks.stream, chunk, phase);
    const auto slot_user = std::exchange(slot_users[chunks.slot_of(chunk)], commands.size());
    after.clear();
    for (const auto& earlier : {slot_user, is_kernel ? std::exchange(last_kernel, commands.size()) : std::nullopt}) {
      // A queue keeps its own order, so only commands on other queues need their events.
      if (!earlier || commands[*earlier].label.queue == queue) continue;
      device_.flush(queues[commands[*earlier].label.queue].handle.get(), /*wait=*/false);
      after.push_back(commands[*earlier].event.get());
    }
    commands.push_back({{std::move(name), queue, chunk}, nullptr, is_kernel});
    return {queues[queue].handle.get(), after, &commands.back().event};
  };
  const auto copy_chunk = [&](std::uint32_t chunk, StreamPhase phase) {
    const bool out = phase == StreamPhase::copy_out;
    for (std::size_t k = 0; k < plan_.buffers().size(); ++k) {
      const BufferPlan& buffer = plan_.buffers()[k];
      if (!buffer.streamed || !(out ? buffer.is_output() || return_inputs : buffer.access != Access::out)) continue;
      const CopyEnd slot{memory(k, chunks.slot_of(chunk))};
      CopyEnd home = home_of(k);
      home.offset += chunk * chunks.bytes_in(0, buffer);
      device_.copy(next_order((out ? "read " : "write ") + buffer.name, chunk, phase), out ? slot : home,
                   out ? home : slot, chunks.bytes_in(chunks.slot_of(chunk), buffer));
    }
  };
  auto step = plan_.steps().begin();
  for (std::uint32_t chunk = 0; chunk < chunks.count(); ++chunk) {
    copy_chunk(chunk, StreamPhase::copy_in);
    for (; step != plan_.steps().end() && step->chunk == chunk; ++step)
      enqueue_step(*step, next_order(step->name, chunk, StreamPhase::execute));
    copy_chunk(chunk, StreamPhase::copy_out);
    device_.flush(queues[commands.back().label.queue].handle.get(), /*wait=*/false);
  }
  return commands;
}

}  // namespace cltune
