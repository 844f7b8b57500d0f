#include <cltune/tuner.hpp>

#include "library/session.hpp"

namespace cltune {

const char* to_string(Status status) { return Keywords<Status>::names.at(static_cast<std::size_t>(status)); }

class Tuner::State {
 public:
  State(const std::string& space_file, TunerOptions options) : session(space_file, std::move(options)) {}

  Session session;
};

Tuner::Tuner(const std::string& space_file, TunerOptions options)
    : state_(std::make_unique<State>(space_file, std::move(options))) {}

Tuner::~Tuner() = default;

Report Tuner::tune(const Problem& sizes) { return state_->session.tune(sizes, /*one_model=*/true).front(); }

std::vector<Report> Tuner::tune_all(const Problem& sizes) { return state_->session.tune(sizes); }

}  // namespace cltune
