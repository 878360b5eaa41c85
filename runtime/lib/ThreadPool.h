// The workers that all modules of a process share.

#ifndef GRAFT_RUNTIME_THREADPOOL_H
#define GRAFT_RUNTIME_THREADPOOL_H

#include "graft/abi.h"

#include <cstddef>

namespace graft::runtime {

/// Covers [0, count) with calls of `task` on this thread and up to `threads` -
/// 1 workers, in chunks of about `grain` items or more. Returns false, having
/// run nothing, if the workers are busy with another call.
bool tryRunInParallel(GraftTask task, void *arguments, int64_t count,
                      int64_t grain, size_t threads) noexcept;

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_THREADPOOL_H
