#ifndef GRAFT_PYTHON_TEXT_H
#define GRAFT_PYTHON_TEXT_H

#include <nanobind/nanobind.h>

#include <cstring>

namespace graft::python {

namespace nb = nanobind;

/// Names and messages quote users' files, which need not be valid UTF-8.
inline nb::str decode(const char *text) {
  PyObject *decoded = PyUnicode_DecodeUTF8(
      text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

/// Raises graft.Error.
[[noreturn]] inline void raiseError(const char *message) {
  nb::object type = nb::module_::import_("graft._error").attr("Error");
  PyErr_SetObject(type.ptr(), decode(message).ptr());
  throw nb::python_error();
}

} // namespace graft::python

#endif // GRAFT_PYTHON_TEXT_H
