// Running without the interpreter's lock, safely in a daemon thread too. Once
// Python is exiting, it ends any thread that asks for the lock by unwinding its
// stack, which nanobind answers by aborting.

#ifndef GRAFT_PYTHON_UNLOCKED_H
#define GRAFT_PYTHON_UNLOCKED_H

#include <Python.h>

#include <cxxabi.h>
#include <unistd.h>

namespace graft::python {

/// For an `action` that may ask for the lock, as any Python code may. If Python
/// has begun to exit by then, the thread sleeps until the process ends.
auto runOrSleep(auto action) {
  try {
    return action();
  } catch (const abi::__forced_unwind &) {
    while (true)
      pause();
  }
}

/// Releases the lock while it lives.
class Unlocked {
public:
  Unlocked() { unlock(); }
  ~Unlocked() { lock(); }
  Unlocked(const Unlocked &) = delete;
  Unlocked &operator=(const Unlocked &) = delete;

  /// Runs the handlers of pending signals, and throws what they raise.
  void handleSignals();

private:
  void lock();
  void unlock();

  PyThreadState *thread = nullptr;
};

/// Makes the process wait at its exit for this extension's unlocked threads,
/// which would outlive the statics that they use. `hurry` is called first.
void awaitUnlockedAtExit(void (*hurry)() = nullptr);

} // namespace graft::python

#endif // GRAFT_PYTHON_UNLOCKED_H
