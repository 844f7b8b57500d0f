#include "space/drawing.hpp"

#include <numeric>

namespace cltune {
namespace {

constexpr int blind_tries = 16;
constexpr std::uint64_t first_descent_effort = 4000;
constexpr std::size_t moves_per_parameter = 8;

void redraw(const WalkStage& stage, Random& random, Configuration& configuration) {
  configuration[stage.parameter] = static_cast<std::uint32_t>(random.below(stage.values));
}

// A depth-first search that tries values in a random order.
class Descent {
 public:
  Descent(Judge& judge, const Group& group, Random& random) : judge_(judge), group_(group), random_(random) {
    for (const WalkStage& stage : group) {
      auto& order = orders_.emplace_back(stage.values);
      std::iota(order.begin(), order.end(), 0);
    }
  }

  // Leaves the row that it finds bound in the judge.
  Draw search(std::uint64_t deadline, std::size_t depth = 0) {
    if (depth == group_.size()) return Draw::found;
    std::vector<std::uint32_t>& order = orders_[depth];
    for (std::size_t left = order.size(); left > 0; --left) {
      if (judge_.spent() > deadline) return Draw::gave_up;
      std::swap(order[left - 1], order[random_.below(left)]);
      if (judge_.bind_looking_ahead(group_, depth, order[left - 1]) != Verdict::valid) continue;
      if (const Draw draw = search(deadline, depth + 1); draw != Draw::none_exists) return draw;
    }
    return Draw::none_exists;
  }

 private:
  Judge& judge_;
  const Group& group_;
  Random& random_;
  std::vector<std::vector<std::uint32_t>> orders_;
};

// A descent lets the first parameters use up all the slack. Each of these moves is as likely as its reverse, so they
// lead towards a uniform choice.
void stir(Judge& judge, const Group& group, Random& random, Configuration& configuration) {
  for (std::size_t move = 0; move < moves_per_parameter * group.size(); ++move) {
    const WalkStage& one = group[random.below(group.size())];
    const WalkStage& other = group[random.below(group.size())];
    const std::uint32_t first = configuration[one.parameter];
    const std::uint32_t second = configuration[other.parameter];
    if (move % 2 == 0) {
      redraw(one, random, configuration);
      redraw(other, random, configuration);
    } else if (first != second && first < other.values && second < one.values) {
      std::swap(configuration[one.parameter], configuration[other.parameter]);
    } else {
      continue;
    }
    if (judge.accepts(group, configuration)) continue;
    configuration[one.parameter] = first;
    configuration[other.parameter] = second;
  }
}

}  // namespace

Draw draw_group(Judge& judge, const Group& group, Random& random, std::uint64_t deadline,
                Configuration& configuration) {
  for (int k = 0; k < blind_tries; ++k) {
    for (const WalkStage& stage : group) redraw(stage, random, configuration);
    if (judge.accepts(group, configuration)) return Draw::found;
  }
  // Starting over escapes a bad early choice, and ever longer descents get through a small tree in the end.
  Descent descent(judge, group, random);
  Draw draw = Draw::gave_up;
  for (std::uint64_t length = first_descent_effort; draw == Draw::gave_up && judge.spent() < deadline;) {
    draw = descent.search(std::min(deadline, judge.spent() + length));
    length += length / 16;
  }
  if (draw != Draw::found) return draw;
  for (const WalkStage& stage : group) configuration[stage.parameter] = judge.configuration()[stage.parameter];
  stir(judge, group, random, configuration);
  return draw;
}

}  // namespace cltune
