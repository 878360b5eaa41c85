#ifndef GRAFT_RUNTIME_THREADCOUNT_H
#define GRAFT_RUNTIME_THREADCOUNT_H

#include <cstddef>

namespace graft::runtime {

inline constexpr size_t maxThreads = 1024;

/// Returns `requested` unless it is 0, else GRAFT_NUM_THREADS, else what the
/// process's affinity and CPU quota allow. Throws if the number is not valid.
size_t chooseThreadCount(size_t requested);

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_THREADCOUNT_H
