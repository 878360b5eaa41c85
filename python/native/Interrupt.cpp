#include "Interrupt.h"

#include <nanobind/nanobind.h>

#include <chrono>
#include <csignal>
#include <dlfcn.h>

namespace nb = nanobind;
using namespace std::chrono_literals;

namespace graft::python {

static GraftCancelFlag *const interrupted = graft_cancel_flag_create();
static GraftCancelFlag *const exiting = graft_cancel_flag_create();
static void (*pythonHandler)(int) = nullptr;

static void handleInterrupt(int number) {
  pythonHandler(number);
  graft_cancel_flag_set(interrupted);
}

static const void *findLibrary(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fbase : nullptr;
}

/// Wraps Python's own handler and no other: another library's may wrap ours.
static void wrapHandler() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == handleInterrupt ||
      findLibrary(reinterpret_cast<void *>(action.sa_handler)) !=
          findLibrary(reinterpret_cast<void *>(PyErr_CheckSignals)))
    return;
  pythonHandler = action.sa_handler;
  action.sa_handler = handleInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

static bool isMainThread() {
  // Not a guarded static: the import may hand the GIL to another caller.
  static unsigned long mainThread = 0;
  if (mainThread == 0)
    mainThread = nb::cast<unsigned long>(
        nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  return PyThread_get_thread_ident() == mainThread;
}

const GraftCancelFlag *watchForInterrupt() {
  if (!interrupted || !isMainThread())
    return exiting;

  // signal.signal unwraps the handler, and notebooks call it before each cell.
  // Looking takes a system call, which is too slow to make on every call.
  static std::chrono::steady_clock::time_point nextLook;
  if (auto now = std::chrono::steady_clock::now(); now >= nextLook) {
    wrapHandler();
    nextLook = now + 1ms;
  }

  graft_cancel_flag_clear(interrupted);
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
  return interrupted;
}

void cancelOtherThreads() {
  if (exiting)
    graft_cancel_flag_set(exiting);
}

} // namespace graft::python
