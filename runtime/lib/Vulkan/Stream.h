// One context's work on the device.

#ifndef GRAFT_RUNTIME_VULKAN_STREAM_H
#define GRAFT_RUNTIME_VULKAN_STREAM_H

#include "Buffer.h"
#include "Vulkan/BufferPool.h"
#include "Vulkan/Program.h"
#include "Vulkan/Queue.h"
#include "Vulkan/Resident.h"

namespace graft::runtime::vulkan {

/// Joins the buffers of generated code to a pool and a queue.
class Stream {
public:
  Stream(std::shared_ptr<Program> shared, GraftStatistics &statistics);

  const Program &getProgram() const { return *program; }
  Queue &getQueue() { return queue; }

  const Range *allocate(uint64_t bytes);
  void release(const Range *range) { pool.release(range); }
  /// Changes the size of `range` if it has the room, and says whether it had.
  bool resize(const Range *range, uint64_t bytes);
  /// Copies as much of `source`, wherever it lives, as `destination` holds.
  void copy(const Buffer &source, const Range &destination);
  /// Makes the first `bytes` of `source` outlast the call. With `mayTake`, it
  /// may take over the memory, so `source` must be neither used nor released.
  std::shared_ptr<const Resident> keep(const Buffer &source, uint64_t bytes,
                                       bool mayTake);

  /// The service of the same name in abi.h.
  void dispatch(const char *node, int64_t shaderNumber,
                GraftBuffer *const *buffers, const uint32_t *words,
                int64_t invocations, int64_t work);

  /// Waits for all commands.
  void finish() { queue.finish(); }
  /// Drops the commands that a failed call left, and releases every range.
  void endCall();

private:
  const Range &getDeviceCopy(GraftBuffer *buffer);
  void checkRange(uint64_t bytes) const;
  template <typename Allocate>
  auto retryWithoutIdleMemory(Allocate allocate);

  std::shared_ptr<Program> program;
  Memory &memory;
  GraftStatistics &statistics;
  /// These two outlive the queue, which waits for the device as it ends.
  BufferPool pool;
  std::vector<std::shared_ptr<const Resident>> kept;
  Queue queue;
  std::vector<Range> bindings;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_STREAM_H
