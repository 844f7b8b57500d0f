#include "api/python/call.hpp"

#include <algorithm>

namespace cltune::python {
namespace {

// PyOpenCL's classes, and the names of their attributes.
struct PyOpenCl {
  static nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

  nb::object module = nb::module_::import_("pyopencl");
  nb::object array = nb::module_::import_("pyopencl.array").attr("Array");
  nb::object memory = module.attr("MemoryObjectHolder");
  nb::object buffer = module.attr("Buffer");
  nb::object image = module.attr("Image");
  nb::object queue = module.attr("CommandQueue");
  nb::object event = module.attr("Event");
  nb::object event_at = event.attr("from_int_ptr");
  nb::object int_ptr = interned("int_ptr");
  nb::object base_data = interned("base_data");
  nb::object offset = interned("offset");
  nb::object nbytes = interned("nbytes");
  nb::object shape = interned("shape");
  nb::object strides = interned("strides");
  nb::object dtype = interned("dtype");
  nb::object events = interned("events");
};

// An import may release the interpreter's lock, so a static's own guard could make two threads wait for each other.
const PyOpenCl& pyopencl() {
  static const PyOpenCl* known = nullptr;
  if (known == nullptr) known = new PyOpenCl;
  return *known;
}

bool is_a(nb::handle value, nb::handle type) {
  return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

std::int64_t integer_of(PyObject* integer) {
  const std::int64_t number = PyLong_AsSsize_t(integer);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

// An array's offset, length or stride may be one of NumPy's integers.
std::int64_t index_of(nb::handle value) {
  return PyLong_CheckExact(value.ptr()) ? integer_of(value.ptr()) : nb::cast<std::int64_t>(value);
}

template <class Handle>
Handle* handle_of(nb::handle object, nb::handle type) {
  if (!is_a(object, type)) throw nb::type_error("this is not the PyOpenCL object that a call takes there");
  return handle_from<Handle>(integer_of(nb::getattr(object, pyopencl().int_ptr).ptr()));
}

template <class Plain>
void append(Call::Key& key, Plain value) {
  if constexpr (std::is_pointer_v<Plain>) {
    key.push_back(reinterpret_cast<std::intptr_t>(value));
  } else {
    key.push_back(static_cast<std::int64_t>(value));
  }
}

// Appends an array's item size, and whether its items lie in C order, in Fortran order or with gaps. Rows of three
// numbers are set apart, since they lack the padding of a kernel's 3-vectors.
void append_layout(nb::handle array, std::int64_t bytes, Call::Key& key) {
  const auto shape = nb::cast<nb::tuple>(nb::getattr(array, pyopencl().shape));
  const auto strides = nb::cast<nb::tuple>(nb::getattr(array, pyopencl().strides));
  const auto item_bytes = [&](bool is_fortran) -> std::int64_t {
    std::int64_t rest = bytes;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      const std::size_t axis = is_fortran ? shape.size() - 1 - k : k;
      const auto extent = index_of(shape[axis]);
      if (extent > 1 && index_of(strides[axis]) != (rest /= extent)) return 0;
    }
    return rest;
  };
  const std::int64_t in_c_order = item_bytes(false);
  append(key, in_c_order != 0 ? in_c_order : -item_bytes(true));
  append(key, !shape.empty() && index_of(shape[shape.size() - 1]) == 3);
}

GivenMemory read_memory(nb::handle value, Call::Key& key) {
  GivenMemory given{handle_of<_cl_mem>(value, pyopencl().memory)};
  given.place = place_of(given.handle);
  append(key, given.place.context);
  if (!value.type().is(pyopencl().buffer) && is_a(value, pyopencl().image)) {
    for (const std::uint32_t word : kind_and_format_of_image(given.handle)) append(key, word);
  }
  return given;
}

GivenMemory read_array(nb::handle array, Call::Key& key) {
  const PyOpenCl& cl = pyopencl();
  const std::int64_t bytes = index_of(nb::getattr(array, cl.nbytes));
  append(key, nb::hash(nb::getattr(array, cl.dtype)));
  append(key, bytes > 0);
  if (bytes == 0) return {};
  append_layout(array, bytes, key);
  GivenMemory given = read_memory(nb::getattr(array, cl.base_data), key);
  const std::int64_t offset = index_of(nb::getattr(array, cl.offset));
  if (offset < 0 || std::cmp_greater(offset + bytes, given.place.bytes)) throw nb::value_error("it exceeds its buffer");
  given.starts_at_handle = offset == 0;
  given.fills_handle = std::cmp_equal(bytes, given.place.bytes);
  given.place.offset += offset;
  given.place.bytes = bytes;
  given.events = nb::getattr(array, cl.events);
  return given;
}

}  // namespace

// Only an integer from 0 to 2^63 - 1 can be a size. A long takes those below too, and a ulong those above.
void read_value(nb::handle value, Call::Key& key) {
  if (PyFloat_CheckExact(value.ptr()) != 0) return;
  std::int64_t number = 0;
  append(key, PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, number) ? 1 + static_cast<int>(number >= 0) : 0);
  if (PyLong_CheckExact(value.ptr()) != 0) return;
  static PyObject* const dtype = PyUnicode_InternFromString("dtype");
  append(key, nb::hash(nb::getattr(value, dtype, nb::none())));
}

Call::Call(nb::tuple given) : values(std::move(given)) {
  key.reserve(8 * values.size());
  if (!values.empty() && (values[0].is_none() || PyLong_CheckExact(values[0].ptr()))) {
    read_cuda_call(*this);
    return;
  }
  const PyOpenCl& cl = pyopencl();
  queue = handle_of<_cl_command_queue>(values.empty() ? nb::none() : values[0], cl.queue);
  const auto [context, device] = context_and_device_of(queue);
  append(key, context);
  append(key, device);
  memory.resize(values.size() - 1);
  for (std::size_t k = 0; k < memory.size(); ++k) {
    append(key, Py_TYPE(value(k).ptr()));
    const bool is_number = PyFloat_CheckExact(value(k).ptr()) || PyLong_CheckExact(value(k).ptr());
    if (!is_number && is_a(value(k), cl.array)) {
      memory[k] = read_array(value(k), key);
    } else if (!is_number && is_a(value(k), cl.memory)) {
      memory[k] = read_memory(value(k), key);
    } else {
      read_value(value(k), key);
    }
    for (std::size_t earlier = 0; memory[k].handle != nullptr && earlier < k; ++earlier)
      append(key, overlap(earlier, k) ? 1 + static_cast<int>(coincide(earlier, k)) : 0);
  }
}

bool Call::overlap(std::size_t a, std::size_t b) const {
  const MemoryPlace& one = memory[a].place;
  const MemoryPlace& other = memory[b].place;
  return one.whole == other.whole && one.offset < other.offset + other.bytes && other.offset < one.offset + one.bytes;
}

bool Call::coincide(std::size_t a, std::size_t b) const {
  return overlap(a, b) && memory[a].place.offset == memory[b].place.offset &&
         memory[a].place.bytes == memory[b].place.bytes;
}

LentArrays::LentArrays(const Call& call, nb::handle wait_for, Device& device) : call_(call), device_(device) {
  if (!wait_for.is_none()) {
    for (const nb::handle event : wait_for) add_wait(event, handle_of<DeviceEvent>(event, pyopencl().event));
  }
  for (const GivenMemory& given : call.memory) {
    if (given.events) wait_for_array(given.events);
  }
}

// An event that has ended leaves the list, so that later calls do not pay for it.
void LentArrays::wait_for_array(nb::handle events) {
  if (PyList_Check(events.ptr()) == 0) throw nb::type_error("an array's events are not a list");
  for (Py_ssize_t k = 0; k < PyList_GET_SIZE(events.ptr());) {
    const nb::object event = nb::borrow(PyList_GET_ITEM(events.ptr(), k));
    auto* handle = handle_of<DeviceEvent>(event, pyopencl().event);
    if (has_ended_well(handle)) {
      PyList_SetSlice(events.ptr(), k, k + 1, nullptr);
    } else {
      add_wait(event, handle);
      ++k;
    }
  }
}

void LentArrays::add_wait(nb::handle event, DeviceEvent* handle) {
  awaited_.push_back(nb::borrow(event));
  if (!is_ahead_in(call_.queue, handle) && std::ranges::count(waits_, handle) == 0) waits_.push_back(handle);
}

_cl_mem* LentArrays::lend(std::size_t k, bool is_written) {
  const GivenMemory& given = call_.memory[k];
  const MemoryPlace& place = given.place;
  if (is_written) written_.emplace_back(&given, nullptr);
  // OpenCL leaves it undefined to use a buffer and a part of it together.
  const auto is_sibling = [&](const GivenMemory& other) {
    return other.place.whole == place.whole && !other.starts_at_handle;
  };
  if (given.fills_handle || (given.starts_at_handle && std::ranges::none_of(call_.memory, is_sibling)))
    return given.handle;
  DeviceMemory* whole = from_application(place.whole);
  if (place.offset % device_.facts().part_alignment == 0)
    return for_application(made_.emplace_back(device_.part_of(whole, {place.offset, place.bytes})).get());
  DeviceMemory* own = made_.emplace_back(device_.allocate(place.bytes, Memory::device, nullptr)).get();
  waits_ = {copies_in_.emplace_back(copy(waits_, {whole, place.offset}, {own}, place.bytes)).get()};
  if (is_written) written_.back().second = own;
  return for_application(own);
}

SharedEvent LentArrays::copy(std::span<DeviceEvent* const> after, const CopyEnd& from, const CopyEnd& to,
                             std::uint64_t bytes) {
  Owned<DeviceEvent> event;
  device_.copy({from_application(call_.queue), after, &event}, from, to, bytes);
  return event;
}

SharedEvent LentArrays::take_back(SharedEvent launch) {
  for (const auto& [given, own] : written_) {
    const MemoryPlace& place = given->place;
    if (own != nullptr)
      launch = copy(std::array{launch.get()}, {own}, {from_application(place.whole), place.offset}, place.bytes);
  }
  return launch;
}

// Dropping one of PyOpenCL's other kinds of event could wait for it, so those stay until they have ended.
nb::object LentArrays::announce(DeviceEvent* end) const {
  const PyOpenCl& cl = pyopencl();
  nb::object event = cl.event_at(reinterpret_cast<std::intptr_t>(for_application(end)), /*retain=*/false);
  for (const auto& written : written_) {
    PyObject* events = written.first->events.ptr();
    if (events == nullptr) continue;
    const auto is_replaced = [&](Py_ssize_t k) {
      const nb::handle held = PyList_GET_ITEM(events, k);
      const auto is_held = [&](nb::handle one) { return one.is(held); };
      return held.is(event) || (held.type().is(cl.event) && std::ranges::any_of(awaited_, is_held));
    };
    if (PyList_GET_SIZE(events) == 1 && is_replaced(0)) {  // Unlike the general way, this needs no memory.
      PyList_SetItem(events, 0, nb::object(event).release().ptr());
      continue;
    }
    for (Py_ssize_t k = PyList_GET_SIZE(events); k-- > 0;) {
      if (is_replaced(k)) PyList_SetSlice(events, k, k + 1, nullptr);
    }
    if (PyList_Append(events, event.ptr()) != 0) throw nb::python_error();
  }
  return event;
}

}  // namespace cltune::python
