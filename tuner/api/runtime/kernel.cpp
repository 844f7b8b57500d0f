#include <utility>

#include <cltune/kernel.hpp>

#include "api/runtime/kernel_state.hpp"
#include "cuda/handles.hpp"
#include "opencl/handles.hpp"

namespace cltune {

class Kernel::State : public KernelState {
 public:
  using KernelState::KernelState;

  void require_language(Language language, const char* other_call) const {
    if (program().language != language)
      throw InputError(fmt::format("{}: this is a space for {}, so call {}", program().name,
                                   title_of(program().language), other_call));
  }

  static void destroy(std::unique_ptr<State> state) {
    if (state && !state->is_in_own_process())
      static_cast<void>(state.release());  // NOLINT(bugprone-unused-return-value)
  }
};

Kernel::Kernel(const std::string& space, _cl_context* context, _cl_device_id* device, const KernelOptions& options)
    : state_(std::make_unique<State>(space, ApplicationDevice{Language::opencl, context, device}, *options.data_)) {}
Kernel::Kernel(const std::string& space, const KernelOptions& options)
    : state_(std::make_unique<State>(space, ApplicationDevice{Language::cuda}, *options.data_)) {}

Kernel::Kernel(Kernel&&) noexcept = default;
Kernel::~Kernel() { State::destroy(std::move(state_)); }

Kernel& Kernel::operator=(Kernel&& other) noexcept {
  State::destroy(std::exchange(state_, std::move(other.state_)));
  return *this;
}

void Kernel::enqueue(_cl_command_queue* queue, const NamedSize* sizes, std::size_t size_count,
                     const KernelArgument* arguments, std::size_t argument_count, _cl_event* const* wait_list,
                     std::size_t wait_count, _cl_event** event) const {
  state_->require_language(Language::opencl, "launch()");
  const SharedEvent end = state_
                              ->enqueue({{sizes, size_count}}, {from_application(queue),
                                                                {arguments, argument_count},
                                                                {from_application(wait_list), wait_count},
                                                                event != nullptr})
                              .value();
  if (event != nullptr) *event = for_application(end.get());
}

void Kernel::launch(CUstream_st* stream, const NamedSize* sizes, std::size_t size_count,
                    const KernelArgument* arguments, std::size_t argument_count) const {
  state_->require_language(Language::cuda, "enqueue()");
  state_->enqueue({{sizes, size_count}}, {cuda::from_application(stream), {arguments, argument_count}});
}

Winner Kernel::winner(const NamedSize* sizes, std::size_t size_count) const {
  return state_->winner({{sizes, size_count}}).value();
}

void Kernel::wait() const { state_->wait(); }

}  // namespace cltune
