// Python's Kernel, as far as a call needs no thought.
//
//   call --key--> Form --sizes and values--> KernelState --> commands
//
// Python describes a call once, and keeps a Form under the call's key (call.hpp). A Form says what each argument is to
// the program, and holds none of the call's numbers. All Forms of one program share a KernelState, as all calls of the
// C++ Kernel do. Whatever is unusual goes back to Python, which describes that very call afresh: a new key, a miss, a
// call that breaks its Form's condition, and any wrong argument.

#include <cstring>

#include "api/python/call.hpp"
#include "api/python/values.hpp"
#include "api/runtime/kernel_state.hpp"
#include "opencl/discovery.hpp"
#include "space/fingerprint.hpp"
#include "space/space.hpp"

namespace cltune::python {
namespace {

// A tuning takes seconds, and its winner loses little at sizes that differ by less than this.
constexpr Reach shared_sizes{2.0 / 3, 1.5};
constexpr std::size_t most_forms = 1024;

// The error of a launch that may have enqueued some passes of a loop, and so must not be tried again.
struct LoopError : InputError {
  explicit LoopError(const InputError& error) : InputError(error) {}
};

struct Launches {
  std::shared_ptr<KernelState> state;
};

// For CUDA, `device` is an ordinal.
Launches make_launches(const Space& space, std::intptr_t context, std::intptr_t device, const std::string& database,
                       const std::vector<std::string>& shipped, const std::optional<std::string>& cache, bool race) {
  KernelOptions::Data options{.database = database, .shipped = shipped, .program = space, .reach = shared_sizes};
  if (race) options.on_miss = OnMiss::race;
  if (cache) options.cache = parse_keyword<CacheMode>(*cache);
  const ApplicationDevice chosen =
      space.language == Language::cuda
          ? ApplicationDevice{Language::cuda, nullptr, nullptr, device}
          : ApplicationDevice{Language::opencl, handle_from<_cl_context>(context), handle_from<_cl_device_id>(device)};
  auto* state = new KernelState(space.name, chosen, options);
  return {{state, [](KernelState* held) {
             if (held->is_in_own_process()) delete held;
           }}};
}

class Form {
 public:
  enum class Kind { unused, read, written, size, integer, real, packed };

  // Each argument's kind, its name in the space, and its name in the signature if the kernels take it by that name.
  // For Kind::packed, the object is a function that returns the value's bytes and the space's variable for it.
  using Argument = std::tuple<Kind, std::string, std::string, nb::object>;

  // The attribute `derive` gives the `derived` sizes of a call. `condition` is an expression over the sizes, and over
  // bytes_K, the length of argument K.
  Form(const Launches& launches, const std::vector<Argument>& arguments, std::vector<std::string> derived,
       const std::string& condition, bool declines_a_miss)
      : state_(launches.state), declines_a_miss_(declines_a_miss), has_derived_(!derived.empty()) {
    const Program& program = state_->program();
    const std::set<std::size_t> read = reads_beyond_arguments(program);
    for (const auto& [kind, name, declared, pack] : arguments) {
      const auto slot =
          static_cast<std::size_t>(std::ranges::find(program.slots.names, name) - program.slots.names.begin());
      const bool is_variable = kind >= Kind::integer && (declared.empty() || read.contains(slot));
      arguments_.push_back(
          {kind, kind >= Kind::integer ? declared : name, is_variable ? std::optional(slot) : std::nullopt, pack});
      if (kind == Kind::size) size_names_.push_back(name);
    }
    size_names_.insert(size_names_.end(), derived.begin(), derived.end());
    expr::Names names = size_names_;
    for (std::size_t k = 0; k < arguments.size(); ++k) names.push_back("bytes_" + std::to_string(k));
    condition_ = expr::Expression::parse(condition, names);
  }

  // The next two give None for a call that breaks the condition, and for a miss that the Form declines. Python gives
  // `sizes` for a call that it has looked at. The condition does not apply then, and a launch accepts a miss.
  nb::object launch(const Call& call, nb::handle wait_for, const Problem* sizes) {
    Request request(call);
    if (!read(call, sizes, request)) return nb::none();
    if (call.stream != nullptr)
      return launch_on_stream(call, request, declines_a_miss_ && sizes == nullptr) ? nb::object(nb::bool_(true))
                                                                                   : nb::none();
    LentArrays arrays(call, wait_for, state_->device());
    std::optional<SharedEvent> end;
    {
      const nb::gil_scoped_release unlocked;
      add_arrays(arrays, call, request);
      end = enqueue(request.with(declines_a_miss_ && sizes == nullptr),
                    {from_application(call.queue), request.arguments, arrays.wait_list(), true});
      if (end) end = arrays.take_back(std::move(*end));
    }
    return end ? arrays.announce(end->get()) : nb::none();
  }

  std::optional<Parameters> parameters(const Call& call, const Problem* sizes, bool accepts_a_miss) {
    Request request(call);
    if (!read(call, sizes, request)) return std::nullopt;
    const nb::gil_scoped_release unlocked;
    const auto winner = state_->winner(request.with(declines_a_miss_ && !accepts_a_miss));
    return winner ? std::optional(winner->parameters()) : std::nullopt;
  }

  bool is_empty(const nb::tuple& values, const Problem& sizes) {
    const Call call(values);
    Request request(call);
    read(call, &sizes, request);
    return EmptyProblems(state_->program(), state_->device().info()).contains(sizes, request.values);
  }

 private:
  struct Known {
    Kind kind;
    std::string name;
    std::optional<std::size_t> slot;  // Set if the launch's formulas get the value, in place of the kernels.
    nb::object pack;
  };

  struct Request {
    explicit Request(const Call& call) : sizes(&call.arena), arguments(&call.arena) {}

    std::pmr::vector<NamedSize> sizes;
    std::pmr::vector<KernelArgument> arguments;
    CallValues values;
    std::vector<nb::bytes> packed;

    LaunchRequest with(bool declines_a_miss) const { return {sizes, &values, declines_a_miss}; }
  };

  template <class Lent>
  void add_arrays(Lent& arrays, const Call& call, Request& request) const {
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      const Kind kind = arguments_[k].kind;
      if (kind != Kind::read && kind != Kind::written) continue;
      request.arguments.emplace_back(arguments_[k].name, arrays.lend(k, kind == Kind::written)).size =
          call.memory[k].place.bytes;
    }
  }

  bool launch_on_stream(const Call& call, Request& request, bool declines_a_miss) {
    const nb::gil_scoped_release unlocked;
    LentTensors tensors(call, state_->device());
    add_arrays(tensors, call, request);
    if (!enqueue(request.with(declines_a_miss), {call.stream, request.arguments})) return false;
    tensors.take_back();
    return true;
  }

  std::optional<SharedEvent> enqueue(const LaunchRequest& request, const ApplicationCall& call) try {
    return state_->enqueue(request, call);
  } catch (const InputError& error) {
    if (std::ranges::all_of(state_->program().steps, [](const StepSpec& step) { return step.body.empty(); })) throw;
    state_->winner(request);  // If the look-up failed, nothing was enqueued, and this throws its error again.
    throw LoopError(error);
  }

  bool read(const Call& call, const Problem* sizes, Request& request) {
    request.sizes.reserve(size_names_.size());
    request.arguments.reserve(arguments_.size());
    const auto add_size = [&](nb::handle size) {
      request.sizes.emplace_back(size_names_.at(request.sizes.size()), nb::cast<std::int64_t>(size));
    };
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      if (arguments_[k].kind == Kind::size && sizes == nullptr) add_size(call.value(k));
      if (arguments_[k].kind >= Kind::integer) add_value(arguments_[k], call.value(k), request);
    }
    if (sizes != nullptr) {
      for (const std::string& name : size_names_) request.sizes.emplace_back(name, sizes->at(name));
      return true;
    }
    if (has_derived_) {
      for (const nb::handle size : nb::find(this).attr("derive")(call.values)) add_size(size);
    }
    return meets_condition(call, request.sizes);
  }

  static void add_value(const Known& known, nb::handle value, Request& request) {
    if (known.kind == Kind::packed || (known.slot && known.kind == Kind::real && !PyFloat_Check(value.ptr()))) {
      const auto [bytes, variable] = nb::cast<std::pair<nb::bytes, nb::object>>(known.pack(value));
      if (known.slot) request.values.emplace_back(*known.slot, to_expression(variable));
      if (!known.slot) request.arguments.emplace_back(known.name, bytes.data(), bytes.size());
      request.packed.push_back(bytes);
    } else if (known.slot) {
      request.values.emplace_back(*known.slot, known.kind == Kind::real ? expr::Value(nb::cast<double>(value))
                                                                        : to_expression(nb::int_(value)));
    } else if (known.kind == Kind::real) {
      request.arguments.emplace_back(known.name, nb::cast<double>(value));
    } else if (std::int64_t number = 0; nb::try_cast(value, number)) {
      request.arguments.emplace_back(known.name, number);
    } else {
      request.arguments.emplace_back(known.name, nb::cast<std::uint64_t>(value));
    }
  }

  // The interpreter's lock guards `met_`.
  bool meets_condition(const Call& call, std::span<const NamedSize> sizes) {
    const auto number = [&](std::size_t k) -> std::int64_t {
      return k < sizes.size() ? sizes[k].value : static_cast<std::int64_t>(call.memory[k - sizes.size()].place.bytes);
    };
    const std::size_t count = sizes.size() + call.memory.size();
    std::size_t same = 0;
    while (same < met_.size() && met_[same].integer() == number(same)) ++same;
    if (same == count) return true;
    met_.clear();
    std::vector<expr::Value> values;
    values.reserve(count);
    for (std::size_t k = 0; k < count; ++k) values.emplace_back(expr::Integer{number(k)});
    if (!expr::truthy(condition_.evaluate(values))) return false;
    met_ = std::move(values);
    return true;
  }

  std::shared_ptr<KernelState> state_;
  std::vector<Known> arguments_;
  expr::Names size_names_;
  expr::Expression condition_;
  std::vector<expr::Value> met_;  // The last numbers that met the condition.
  bool declines_a_miss_;
  bool has_derived_;
};

// The base of Python's Kernel.
struct Launcher {
  struct KeyOrder {
    using is_transparent = void;
    bool operator()(std::span<const std::int64_t> a, std::span<const std::int64_t> b) const {
      return a.size() != b.size() ? a.size() < b.size() : std::memcmp(a.data(), b.data(), a.size_bytes()) < 0;
    }
  };

  // A Form's functions often refer to its Kernel, so the collector of cycles must see the Forms.
  std::map<std::vector<std::int64_t>, nb::object, KeyOrder> forms;

  bool is_cuda = false;

  static Launcher* of(PyObject* self) { return nb::inst_ready(self) ? nb::inst_ptr<Launcher>(self) : nullptr; }

  static int traverse_slot(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (of(self) == nullptr) return 0;
    for (const auto& entry : of(self)->forms) Py_VISIT(entry.second.ptr());
    return 0;
  }

  static int clear_slot(PyObject* self) {
    if (of(self) != nullptr) std::exchange(of(self)->forms, {}).clear();
    return 0;
  }

  // Later calls that have this one's key go to `form`.
  void keep(const nb::tuple& values, nb::object form) {
    const Call call(values);
    const auto dropped = forms.size() >= most_forms ? std::exchange(forms, {}) : decltype(forms)();
    std::swap(forms[{call.key.begin(), call.key.end()}], form);
  }

  // Gives what `serve` does with the call's Form, or None if Python must look at the call.
  template <class Serve>
  nb::object try_form(nb::tuple values, Serve serve) const {
    try {
      const Call call(std::move(values));
      const auto found = forms.find(std::span<const std::int64_t>(call.key));
      if (found == forms.end()) return nb::none();
      const nb::object form = found->second;  // Another thread may replace it.
      return serve(*nb::inst_ptr<Form>(form), call);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
    } catch (const LoopError&) {
      throw;
    } catch (const DeviceError&) {
      throw;
    } catch (const DriverError& error) {
      throw DeviceError(error.text);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): Python names the wrong argument.
    }
    return nb::none();
  }

  nb::object launch(nb::tuple values, nb::handle wait_for) const {
    return try_form(std::move(values),
                    [&](Form& form, const Call& call) { return form.launch(call, wait_for, nullptr); });
  }

  static nb::tuple on_the_current_stream(PyObject* values) {
    auto call = nb::steal<nb::tuple>(PyTuple_New(PyTuple_GET_SIZE(values) + 1));
    if (!call) throw nb::python_error();
    for (Py_ssize_t k = 0; k <= PyTuple_GET_SIZE(values); ++k)
      PyTuple_SET_ITEM(call.ptr(), k, Py_NewRef(k == 0 ? Py_None : PyTuple_GET_ITEM(values, k - 1)));
    return call;
  }

  // The type's own call slot, since a __call__ method would make a launch cost more than PyOpenCL's.
  static PyObject* call_slot(PyObject* self, PyObject* values, PyObject* keywords) noexcept {
    try {
      const Py_ssize_t count = keywords != nullptr ? PyDict_Size(keywords) : 0;
      if (of(self) != nullptr && of(self)->is_cuda) {
        if (count == 0 && !of(self)->launch(on_the_current_stream(values), Py_None).is_none()) Py_RETURN_NONE;
        return PyObject_Call(nb::getattr(self, "_call_cuda").ptr(), values, keywords);
      }
      PyObject* wait_for = count == 0 ? Py_None : count == 1 ? PyDict_GetItemString(keywords, "wait_for") : nullptr;
      // An iterator could be read only once.
      if (wait_for == Py_None || (wait_for != nullptr && (PyList_Check(wait_for) || PyTuple_Check(wait_for)))) {
        nb::object event = of(self) != nullptr ? of(self)->launch(nb::borrow<nb::tuple>(values), wait_for) : nb::none();
        if (!event.is_none()) return event.release().ptr();
      }
      return PyObject_Call(nb::getattr(self, "_call").ptr(), values, keywords);
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const std::exception& error) {
      raise_in_python(error);
    }
    return nullptr;
  }
};

// Each pair of arguments that overlap, with whether they are the same bytes.
nb::list overlaps_in(const nb::tuple& values) {
  const Call call(values);
  nb::list overlaps;
  for (std::size_t b = 0; b < call.memory.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      if (call.overlap(a, b)) overlaps.append(nb::make_tuple(a, b, call.coincide(a, b)));
    }
  }
  return overlaps;
}

}  // namespace

void bind_launcher(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  module.def("selector_of", [](std::intptr_t device) { return selector_of(handle_from<_cl_device_id>(device)); });
  module.def("overlaps_in", overlaps_in);
  module.def("make_launches", make_launches, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), unlocked);
  nb::class_<Launches>(module, "Launches", nb::dynamic_attr())
      .def(
          "forget",
          [](const Launches& launches, const Problem& one) { launches.state->forget_answers_and_buffers(one); },
          unlocked);
  nb::enum_<Form::Kind>(module, "Kind")
      .value("unused", Form::Kind::unused)
      .value("read", Form::Kind::read)
      .value("written", Form::Kind::written)
      .value("size", Form::Kind::size)
      .value("integer", Form::Kind::integer)
      .value("real", Form::Kind::real)
      .value("packed", Form::Kind::packed);
  nb::class_<Form>(module, "Form", nb::dynamic_attr())
      .def(nb::init<const Launches&, const std::vector<Form::Argument>&, std::vector<std::string>, const std::string&,
                    bool>())
      .def("is_empty", &Form::is_empty)
      .def("launch", [](Form& form, const nb::tuple& call, const nb::list& wait_for,
                        const Problem& sizes) { return form.launch(Call(call), wait_for, &sizes); })
      .def("parameters", [](Form& form, const nb::tuple& call, const Problem& sizes, bool accepts_a_miss) {
        return form.parameters(Call(call), &sizes, accepts_a_miss);
      });
  static const std::array<PyType_Slot, 4> slots{{{Py_tp_call, reinterpret_cast<void*>(&Launcher::call_slot)},
                                                 {Py_tp_traverse, reinterpret_cast<void*>(&Launcher::traverse_slot)},
                                                 {Py_tp_clear, reinterpret_cast<void*>(&Launcher::clear_slot)},
                                                 {}}};
  nb::class_<Launcher>(module, "Launcher", nb::type_slots(slots.data()))
      .def(nb::init<>())
      .def_rw("_is_cuda", &Launcher::is_cuda)
      .def("_keep", [](Launcher& self, const nb::tuple& call, Form& form) { self.keep(call, nb::find(form)); })
      .def("_forget_forms", [](Launcher& self) { std::exchange(self.forms, {}).clear(); })
      .def("_launch", &Launcher::launch)
      .def("_parameters", [](const Launcher& self, nb::tuple values) {
        return self.try_form(std::move(values), [](Form& form, const Call& call) {
          return nb::cast(form.parameters(call, nullptr, false));
        });
      });
}

}  // namespace cltune::python
