#include "Bridge.h"

#include "Unlocked.h"
#include "graft/Compiler/Bridge.h"

namespace graft::python {

using namespace bridge;

/// Names need not be valid UTF-8, and must survive the way back.
static constexpr const char *kInvalidText = "surrogateescape";

static nb::object check(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

static std::string copyBytes(nb::handle object) {
  auto bytes = nb::borrow<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

namespace {

struct ToPython {
  nb::object operator()(std::monostate) const { return nb::none(); }
  nb::object operator()(bool flag) const { return nb::bool_(flag); }
  nb::object operator()(int64_t number) const { return nb::int_(number); }
  nb::object operator()(double number) const { return nb::float_(number); }
  nb::object operator()(const std::string &text) const {
    return check(
        PyUnicode_DecodeUTF8(text.data(), std::ssize(text), kInvalidText));
  }
  nb::object operator()(const Bytes &bytes) const {
    return nb::bytes(bytes.data.data(), bytes.data.size());
  }
  nb::object operator()(const List &items) const {
    nb::list list;
    for (const Datum &item : items)
      list.append(std::visit(*this, item.value));
    return list;
  }
  nb::object operator()(const Object &object) const { return nb::cast(object); }
  nb::object operator()(const Callback &) const { return nb::none(); }
};

/// Converts the arguments of one call. The library cannot be unwound, so what
/// a callback raises waits here, and no callback runs after it.
class Arguments {
public:
  Datum convert(nb::handle object);

  void rethrow() const {
    if (raised)
      std::rethrow_exception(raised);
  }

private:
  std::optional<Datum> callBack(nb::handle function, const List &arguments);

  std::exception_ptr raised;
};

} // namespace

std::optional<Datum> Arguments::callBack(nb::handle function,
                                         const List &arguments) {
  try {
    if (!raised)
      return convert(
          runOrSleep([&] { return function(*ToPython()(arguments)); }));
  } catch (...) {
    raised = std::current_exception();
  }
  return std::nullopt;
}

Datum Arguments::convert(nb::handle object) {
  PyObject *raw = object.ptr();
  if (object.is_none())
    return {};
  if (PyBool_Check(raw))
    return {raw == Py_True};
  if (PyLong_Check(raw)) {
    int64_t number = PyLong_AsLongLong(raw);
    if (PyErr_Occurred())
      throw nb::python_error();
    return {number};
  }
  if (PyFloat_Check(raw))
    return {PyFloat_AsDouble(raw)};
  if (PyUnicode_Check(raw))
    return {copyBytes(
        check(PyUnicode_AsEncodedString(raw, "utf-8", kInvalidText)))};
  if (PyBytes_Check(raw))
    return {Bytes{copyBytes(object)}};
  if (PyList_Check(raw) || PyTuple_Check(raw)) {
    List items;
    items.reserve(nb::len(object));
    for (nb::handle item : object)
      items.push_back(convert(item));
    return {std::move(items)};
  }
  if (nb::isinstance<Object>(object))
    return {nb::cast<Object>(object)};
  if (!PyCallable_Check(raw))
    throw nb::type_error("an argument has the wrong type");
  return {Callback([this, function = nb::borrow(object)](const List &given) {
    return callBack(function, given);
  })};
}

static nb::str trim(std::string_view message, std::string_view prefix) {
  if (message.starts_with(prefix))
    message.remove_prefix(prefix.size());
  if (message.ends_with('\n'))
    message.remove_suffix(1);
  return decode(std::string(message).c_str());
}

/// The interpreter's lock is what keeps threads apart in the library.
template <bool releasesLock>
static nb::object call(const char *function, const nb::args &given) {
  Arguments converter;
  Datum arguments = converter.convert(given);
  Outcome outcome;
  {
    std::optional<Unlocked> unlocked;
    if (releasesLock)
      unlocked.emplace();
    graft_compiler_call(function, &std::get<List>(arguments.value), &outcome);
  }
  converter.rethrow();
  if (!outcome.warnings.empty())
    runOrSleep([&] {
      nb::module_::import_("graft._scopes")
          .attr("warn_caller")(trim(outcome.warnings, "warning: "));
    });
  if (outcome.result)
    return std::visit(ToPython(), outcome.result->value);
  PyErr_SetObject(PyExc_ValueError,
                  trim(outcome.error, releasesLock ? "" : "error: ").ptr());
  throw nb::python_error();
}

void addBridge(nb::module_ &module) {
  nb::class_<Object> model(module, "Model");
  module.def("call", call<false>);
  module.def("call_unlocked", call<true>);
}

} // namespace graft::python
