#ifndef GRAFT_RUNTIME_PROFILER_H
#define GRAFT_RUNTIME_PROFILER_H

#include "graft/runtime.h"

namespace graft::runtime {

/// Whoever asked for the times of a call's kernels, if anyone did.
struct Profiler {
  explicit operator bool() const { return callback; }

  void report(const char *node, bool onDevice, double seconds) const {
    GraftKernelTime time = {node, onDevice, seconds};
    callback(data, &time);
  }

  GraftProfiler callback = nullptr;
  void *data = nullptr;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_PROFILER_H
