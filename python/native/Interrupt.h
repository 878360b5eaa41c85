// Lets Ctrl-C end a call. Python only notes a signal, and acts on it when the
// main thread next runs Python code, which a long loop would put off for ever.

#ifndef GRAFT_PYTHON_INTERRUPT_H
#define GRAFT_PYTHON_INTERRUPT_H

#include "graft/runtime.h"

namespace graft::python {

/// On the main thread, runs the handlers of pending signals, which may raise,
/// and returns a flag that the next SIGINT sets. Other threads get the flag
/// that `cancelOtherThreads` sets.
const GraftCancelFlag *watchForInterrupt();

/// For the process's exit, which must not wait for a daemon thread's long loop.
void cancelOtherThreads();

} // namespace graft::python

#endif // GRAFT_PYTHON_INTERRUPT_H
