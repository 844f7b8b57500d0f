#include "worker/station.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "base/mailbox.hpp"

namespace cltune {
namespace {

class LocalStation final : public Station {
 public:
  explicit LocalStation(LocalDevice device)
      : device_(std::move(device)),
        address_(device_.info.address.value_or(DeviceAddress())),
        info_{device_.info, fmt::format("device {}:{}", address_.platform, address_.device),
              device_.builders.most(device_.info.type)} {
    device_.worker_settings = device_.worker_settings.for_a_thread(Stop(&closing_));
    thread_ = std::thread([this] { serve(); });
  }

  ~LocalStation() override {
    closing_ = true;
    orders_.post({});
    thread_.join();
  }

  const StationInfo& info() const override { return info_; }
  void give(Work work, Reply reply) override { orders_.post({std::move(work), std::move(reply)}); }
  void end_screening() override { orders_.post({}); }

 private:
  /// With no reply, the end of screening.
  struct Order {
    Work work;
    Reply reply;
  };

  // Workers die with the thread that started them, so this one makes and ends them all.
  void serve() {
    std::string error;
    Worker worker(device_.worker_settings);
    device_.worker = &worker;
    try {
      worker.open({address_, device_.settings, /*measures=*/true});
      work();
    } catch (const Interrupted&) {
      // It is closing.
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    screener_.reset();
    worker.discard();
    while (!closing_) {
      answer_all({StationAnswer::Kind::broken, {}, error});
      if (Order order = orders_.take(); order.reply) unanswered_[0] = std::move(order.reply);
    }
  }

  void work() {
    while (!closing_) {
      auto order = unanswered_.empty() ? orders_.take() : orders_.take({});
      if (order) {
        follow(std::move(*order));
      } else {
        auto [ticket, outcome] = screener_->next(best_ms_);
        answer(ticket, std::move(outcome));
      }
    }
  }

  void follow(Order order) {
    if (!order.reply) {
      if (screener_) screener_->end();
      ended_ = true;
      return answer_all({StationAnswer::Kind::dropped});
    }
    const Screener::Ticket ticket = ++tickets_;
    unanswered_[ticket] = std::move(order.reply);
    const Job& job = order.work.job;
    if (job.task != Task::screen) {
      Worker& worker = *device_.worker;
      return answer(ticket,
                    screener_ ? screener_->run(order.work) : worker.run(job, order.work.data, order.work.live_arrays));
    }
    if (std::exchange(ended_, false)) screener_ = std::make_unique<Screener>(device_, job.source);
    best_ms_ = job.best_ms;
    std::string options = job.plan.options;
    screener_->submit(ticket, std::move(options), [work = std::move(order.work)] { return work; });
  }

  void answer(Screener::Ticket ticket, Outcome outcome) {
    unanswered_.extract(ticket).mapped()({StationAnswer::Kind::done, std::move(outcome)});
  }

  void answer_all(const StationAnswer& answer) {
    for (const auto& entry : std::exchange(unanswered_, {})) entry.second(answer);
  }

  LocalDevice device_;
  DeviceAddress address_;
  StationInfo info_;
  std::atomic<bool> closing_{false};
  Mailbox<Order> orders_;

  // The thread's own.
  std::unique_ptr<Screener> screener_;
  bool ended_ = true;
  std::optional<double> best_ms_;
  Screener::Ticket tickets_ = 0;
  std::map<Screener::Ticket, Reply> unanswered_;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Station> make_local_station(LocalDevice device) {
  return std::make_unique<LocalStation>(std::move(device));
}

}  // namespace cltune
