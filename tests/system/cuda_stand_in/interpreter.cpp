// The flow of control. Blocks run one after the other, and the threads of a block take turns: each runs until it ends
// or must wait for others. A shuffle or a vote is two steps, of which the first offers a value and waits for the warp,
// and the second reads what the other lanes offered.

#include "ptx.hpp"

namespace stand_in {
namespace {

using State = Thread::State;

// A turn has a limit, so that a thread may spin until another one of its block writes something.
constexpr Word most_steps_in_a_turn = 1 << 16;

Action offering(unsigned value, unsigned lanes) {
  return [=](Thread& thread) {
    thread.offered = thread[value];
    thread.awaited_lanes = thread[lanes];
    thread.state = State::at_warp_barrier;
  };
}

Action shuffle(const Instruction& in) {
  return [to = in.operands.at(0).slots, b = in.slot(2), c = in.slot(3), is_up = in.has("up"), is_down = in.has("down"),
          is_butterfly = in.has("bfly")](Thread& thread) {
    const auto lane = static_cast<int>(thread[laneid]), given = static_cast<int>(thread[b] & 31);
    const auto segment = static_cast<int>(thread[c] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>(thread[c] & 31) & ~segment);
    const int source = is_up          ? lane - given
                       : is_down      ? lane + given
                       : is_butterfly ? lane ^ given
                                      : (lane & segment) | (given & ~segment);
    const bool is_valid = is_up ? source >= limit : source <= limit;
    const std::size_t from = is_valid ? source : lane;
    thread[to[0]] = from < thread.warp.size() ? thread.warp[from].published : 0;
    if (to.size() > 1) thread[to[1]] = static_cast<Word>(is_valid);
  };
}

Action vote(const Instruction& in) {
  return [to = in.slot(0), is_negated = in.operands.at(1).is_negated, is_ballot = in.has("ballot"),
          is_any = in.has("any"), is_uniform = in.has("uni")](Thread& thread) {
    Word ayes = 0;
    for (Thread& lane : thread.warp) ayes |= ((lane.published & 1) ^ static_cast<Word>(is_negated)) << lane[laneid];
    ayes &= thread.awaited_lanes;
    thread[to] =
        is_ballot ? ayes
                  : static_cast<Word>(is_any ? ayes != 0 : ayes == thread.awaited_lanes || (is_uniform && ayes == 0));
  };
}

Word take_turn(const Kernel& kernel, Thread& thread) {
  Word count = 0;
  for (; thread.state == State::running && count < most_steps_in_a_turn; ++count) {
    const Step& step = kernel.steps[thread.next++];
    if (((thread[step.guard] & 1) != 0) != step.is_negated) step.action(thread);
  }
  return count;
}

// Lets every lane go on whose awaited lanes have all arrived or ended. Those that ended are no longer awaited.
void release_lanes(std::span<Thread> warp) {
  Word arrived = 0, elsewhere = 0;
  for (Thread& lane : warp) {
    if (lane.state != State::ended)
      (lane.state == State::at_warp_barrier ? arrived : elsewhere) |= Word{1} << lane[laneid];
  }
  Word blocked = elsewhere;
  for (Word before = 0; before != blocked;) {
    before = blocked;
    for (Thread& lane : warp) {
      if (lane.state == State::at_warp_barrier && (lane.awaited_lanes & blocked) != 0)
        blocked |= Word{1} << lane[laneid];
    }
  }
  for (Thread& lane : warp) {
    if (((arrived & ~blocked) >> lane[laneid] & 1) == 0) continue;
    lane.published = lane.offered;
    lane.awaited_lanes &= arrived;
    lane.state = State::running;
  }
}

Word run_block(const Kernel& kernel, std::vector<Thread>& threads) {
  const auto is_any = [&](State state) { return std::ranges::find(threads, state, &Thread::state) != threads.end(); };
  for (Word count = 0;;) {
    for (Thread& thread : threads) count += take_turn(kernel, thread);
    if (is_any(State::at_warp_barrier)) {
      for (std::size_t first = 0; first < threads.size(); first += warp_size) release_lanes(threads[first].warp);
      require(is_any(State::running), Error::launch_failed);  // A GPU would hang.
    }
    if (is_any(State::running)) continue;
    if (!is_any(State::at_block_barrier)) return count;
    for (Thread& thread : threads) {
      if (thread.state == State::at_block_barrier) thread.state = State::running;
    }
  }
}

void set_position(Thread& thread, unsigned first, Word index, const Extents& extents) {
  for (unsigned axis = 0; axis < 3; index /= extents[axis++]) thread[first + axis] = index % extents[axis];
}

}  // namespace

std::vector<Action> decode_control(const Instruction& in) {
  const bool is_barrier = (in.name == "bar" || in.name == "barrier") && in.has("sync") && in.operands.size() == 1;
  if (in.name == "bra") return {[label = in.slot(0)](Thread& thread) { thread.next = thread[label]; }};
  if (in.name == "ret" || in.name == "exit") return {[](Thread& thread) { thread.state = State::ended; }};
  if (in.name == "trap") return {[](Thread&) { throw Error{Error::launch_failed}; }};
  if (in.name == "membar" || in.name == "fence" || in.name == "nanosleep") return {[](Thread&) {}};
  if (is_barrier && in.has("warp")) return {offering(one, in.slot(0))};
  if (is_barrier) return {[](Thread& thread) { thread.state = State::at_block_barrier; }};
  if (in.name == "shfl" && in.has("sync")) return {offering(in.slot(1), in.slot(4)), shuffle(in)};
  if (in.name == "vote" && in.has("sync")) return {offering(in.slot(1), in.slot(2)), vote(in)};
  return {};
}

Word run(const Kernel& kernel, const Extents& blocks, const Extents& threads, Reach& reach) {
  std::vector<Thread> block(threads[0] * threads[1] * threads[2]);
  for (std::size_t k = 0; k < block.size(); ++k) {
    Thread& thread = block[k];
    const std::size_t first = k - k % warp_size;
    thread.registers = kernel.registers;
    thread.local.resize(kernel.local_bytes);
    thread.reach = &reach;
    thread.warp = std::span(block).subspan(first, std::min<std::size_t>(warp_size, block.size() - first));
    set_position(thread, tid, k, threads);
    std::ranges::copy(threads, &thread[ntid]);
    std::ranges::copy(blocks, &thread[nctaid]);
    thread[laneid] = k % warp_size;
    thread[dynamic_bytes] = reach.shared.data.size() - kernel.shared_bytes;
  }
  Word count = 0;
  for (Word index = 0; index < blocks[0] * blocks[1] * blocks[2]; ++index) {
    set_position(block[0], ctaid, index, blocks);
    for (Thread& thread : block) {
      for (unsigned axis = 0; axis < 3; ++axis) thread[ctaid + axis] = block[0][ctaid + axis];
      thread.next = 0;
      thread.state = State::running;
    }
    count += run_block(kernel, block);
  }
  return count;
}

}  // namespace stand_in
