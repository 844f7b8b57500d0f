#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/mailbox.hpp"
#include "tuning/evaluator.hpp"
#include "tuning/work_maker.hpp"
#include "worker/station.hpp"

namespace cltune {

/// Measures on several devices of one model. Each is given work as it comes free, and the finals are held on the
/// first. A device that breaks is left out, and its work goes to the others.
class TeamEvaluator final : public Evaluator {
 public:
  /// `space` and `stations` must outlive it. Of `settings`, it uses the time-out, the stop flag and the sheet.
  TeamEvaluator(const Space& space, Problem problem, const std::vector<Station*>& stations, Parameters baseline,
                const WorkerSettings& settings, std::function<void(const std::string&)> on_warning);
  ~TeamEvaluator() override;

  Width width() const override;
  void submit(const Parameters& parameters) override;
  Screened next(std::optional<double> best_ms) override;
  void end_screening() override;
  Outcome verify(const Parameters& parameters, const Problem& problem) override;
  Outcome sample(const Parameters& parameters) override;

 private:
  using Ticket = std::uint64_t;

  struct Member {
    Station* station = nullptr;
    std::size_t load = 0;  ///< Screenings that it has not answered.
    bool broken = false;
    std::set<std::string> builds;  ///< The options of all that it was given.
  };

  struct Queued {
    Parameters parameters;
    std::string options;
  };

  struct Letter {
    Ticket ticket = 0;
    std::size_t member = 0;
    StationAnswer answer;
  };

  Ticket give(std::size_t member, Work work);
  void hand_out();
  std::optional<Letter> receive(std::chrono::microseconds patience);
  void leave_out(std::size_t member, const std::string& error);
  Outcome run(Task task, const Parameters& parameters, const Problem& problem);
  Outcome await(const Work& work);

  Problem problem_;
  Stop stop_;
  TimeSheet* sheet_;
  std::function<void(const std::string&)> on_warning_;
  WorkMaker maker_;
  std::vector<Member> members_;
  std::shared_ptr<Mailbox<Letter>> mailbox_ = std::make_shared<Mailbox<Letter>>();  ///< Stations may outlive this.
  Ticket tickets_ = 0;
  std::deque<Queued> queued_;
  std::map<Ticket, Queued> given_;
  std::deque<std::pair<std::optional<std::size_t>, Screened>> screened_;  ///< Each with the member that measured it.
  std::optional<double> best_ms_;
  std::size_t judge_ = 0;  ///< The member that verifies and samples.
  bool ended_ = false;
  bool sampled_ = false;
};

}  // namespace cltune
