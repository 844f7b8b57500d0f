#include <cltune/error.hpp>

#include "api/python/call.hpp"
#include "cuda/handles.hpp"

namespace cltune::python {
namespace {

struct AttributeNames {
  static PyObject* interned(const char* name) { return PyUnicode_InternFromString(name); }

  PyObject* data_ptr = interned("data_ptr");
  PyObject* get_device = interned("get_device");
  PyObject* is_contiguous = interned("is_contiguous");
  PyObject* is_conj = interned("is_conj");
  PyObject* is_neg = interned("is_neg");
  PyObject* nbytes = interned("nbytes");
  PyObject* dtype = interned("dtype");
  PyObject* data = interned("data");
  PyObject* ptr = interned("ptr");
  PyObject* device_id = interned("device_id");
  PyObject* c_contiguous = interned("_c_contiguous");
};

const AttributeNames& names() {
  static const AttributeNames known;
  return known;
}

// A library's type of arrays, and its function that gives a device's current stream.
struct ArrayLibrary {
  PyObject* type = nullptr;
  PyObject* current_stream = nullptr;
};

// Neither library is imported here, so each is looked for until it is there. The interpreter's lock guards this.
const ArrayLibrary* library_of(nb::handle value, bool& is_torch) {
  static std::array<ArrayLibrary, 2> libraries;
  const auto find = [&]() -> const ArrayLibrary* {
    for (const ArrayLibrary& library : libraries) {
      is_torch = &library == libraries.data();
      if (library.type != nullptr &&
          PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(library.type)) != 0)
        return &library;
    }
    return nullptr;
  };
  if (const ArrayLibrary* known = find();
      known != nullptr || value.is_none() || PyNumber_Check(value.ptr()) == 0 || !nb::hasattr(value, "device"))
    return known;
  const nb::object found = nb::module_::import_("cltune._cuda").attr("library_of")(value);
  if (found.is_none()) return nullptr;
  libraries.at(nb::cast<std::size_t>(found[0])) = {nb::object(found[1]).release().ptr(),
                                                   nb::object(found[2]).release().ptr()};
  return find();
}

nb::object result_of(nb::handle object, PyObject* method) {
  PyObject* result = PyObject_CallMethodObjArgs(object.ptr(), method, nullptr);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

struct Tensor {
  std::intptr_t address = 0;
  std::int64_t ordinal = 0;  // -1 for the host.
  bool is_plain = false;     // Its memory holds its elements in C order.
};

Tensor read_torch(nb::handle tensor) {
  return {nb::cast<std::intptr_t>(result_of(tensor, names().data_ptr)),
          nb::cast<std::int64_t>(result_of(tensor, names().get_device)),
          result_of(tensor, names().is_contiguous).is(Py_True) && result_of(tensor, names().is_conj).is(Py_False) &&
              result_of(tensor, names().is_neg).is(Py_False)};
}

Tensor read_cupy(nb::handle array) {
  const nb::object data = nb::getattr(array, names().data);
  return {nb::cast<std::intptr_t>(nb::getattr(data, names().ptr)),
          nb::cast<std::int64_t>(nb::getattr(data, names().device_id)),
          nb::getattr(array, names().c_contiguous).is(Py_True)};
}

}  // namespace

void read_cuda_call(Call& call) {
  const bool is_given = !call.values[0].is_none();
  std::intptr_t stream = is_given ? nb::cast<std::intptr_t>(call.values[0]) : 0;
  const ArrayLibrary* asked = nullptr;
  call.memory.resize(call.values.size() - 1);
  for (std::size_t k = 0; k < call.memory.size(); ++k) {
    const nb::handle value = call.value(k);
    call.key.push_back(reinterpret_cast<std::intptr_t>(Py_TYPE(value.ptr())));
    bool is_torch = false;
    const bool is_number = PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr());
    const ArrayLibrary* library = is_number ? nullptr : library_of(value, is_torch);
    if (library == nullptr) {
      read_value(value, call.key);
      continue;
    }
    const Tensor tensor = is_torch ? read_torch(value) : read_cupy(value);
    const auto bytes = nb::cast<std::size_t>(nb::getattr(value, names().nbytes));
    call.key.insert(call.key.end(),
                    {nb::hash(nb::getattr(value, names().dtype)), tensor.ordinal, tensor.is_plain, bytes > 0});
    if (bytes == 0 || tensor.ordinal < 0) continue;
    call.memory[k] = {.place = {nullptr, static_cast<std::size_t>(tensor.address), bytes},
                      .address = handle_from<void>(tensor.address)};
    for (std::size_t earlier = 0; earlier < k; ++earlier)
      call.key.push_back(call.overlap(earlier, k) ? 1 + static_cast<int>(call.coincide(earlier, k)) : 0);
    if (is_given || library == asked) continue;
    const auto current = nb::cast<std::intptr_t>(nb::handle(library->current_stream)(tensor.ordinal));
    if (std::exchange(stream, current) != current && asked != nullptr)
      throw InputError("PyTorch and CuPy have different current streams, so give the call stream=");
    asked = library;
  }
  call.stream = cuda::from_application(handle_from<CUstream_st>(stream));
}

const void* LentTensors::lend(std::size_t k, bool is_written) {
  const GivenMemory& given = call_.memory[k];
  if (given.place.offset % cuda::buffer_alignment == 0) return given.address;
  if (cuda::is_being_captured(call_.stream))
    throw InputError("a view that starts at an odd address is copied, so its launch cannot be captured in a graph");
  DeviceMemory* own = copies_.emplace_back(device_.allocate(given.place.bytes, Memory::device, nullptr)).get();
  device_.copy({call_.stream}, {static_cast<DeviceMemory*>(given.address)}, {own}, given.place.bytes);
  if (is_written) written_.emplace_back(&given, own);
  return own;
}

void LentTensors::take_back() {
  for (const auto& [given, own] : written_)
    device_.copy({call_.stream}, {own}, {static_cast<DeviceMemory*>(given->address)}, given->place.bytes);
  copies_.clear();
}

}  // namespace cltune::python
