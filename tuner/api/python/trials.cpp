#include "api/python/trials.hpp"

#include <cltune/error.hpp>

#include "measure/vacuous_check.hpp"
#include "platform/pages.hpp"

namespace cltune::python {
namespace {

// Unlike a view of the array, this is not shared with a child of fork().
nb::object copy_of(const SharedArray& array) {
  using Owner = std::shared_ptr<void>;
  const Owner copy = lazy_copy(array.descriptor(), array.bytes());
  const nb::capsule owner(new Owner(copy), [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>>(copy.get(), {array.bytes()}, owner));
}

}  // namespace

Trials::Trials(const Space& space, const RunOptions& options, bool driver_cache)
    : space_(space),
      options_(options),
      devices_(options, space.language, /*one_queue=*/true),
      device_(devices_.chosen().front()) {
  worker_ = devices_.open_worker(device_, /*measures=*/true);
  if (driver_cache) return;
  worker_->discard();
  worker_->settings().launcher = {"env", "CUDA_CACHE_DISABLE=1"};
}

nb::dict Trials::run(Task task, const Parameters& parameters, const std::function<void(Job&, JobData&)>& complete) {
  Outcome outcome;
  try {
    const nb::gil_scoped_release unlocked;
    const auto run_job = [this](const Job& job, const JobData& data) { return worker_->outcome_of(job, data); };
    if (!factory_) {
      factory_.emplace(space_, device_, space_.default_parameters.value_or(parameters), options_.timeout,
                       Stop(options_.cancel), run_job);
    }
    JobFactory::Planned planned = factory_->plan(space_, parameters, space_.problem);
    if (planned.failure) {
      outcome.verdict = *planned.failure;
    } else {
      auto [job, data] = factory_->job_for(task, planned, std::nullopt);
      complete(job, data);
      outcome = run_job(job, data);
    }
  } catch (const Interrupted&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);  // Python's frames lie between here and the run.
    throw nb::python_error();
  }
  // A kernel may print any bytes, and a compiler may repeat them.
  const auto text = [](const std::string& bytes) {
    return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "replace");
  };
  const Failure* failure = outcome.failure();
  nb::dict result;
  result["failure"] = failure != nullptr ? text(failure->detail + "\n" + failure->log) : nb::none();
  result["metrics"] = failure != nullptr ? Metrics() : std::get<Metrics>(outcome.verdict);
  result["printed"] = text(outcome.printed);
  result["registers"] = outcome.resources.registers;
  return result;
}

nb::dict Trials::launch(const Parameters& parameters) {
  std::vector<std::shared_ptr<SharedArray>> arrays;
  nb::dict result = run(Task::launch, parameters, [&](Job& /*job*/, JobData& data) { arrays = data.initial; });
  factory_.reset();  // Its arrays no longer hold the initial contents.
  nb::list buffers;
  for (const auto& array : arrays) buffers.append(array ? copy_of(*array) : nb::none());
  result["buffers"] = buffers;
  return result;
}

nb::dict Trials::verify(const Parameters& parameters) {
  bool is_vacuous = false;
  nb::dict result = run(Task::verify, parameters, [&](Job& job, JobData& data) {
    for (std::size_t k = 0; k < job.plan.checks.size(); ++k) {
      const auto warning = why_vacuous(job.plan, data, k, {options_.timeout, Stop(options_.cancel)});
      is_vacuous |= warning && warning->kind != Diagnostic::Kind::other;
    }
  });
  result["is_vacuous"] = is_vacuous;
  return result;
}

nb::dict Trials::observe(const Parameters& parameters, std::size_t launches, const std::string& options,
                         nb::handle tell) {
  return run(Task::observe, parameters, [&](Job& job, JobData& data) {
    job.least_samples = launches;
    job.plan.options += options;
    job.tells_moments = !tell.is_none();
    data.verify_function = [tell](const std::vector<std::string>& words, const auto& /*buffers*/) {
      const nb::gil_scoped_acquire lock;
      tell(words.front());
      return std::optional<std::string>();
    };
  });
}

nb::dict Trials::energy(const Parameters& parameters, double seconds) {
  return run(Task::energy, parameters, [&](Job& job, JobData& /*data*/) {
    job.energy_window = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    // Inputs are not restored between launches, so no copy counts towards the power. The outputs then mean nothing.
    for (BufferPlan& buffer : job.plan.buffers) buffer.access = Access::in;
    job.plan.checks.clear();
  });
}

}  // namespace cltune::python
