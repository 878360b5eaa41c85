// What lets a forked child go on using the runtime.

#ifndef GRAFT_RUNTIME_FORK_H
#define GRAFT_RUNTIME_FORK_H

#include <mutex>

namespace graft::runtime {

/// Guards the pools that calls share, for a few instructions at a time. It is
/// held across fork, so a child never inherits it from a thread that is gone.
std::mutex &getPoolMutex();

/// Differs between a process and its children. Threads and device handles that
/// were made in another generation must not be touched.
unsigned getForkGeneration();

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_FORK_H
