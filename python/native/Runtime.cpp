// graft._runtime: graft/runtime.h for Python. _runtime.pyi describes it.

#include "graft/runtime.h"
#include "Interrupt.h"
#include "OutputFile.h"
#include "Text.h"
#include "Unlocked.h"

#include <nanobind/stl/optional.h>

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <system_error>
#include <vector>

using namespace graft::python;
using namespace nb::literals;

static_assert(std::is_same_v<Py_ssize_t, int64_t>, "shapes are not converted");

static void check(GraftError *error) {
  std::unique_ptr<GraftError, decltype(&graft_error_free)> owned(
      error, graft_error_free);
  if (error)
    raiseError(graft_error_message(error));
}

static void checkWithoutGIL(auto action) {
  GraftError *error = nullptr;
  {
    Unlocked unlocked;
    error = action();
  }
  check(error);
}

static void save(const nb::bytes &path, std::string_view contents) {
  std::string name = path.c_str();
  try {
    Unlocked unlocked;
    graft::replaceFile(name, contents);
  } catch (const std::system_error &error) {
    raiseError(error.what());
  }
}

/// A dynamic size becomes None.
static nb::tuple makeShape(std::span<const int64_t> sizes) {
  auto shape = nb::steal<nb::tuple>(PyTuple_New(std::ssize(sizes)));
  if (!shape.is_valid())
    throw nb::python_error();
  for (Py_ssize_t axis = 0; int64_t size : sizes)
    PyTuple_SET_ITEM(
        shape.ptr(), axis++,
        (size == GRAFT_ANY_SIZE ? nb::none() : nb::cast(size)).release().ptr());
  return shape;
}

static nb::list listDevices() {
  nb::list devices;
  while (true) {
    size_t number = devices.size();
    const GraftDevice *device = nullptr;
    checkWithoutGIL([&] { return graft_find_device(number, &device); });
    if (!device)
      return devices;
    devices.append(nb::make_tuple(number, decode(device->name), device->kind,
                                  device->memory_bytes, device->is_usable,
                                  device->is_default));
  }
}

namespace {

using ResultHandle = std::unique_ptr<GraftResult, decltype(&graft_result_free)>;

/// Owns a result that may be on a device.
struct KeptResult {
  nb::tuple getShape() const {
    const GraftTensor &tensor = *graft_result_tensor(handle.get());
    return makeShape({tensor.sizes, tensor.rank});
  }

  ResultHandle handle;
};

/// Owns a result, and lends its bytes to the NumPy array that keeps it alive.
struct Result {
  static int getBuffer(PyObject *self, Py_buffer *view, int flags) {
    GraftResult *result = nb::inst_ptr<Result>(self)->handle.get();
    const GraftTensor &tensor = *graft_result_tensor(result);
    size_t bytes = graft_dtype_bytes(tensor.dtype);
    for (int64_t size : std::span(tensor.sizes, tensor.rank))
      bytes *= size;
    return PyBuffer_FillInfo(view, self, graft_result_mutable_data(result),
                             static_cast<Py_ssize_t>(bytes), 0, flags);
  }

  ResultHandle handle;
};

/// Holds an array's memory in place during a call.
class Borrowed {
public:
  Borrowed() = default;
  ~Borrowed() { PyBuffer_Release(&view); }
  Borrowed(const Borrowed &) = delete;
  Borrowed &operator=(const Borrowed &) = delete;

  /// Returns false if the elements are strided, or may be misaligned.
  bool tryBorrow(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS) != 0) {
      PyErr_Clear();
      return false;
    }
    if (reinterpret_cast<intptr_t>(view.buf) % view.itemsize == 0)
      return true;
    PyBuffer_Release(&view);
    return false;
  }

  void borrow(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS) != 0)
      throw nb::python_error();
  }

  GraftTensor getTensor(GraftDType dtype) const {
    return {dtype, static_cast<size_t>(view.ndim), view.shape, view.buf};
  }

private:
  Py_buffer view = {};
};

/// `array` is new, and has the result's dtype and shape.
void readResult(const KeptResult &result, nb::handle array) {
  Borrowed borrowed;
  borrowed.borrow(array);
  void *data = const_cast<void *>(borrowed.getTensor(GRAFT_DTYPE_INVALID).data);
  checkWithoutGIL([&] { return graft_result_read(result.handle.get(), data); });
}

class Module {
public:
  Module(const nb::bytes &source, bool isPath, size_t threads,
         std::optional<size_t> device)
      : threads(threads), device(device) {
    GraftLoadOptions options = {sizeof(options), threads,
                                device ? &*device : nullptr};
    const char *text = source.c_str();
    size_t bytes = source.size();
    GraftModule *module = nullptr;
    checkWithoutGIL([&] {
      return isPath ? graft_module_load_file(text, &options, &module)
                    : graft_module_load_memory(text, bytes, &options, &module);
    });
    handle.reset(module);
  }

  static int getBuffer(PyObject *self, Py_buffer *view, int flags) {
    size_t bytes = 0;
    const void *contents =
        graft_module_contents(nb::inst_ptr<Module>(self)->get(), &bytes);
    return PyBuffer_FillInfo(view, self, const_cast<void *>(contents),
                             static_cast<Py_ssize_t>(bytes), 1, flags);
  }

  GraftModule *get() const { return handle.get(); }

  nb::str openDevice() const {
    const char *name = nullptr;
    checkWithoutGIL([&] { return graft_module_open_device(get(), &name); });
    return decode(name);
  }

  nb::list describe() const {
    nb::list functions;
    for (size_t index = 0; index < graft_module_function_count(get());
         ++index) {
      const GraftFunction *function = graft_module_function(get(), index);
      functions.append(
          nb::make_tuple(decode(graft_function_name(function)),
                         describePorts(function, graft_function_input),
                         describePorts(function, graft_function_output)));
    }
    return functions;
  }

  nb::list describeVariables() const {
    return describePorts(get(), graft_module_variable);
  }

  void resetVariables() const {
    checkWithoutGIL([&] { return graft_module_reset_variables(get()); });
  }

  nb::tuple getStatistics() const {
    return nb::make_tuple(statistics.allocations, statistics.system_allocations,
                          statistics.parallel_kernels, statistics.dispatches,
                          statistics.submissions, statistics.host_waits,
                          statistics.uploaded_bytes,
                          statistics.downloaded_bytes, statistics.queue_waits,
                          statistics.reused_submissions, statistics.barriers,
                          statistics.host_kernels);
  }

  /// As they were asked for.
  const size_t threads;
  const std::optional<size_t> device;
  /// Of the call that ended last. Guarded by the GIL.
  GraftStatistics statistics = {};

private:
  static nb::list describePorts(const auto *owner, auto getPort) {
    nb::list ports;
    while (const GraftTensorSpec *port = getPort(owner, ports.size()))
      ports.append(nb::make_tuple(decode(port->name),
                                  graft_dtype_name(port->dtype),
                                  makeShape({port->sizes, port->rank})));
    return ports;
  }

  std::unique_ptr<GraftModule, decltype(&graft_module_free)> handle = {
      nullptr, graft_module_free};
};

class Function {
public:
  Function(Module &module, size_t index, nb::tuple inputDTypes,
           nb::tuple outputDTypes, nb::callable convert)
      : module(module), function(graft_module_function(module.get(), index)),
        inputDTypes(std::move(inputDTypes)),
        outputDTypes(std::move(outputDTypes)), convert(std::move(convert)) {}

  nb::capsule getHandle() const { return nb::capsule(function); }

  size_t findInput(const char *name) const {
    size_t index = 0;
    check(graft_function_find_input(function, name, &index));
    return index;
  }

  template <bool keepsOnDevice>
  nb::object call(const nb::tuple &arguments) const {
    // The usual call takes nothing from the heap for these lists.
    std::array<std::byte, 2048> space;
    std::pmr::monotonic_buffer_resource memory(space.data(), space.size());
    std::pmr::vector<Borrowed> borrowed(arguments.size(), &memory);
    std::pmr::vector<GraftTensor> inputs(arguments.size(), &memory);
    std::pmr::vector<const GraftResult *> kept(&memory);
    std::pmr::vector<GraftResult *> results(outputDTypes.size(), &memory);
    std::pmr::vector<ResultHandle> owned(&memory);
    owned.reserve(results.size());

    // With too few or too many, the runtime refuses before it reads any.
    if (inputs.size() == inputDTypes.size()) {
      for (size_t index = 0; index < inputs.size(); ++index) {
        if (const GraftResult *result =
                borrowInput(index, arguments[index], borrowed[index])) {
          kept.resize(inputs.size());
          kept[index] = result;
        }
        inputs[index] = borrowed[index].getTensor(
            graft_function_input(function, index)->dtype);
      }
    }
    run(inputs, kept, results, keepsOnDevice);
    for (GraftResult *result : results)
      owned.emplace_back(result, graft_result_free);

    if (owned.size() == 1 && !keepsOnDevice)
      return makeArray(0, {std::move(owned[0])});
    nb::list outputs;
    for (size_t index = 0; index < owned.size(); ++index)
      outputs.append(keepsOnDevice
                         ? nb::cast(KeptResult{std::move(owned[index])})
                         : makeArray(index, {std::move(owned[index])}));
    return nb::tuple(outputs);
  }

private:
  /// Fills in `borrowed`, unless `value` holds a result, which it returns.
  const GraftResult *borrowInput(size_t index, nb::handle value,
                                 Borrowed &borrowed) const {
    if (value.type().is(arrayType) &&
        nb::getattr(value, dtypeName).is(inputDTypes[index]) &&
        borrowed.tryBorrow(value))
      return nullptr;
    nb::object converted = runOrSleep([&] { return convert(index, value); });
    if (nb::isinstance<KeptResult>(converted))
      return nb::cast<const KeptResult &>(converted).handle.get();
    borrowed.borrow(converted);
    return nullptr;
  }

  void run(std::span<const GraftTensor> inputs,
           std::span<const GraftResult *const> kept,
           std::span<GraftResult *> results, bool keepsOnDevice) const {
    GraftStatistics statistics = {};
    statistics.struct_size = sizeof(statistics);
    while (true) {
      GraftCallOptions options = {};
      options.struct_size = sizeof(options);
      options.cancel = watchForInterrupt();
      options.statistics = &statistics;
      options.keep_on_device = keepsOnDevice;
      options.input_results = kept.empty() ? nullptr : kept.data();
      GraftError *error = nullptr;
      {
        Unlocked unlocked;
        error = graft_call(function, inputs.data(), inputs.size(),
                           results.data(), results.size(), &options);
      }
      module.statistics = statistics;
      if (!error || graft_error_code(error) != GRAFT_ERROR_CANCELLED) {
        check(error);
        return;
      }
      // Python's handler runs next. If it does not raise, the call starts over.
      graft_error_free(error);
    }
  }

  nb::object makeArray(size_t index, Result result) const {
    const GraftTensor &tensor = *graft_result_tensor(result.handle.get());
    nb::tuple shape = makeShape({tensor.sizes, tensor.rank});
    return arrayType(shape, outputDTypes[index], nb::cast(std::move(result)));
  }

  Module &module;
  const GraftFunction *function;
  nb::tuple inputDTypes, outputDTypes;
  nb::callable convert;
  nb::object arrayType = nb::module_::import_("numpy").attr("ndarray");
  nb::object dtypeName = nb::steal(PyUnicode_InternFromString("dtype"));
};

} // namespace

/// Gives a class the buffer protocol.
template <typename Class>
static nb::type_slots exportBuffer() {
  static std::array<PyType_Slot, 2> slots = {
      {{Py_bf_getbuffer, reinterpret_cast<void *>(Class::getBuffer)}}};
  return nb::type_slots(slots.data());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares it.
NB_MODULE(_runtime, module) {
  // Modules in other libraries' globals or in daemon threads outlive Python.
  nb::set_leak_warnings(false);
  awaitUnlockedAtExit(cancelOtherThreads);

  [[maybe_unused]] nb::class_<Result> result(module, "Result",
                                             exportBuffer<Result>());

  nb::class_<KeptResult>(module, "KeptResult")
      .def("shape", &KeptResult::getShape)
      .def("read", readResult);
  module.def("list_devices", listDevices);
  module.def("save", [](const nb::bytes &path, const nb::bytes &contents) {
    save(path, {contents.c_str(), contents.size()});
  });

  nb::class_<Module>(module, "Module", exportBuffer<Module>())
      .def(nb::init<const nb::bytes &, bool, size_t, std::optional<size_t>>(),
           "source"_a, "is_path"_a, "threads"_a, "device"_a.none())
      .def_ro("given_threads", &Module::threads)
      .def_ro("given_device", &Module::device)
      .def("open_device", &Module::openDevice)
      .def("describe", &Module::describe)
      .def("save",
           [](const Module &self, const nb::bytes &path) {
             size_t bytes = 0;
             const void *contents = graft_module_contents(self.get(), &bytes);
             save(path, {static_cast<const char *>(contents), bytes});
           })
      .def("seed", [](Module &self,
                      uint64_t seed) { graft_module_seed(self.get(), seed); })
      .def("variables", &Module::describeVariables)
      .def("reset_variables", &Module::resetVariables)
      .def("statistics", &Module::getStatistics)
      .def("threads",
           [](const Module &self) { return graft_module_threads(self.get()); })
      .def("target", [](const Module &self) {
        return graft_module_target(self.get()) == GRAFT_TARGET_VULKAN ? "vulkan"
                                                                      : "cpu";
      });

  nb::class_<Function>(module, "Function")
      .def(nb::init<Module &, size_t, nb::tuple, nb::tuple, nb::callable>(),
           nb::keep_alive<1, 2>())
      .def("handle", &Function::getHandle)
      .def("find_input", &Function::findInput)
      .def("call", &Function::call<false>)
      .def("call_and_keep", &Function::call<true>);
}
