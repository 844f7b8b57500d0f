#include "lookup/prediction.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

#include "space/plan/step_walk.hpp"

namespace cltune {
namespace {

constexpr double largest_loss = 10;
constexpr double negligible_miss = 1e-7;

double squared_distance(const NearTuning& near, const Shape& asked) {
  const auto alignment = [](std::int64_t size) {
    return std::ranges::count_if(std::array{2, 4, 16, 64}, [&](int divisor) { return size % divisor == 0; });
  };
  double squares = std::pow(near.distance, 2);
  for (const Shape::Size& size : asked.sizes) {
    if (const Shape::Size* own = near.tuning->shape.find(size.name))
      squares += std::pow(alignment_distance * static_cast<double>(alignment(own->value) - alignment(size.value)), 2);
  }
  return squares;
}

// A scope in which to count rounds, if the space's time goes by them.
std::optional<Scope> scope_for_rounds(const Program& program, const Problem& problem, const DeviceInfo& device) {
  const auto is_no_loop = [](const StepSpec& step) { return step.body.empty(); };
  const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (program.stream || program.objective || !std::all_of(program.steps.begin(), program.steps.end(), is_no_loop) ||
      !std::equal(problem.begin(), problem.end(), program.problem.begin(), program.problem.end(), same_name))
    return std::nullopt;
  try {
    return Scope(program, problem, device);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// How often the device's compute units must take a workgroup each to run the configuration. A time jumps whenever that
// takes one more round. Nothing if the launch cannot be worked out.
std::optional<double> rounds_of(std::optional<Scope>& scope, const DeviceInfo& device, const Parameters& parameters) {
  if (!scope) return std::nullopt;
  try {
    scope->bind(parameters);
    const auto units = static_cast<double>(std::max<std::uint64_t>(device.limits.compute_units, 1));
    double rounds = 0;
    for (const auto& spec : scope->program().steps) {
      if (spec.kind != StepKind::kernel || !spec.timed) continue;
      if (spec.condition && !expr::truthy(scope->evaluate(*spec.condition))) continue;
      const StepPlan step = plan_kernel_call(*scope, spec);
      if (step.local.empty()) return std::nullopt;  // Only the driver knows the number of workgroups.
      double groups = 1;
      for (std::size_t axis = 0; axis < step.local.size(); ++axis)
        groups *= static_cast<double>(step.global[axis]) / static_cast<double>(step.local[axis]);
      rounds += std::ceil(groups / units);
    }
    return rounds > 0 ? std::optional(rounds) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

// One call of by_predicted_time.
class Predictor::Prediction {
 public:
  Prediction(Predictor& predictor, const std::vector<NearTuning>& tunings, const Problem& asked)
      : program_(predictor.program_),
        stored_(predictor.stored_),
        device_(stored_.device(tunings.front().tuning->device)),
        here_(scope_for_rounds(program_, asked, device_)) {
    const Shape shape(asked);
    choose_neighbours(tunings, shape);
    for (auto& one : neighbours_) one.terms = &predictor.terms_[{tunings.front().tuning->device, one.tuning->id}];
    for (const Shape::Size& size : shape.sizes) {
      Axis& axis = axes_.emplace_back(Axis{{}, std::vector<double>(neighbours_.size())});
      axis.apart.reserve(neighbours_.size());
      for (const auto& one : neighbours_) axis.apart.push_back(one.tuning->shape.above(size));
    }
    nearness_ = weights_ = std::vector<double>(neighbours_.size());
  }

  std::vector<Predicted> order() {
    if (neighbours_.size() < 2) return {};
    std::vector<Predicted> all;
    all.reserve(neighbours_.size() * portfolio_size);
    for (const auto& one : neighbours_) {
      for (const auto& row : *one.ranking) {
        const auto is_same = [&](const Predicted& other) { return other.row->configuration == row.configuration; };
        if (std::any_of(all.begin(), all.end(), is_same)) continue;
        take_terms(row);
        const Predicted next{&row, one.tuning, predicted_log_loss(weigh())};
        all.insert(std::ranges::upper_bound(all, next.log_loss, {}, &Predicted::log_loss), next);
      }
    }
    return all;
  }

 private:
  struct Neighbour {
    const ShapedTuning* tuning = nullptr;
    const std::vector<db::RankedRow>* ranking = nullptr;
    double squared_distance = 0;
    Terms* terms = nullptr;

    // For the configuration at hand.
    const Term* term = nullptr;
    double log_rounds = 0;
  };

  // One of the problem's sizes. The lists have an entry for each neighbour.
  struct Axis {
    std::vector<double> apart;  // From the asked size, in logarithms.
    // For the configuration at hand: to correct the weights takes a multiple of `pull / spread` from them.
    std::vector<double> pull;
    double spread = 0;
  };

  void choose_neighbours(const std::vector<NearTuning>& tunings, const Shape& asked) {
    const auto varies = [&](const Shape::Size& size) {
      return std::ranges::any_of(tunings, [&](const auto& near) { return near.tuning->shape.above(size) != 0; });
    };
    const std::size_t wanted = neighbours_for(std::ranges::count_if(asked.sizes, varies));
    std::vector<std::tuple<CacheMode, double, std::size_t>> order;
    order.reserve(tunings.size());
    for (const auto& near : tunings)
      order.emplace_back(near.tuning->cache, squared_distance(near, asked), order.size());
    std::sort(order.begin(), order.end());
    neighbours_.reserve(wanted);
    for (const auto& [cache, squares, position] : order) {
      if (neighbours_.size() == wanted || (!neighbours_.empty() && cache != neighbours_.front().tuning->cache)) break;
      const ShapedTuning* next = tunings[position].tuning;
      const auto repeats = [&, next_squares = squares](const Neighbour& one) {
        return one.squared_distance == next_squares && one.tuning->problem == next->problem;
      };
      if (std::ranges::any_of(neighbours_, repeats)) continue;
      const auto& ranking = stored_.ranking(next->id, portfolio_size);
      if (!ranking.empty()) neighbours_.push_back({next, &ranking, squares});
    }
  }

  // Gives each neighbour the configuration's term, and the logarithm of its rounds there over those at the asked
  // problem, or 0 if any is unknown.
  void take_terms(const db::RankedRow& row) {
    auto rounds = rounds_of(here_, device_, row.parameters);
    for (auto& one : neighbours_) {
      one.term = &remembered(*one.terms, row.configuration, [&] {
        auto there = scope_for_rounds(program_, one.tuning->problem, device_);
        const auto loss = loss_at(stored_.reader(), one.tuning->id, *one.ranking, row.configuration);
        return Term{loss ? std::optional(std::log(*loss)) : std::nullopt, rounds_of(there, device_, row.parameters)};
      });
      if (!one.term->rounds) rounds.reset();
    }
    for (auto& one : neighbours_) one.log_rounds = rounds ? std::log(one.term->rounds.value_or(1) / *rounds) : 0;
  }

  // Weighs the neighbours by nearness in sizes and in rounds, and then corrects the weights until the weighted mean of
  // their sizes' logarithms is that of the asked problem. Any power of the sizes is then interpolated exactly. Returns
  // false, and leaves the correction out, if the neighbours do not surround that problem.
  bool weigh() {
    const std::size_t count = neighbours_.size();
    const auto mean = [](const std::vector<double>& weights, const std::vector<double>& values) {
      return std::transform_reduce(weights.begin(), weights.end(), values.begin(), 0.0);
    };
    for (std::size_t k = 0; k < count; ++k)
      nearness_[k] =
          1 / (neighbours_[k].squared_distance + std::pow(neighbours_[k].log_rounds, 2) + least_squared_distance);
    const double sum = std::reduce(nearness_.begin(), nearness_.end());
    for (std::size_t k = 0; k < count; ++k) weights_[k] = nearness_[k] /= sum;
    for (auto& [apart, pull, spread] : axes_) {
      const double centre = mean(nearness_, apart);
      for (std::size_t k = 0; k < count; ++k) pull[k] = std::pow(apart[k] - centre, 2);
      spread = mean(nearness_, pull) + 1e-12;
      for (std::size_t k = 0; k < count; ++k) pull[k] = nearness_[k] * (apart[k] - centre);
    }
    double missed = HUGE_VAL;
    for (int pass = 0; pass < weight_corrections && missed > negligible_miss; ++pass) {
      missed = 0;
      for (const auto& [apart, pull, spread] : axes_) {
        const double off = mean(weights_, apart);
        for (std::size_t k = 0; k < count; ++k) weights_[k] -= pull[k] * off / spread;
        missed += std::abs(off);
      }
    }
    const auto magnitude = [](double weight) { return std::abs(weight); };
    if (missed < 0.01 &&
        std::transform_reduce(weights_.begin(), weights_.end(), 0.0, std::plus(), magnitude) <= largest_weight_sum)
      return true;
    weights_ = nearness_;
    return false;
  }

  double predicted_log_loss(bool is_surrounded) const {
    double extra_rounds = 0;  // How many more it takes than its rounds around there suggest.
    double known = 0;
    double unknown_weight = 0;
    double by_nearness = 0;
    double known_nearness = 0;
    for (std::size_t k = 0; k < neighbours_.size(); ++k) {
      if (is_surrounded) extra_rounds -= weights_[k] * neighbours_[k].log_rounds;
      const std::optional<double>& log_loss = neighbours_[k].term->log_loss;
      if (!log_loss) {
        unknown_weight += weights_[k];
        continue;
      }
      known += weights_[k] * *log_loss;
      by_nearness += nearness_[k] * *log_loss;
      known_nearness += nearness_[k];
    }
    // Fewer rounds speak for a configuration only if its times on every side are known.
    return known + unknown_weight * by_nearness / known_nearness + (1 - known_nearness) * std::log(unmeasured_penalty) +
           (known_nearness > least_known_share ? extra_rounds : std::max(extra_rounds, 0.0));
  }

  const Program& program_;
  RevisionReader& stored_;
  const DeviceInfo& device_;
  std::optional<Scope> here_;
  std::vector<Neighbour> neighbours_;
  std::vector<Axis> axes_;
  std::vector<double> nearness_;  // For the configuration at hand. These add up to 1, and so do the weights.
  std::vector<double> weights_;
};

std::optional<double> loss_at(const db::Reader& reader, db::Id tuning, const std::vector<db::RankedRow>& ranking,
                              db::Id configuration) {
  const auto ranked = std::find_if(ranking.begin(), ranking.end(),
                                   [&](const db::RankedRow& row) { return row.configuration == configuration; });
  const auto objective = ranked != ranking.end() ? ranked->score() : reader.screening_score(tuning, configuration);
  if (!objective) return std::nullopt;
  return std::clamp(times_worse(*objective, ranking.front().score()), 1.0, largest_loss);
}

std::vector<Predicted> Predictor::by_predicted_time(const std::vector<NearTuning>& tunings, const Problem& asked) {
  return tunings.size() > 1 ? Prediction(*this, tunings, asked).order() : std::vector<Predicted>();
}

}  // namespace cltune
