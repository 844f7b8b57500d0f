#include <cstring>

#include <cltune/error.hpp>

#include "api/python/bindings.hpp"

namespace cltune::python {
namespace {

// A compiler's log or a file's name need not be UTF-8.
void raise_as(const char* type, const std::exception& error) {
  const char* text = error.what();
  const auto message = nb::steal(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "replace"));
  PyErr_SetObject(nb::module_::import_("cltune._errors").attr(type).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const DatabaseError& error) {
    raise_as("DatabaseError", error);
  }
}

}  // namespace
}  // namespace cltune::python

NB_MODULE(_native, module) {  // NOLINT: the macro's code is nanobind's.
  using namespace cltune::python;
  nb::set_leak_warnings(false);  // A notebook's last results are still alive when its interpreter ends.
  nb::register_exception_translator(translate);
  module.attr("version") = CLTUNE_VERSION;
  bind_spaces(module);
  bind_runs(module);
  bind_launcher(module);
}
