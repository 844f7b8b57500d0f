#include <cltune/kernel.hpp>

#include "api/python/bindings.hpp"
#include "api/runtime/kernel_options.hpp"
#include "core/values.hpp"

namespace cltune::python {
namespace {

constexpr std::size_t most_remembered_calls = 1024;

template <class Handle>
Handle* handle_from(std::intptr_t address) {
  return reinterpret_cast<Handle*>(address);  // NOLINT(performance-no-int-to-ptr): PyOpenCL gives handles as integers.
}

std::shared_ptr<Kernel> make_kernel(const Space& space, std::intptr_t context, std::intptr_t device,
                                    const std::string& database, const std::vector<std::string>& shipped,
                                    const std::optional<std::string>& cache, bool race) {
  KernelOptions options;
  options.database(database).on_miss(race ? OnMiss::race : OnMiss::guess);
  for (const auto& path : shipped) options.shipped(path);
  if (cache) options.cache(parse_keyword<CacheMode>(*cache).value());
  KernelOptions::Data::of(options).space = space;
  return std::make_shared<Kernel>(space.name, handle_from<_cl_context>(context), handle_from<_cl_device_id>(device),
                                  options);
}

std::vector<NamedSize> named_sizes(const Problem& problem) {
  std::vector<NamedSize> sizes;
  for (const auto& [name, size] : problem) sizes.emplace_back(name, size);
  return sizes;
}

std::pair<Parameters, bool> winner_at(const Kernel& kernel, const Problem& problem) {
  const std::vector<NamedSize> sizes = named_sizes(problem);
  const Winner winner = kernel.winner(sizes.data(), sizes.size());
  return {winner.parameters(), winner.match() == Match::exact && winner.finished()};
}

// Turns a Python call's arguments into those of Kernel::enqueue. It is in C++ because every launch pays for it.
class Launcher {
 public:
  enum class Kind { buffer, size, integer, real, bytes };

  // For Kind::bytes, the object is a function that packs the value.
  using Parameter = std::tuple<std::string, Kind, nb::object>;

  Launcher(std::vector<Parameter> parameters, nb::object memory_type)
      : parameters_(std::move(parameters)), memory_type_(std::move(memory_type)) {}

  void remember(nb::handle queue, const nb::tuple& values, std::shared_ptr<Kernel> kernel, Problem problem) {
    if (known_.size() >= most_remembered_calls) known_.clear();
    const auto known = std::make_shared<Known>(Known{std::move(kernel), std::move(problem), {}, nb::borrow(queue)});
    known->sizes = named_sizes(known->problem);
    known_[read(queue, values).key] = known;
  }

  // Gives the launch's event, or nothing if remember() has not seen this queue with such arguments.
  std::optional<std::intptr_t> enqueue(nb::handle queue, const nb::tuple& values, nb::handle wait_for) const {
    Call call;
    try {
      call = read(queue, values);
    } catch (const std::exception&) {
      return std::nullopt;  // The caller then looks at each argument, and names the wrong one.
    }
    const auto found = known_.find(call.key);
    if (found == known_.end()) return std::nullopt;
    const std::shared_ptr<const Known> known = found->second;
    std::vector<_cl_event*> waits;
    for (const nb::handle event : wait_for) waits.push_back(handle_from<_cl_event>(integer_at(event, int_ptr_)));
    _cl_event* event = nullptr;
    const nb::gil_scoped_release release;
    known->kernel->enqueue(handle_from<_cl_command_queue>(call.key.front()), known->sizes.data(), known->sizes.size(),
                           call.arguments.data(), call.arguments.size(), waits.data(), waits.size(), &event);
    return reinterpret_cast<std::intptr_t>(event);
  }

 private:
  struct Known {
    std::shared_ptr<Kernel> kernel;
    Problem problem;
    std::vector<NamedSize> sizes;
    nb::object queue;  // Keeps its address from being used for another queue.
  };

  struct Call {
    std::vector<std::int64_t> key;  // The queue, the sizes, and each buffer's length, type and layout.
    std::vector<KernelArgument> arguments;
    std::vector<nb::bytes> packed;
  };

  static nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }
  static std::int64_t integer_at(nb::handle object, nb::handle name) {
    return nb::cast<std::int64_t>(nb::getattr(object, name));
  }

  Call read(nb::handle queue, const nb::tuple& values) const {
    if (values.size() != parameters_.size()) throw nb::type_error("the number of arguments differs");
    Call call;
    call.key.reserve(4 * values.size() + 1);
    call.arguments.reserve(values.size());
    call.key.push_back(integer_at(queue, int_ptr_));
    for (std::size_t k = 0; k < parameters_.size(); ++k) add(parameters_[k], values[k], call);
    return call;
  }

  void add(const Parameter& parameter, nb::handle value, Call& call) const {
    const auto& [name, kind, pack] = parameter;
    switch (kind) {
      case Kind::buffer: return add_buffer(name, value, call);
      case Kind::size: call.key.push_back(nb::cast<std::int64_t>(value)); break;
      case Kind::real: call.arguments.emplace_back(name, nb::cast<double>(value)); break;
      case Kind::integer:
        if (std::int64_t number = 0; nb::try_cast(value, number)) {
          call.arguments.emplace_back(name, number);
        } else {
          call.arguments.emplace_back(name, nb::cast<std::uint64_t>(value));
        }
        break;
      case Kind::bytes:
        const nb::bytes& bytes = call.packed.emplace_back(nb::cast<nb::bytes>(pack(value)));
        call.arguments.emplace_back(name, bytes.data(), bytes.size());
    }
  }

  void add_buffer(const std::string& name, nb::handle value, Call& call) const {
    nb::object memory = nb::borrow(value);
    if (nb::isinstance(value, memory_type_)) {
      call.key.push_back(integer_at(value, size_));
    } else {
      call.key.insert(call.key.end(), {integer_at(value, nbytes_), integer_at(value, offset_),
                                       nb::hash(nb::getattr(value, dtype_)), nb::hash(nb::getattr(value, strides_))});
      memory = nb::getattr(value, base_data_);
    }
    call.arguments.emplace_back(name, handle_from<_cl_mem>(integer_at(memory, int_ptr_)));
  }

  std::vector<Parameter> parameters_;
  nb::object memory_type_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<const Known>> known_;
  nb::object int_ptr_ = interned("int_ptr");
  nb::object size_ = interned("size");
  nb::object nbytes_ = interned("nbytes");
  nb::object offset_ = interned("offset");
  nb::object dtype_ = interned("dtype");
  nb::object strides_ = interned("strides");
  nb::object base_data_ = interned("base_data");
};

}  // namespace

void bind_launcher(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Kernel>(module, "Kernel").def("winner", winner_at, unlocked);
  module.def("make_kernel", make_kernel, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), unlocked);
  nb::enum_<Launcher::Kind>(module, "Kind")
      .value("buffer", Launcher::Kind::buffer)
      .value("size", Launcher::Kind::size)
      .value("integer", Launcher::Kind::integer)
      .value("real", Launcher::Kind::real)
      .value("bytes", Launcher::Kind::bytes);
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<std::vector<Launcher::Parameter>, nb::object>())
      .def("remember", &Launcher::remember)
      .def("enqueue", &Launcher::enqueue);
}

}  // namespace cltune::python
