// The host memory of one context.

#ifndef GRAFT_RUNTIME_ARENA_H
#define GRAFT_RUNTIME_ARENA_H

#include "Buffer.h"
#include "Result.h"

#include <vector>

namespace graft::runtime {

/// Owns every block that its context uses, live or idle. One thread uses it at
/// a time, so a loop trip allocates without a lock.
class Arena {
public:
  Arena(ResultPool &results, GraftStatistics &statistics)
      : results(results), statistics(statistics) {}

  /// Returns a buffer with one reference, or null if none of the class is idle.
  Buffer *reuse(unsigned sizeClass, uint64_t bytes) {
    Buffer *buffer = idle.pop(sizeClass);
    if (!buffer) [[unlikely]]
      return nullptr;
    buffer->references = 1;
    buffer->resize(bytes);
    buffer->usedInCall = true;
    liveBytes += buffer->blockBytes;
    ++statistics.allocations;
    return buffer;
  }

  /// Like `reuse`, but finds more memory, or throws.
  Buffer *allocate(unsigned sizeClass, uint64_t bytes);

  /// Takes back a buffer that has no references and no device copy.
  void recycle(Buffer *buffer) {
    liveBytes -= buffer->blockBytes;
    buffer->resize(0);
    idle.push(buffer);
  }

  /// Gives up a live buffer for good.
  Block detach(Buffer *buffer);

  /// Takes back whatever is still live, and frees what is not worth keeping.
  void endCall();

private:
  Block findBlock(unsigned sizeClass);
  template <typename Predicate>
  void freeBlocksIf(Predicate shouldFree);

  FreeLists idle;
  uint64_t liveBytes = 0;
  uint64_t peakLiveBytes = 0;
  uint64_t heldBytes = 0;
  std::vector<Block> blocks;
  ResultPool &results;
  GraftStatistics &statistics;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_ARENA_H
