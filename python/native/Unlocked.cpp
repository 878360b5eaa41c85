#include "Unlocked.h"

#include <nanobind/nanobind.h>

#include <atomic>
#include <exception>
#include <pthread.h>
#include <thread>

namespace nb = nanobind;
using namespace std::chrono_literals;

namespace graft::python {

static std::atomic<size_t> unlockedThreads = 0;

void Unlocked::unlock() {
  ++unlockedThreads;
  thread = PyEval_SaveThread();
}

void Unlocked::lock() {
  --unlockedThreads;
  runOrSleep([&] { PyEval_RestoreThread(thread); });
}

void Unlocked::handleSignals() {
  lock();
  std::exception_ptr raised;
  if (PyErr_CheckSignals() != 0)
    raised = std::make_exception_ptr(nb::python_error());
  unlock();
  if (raised)
    std::rethrow_exception(raised);
}

void awaitUnlockedAtExit(void (*hurry)()) {
  static auto *hurryThreads = hurry;
  Py_AtExit([] {
    if (hurryThreads)
      hurryThreads();
    while (unlockedThreads > 0)
      std::this_thread::sleep_for(1ms);
  });
  // A child has none of the other threads.
  pthread_atfork(nullptr, nullptr, [] { unlockedThreads = 0; });
}

} // namespace graft::python
