// One context's work on the device.

#ifndef GRAFT_RUNTIME_VULKAN_STREAM_H
#define GRAFT_RUNTIME_VULKAN_STREAM_H

#include "Buffer.h"
#include "Vulkan/Batch.h"
#include "Vulkan/BufferPool.h"

namespace graft::runtime::vulkan {

class Program;

/// Runs commands in order. It records into one batch while the other runs, so
/// the host waits only for data, or when it is a whole batch ahead. Whatever
/// waits throws if a shader's check has failed.
class Stream {
public:
  Stream(Program &program, GraftStatistics &statistics);

  const Range *allocate(uint64_t bytes);
  void release(const Range *range) { pool.release(range); }
  /// Changes the size of `range` if it has the room, and says whether it had.
  bool resize(const Range *range, uint64_t bytes);
  /// Copies as much of `source`, wherever it lives, as `destination` holds.
  void copy(const Buffer &source, const Range &destination);

  void zero(const Range &range) { getBatch().zero(range); }

  /// Has read `source` when it returns.
  void upload(const void *source, const Range &destination);
  /// Has written `destination` when `finish` returns.
  void download(const Range &source, uint64_t offset, uint64_t bytes,
                void *destination);
  /// The service of the same name in abi.h.
  void dispatch(int64_t shaderNumber, GraftBuffer *const *buffers,
                const uint32_t *words, int64_t invocations);

  /// Waits for all commands.
  void finish();
  /// Drops the commands that a failed call left, and releases every range.
  void endCall();

private:
  Batch &getBatch();
  void submit();
  void wait(Batch &batch);
  const Range &getDeviceCopy(GraftBuffer *buffer);
  const Range &getErrorBuffer();
  void checkRange(uint64_t bytes) const;

  Program &program;
  GraftStatistics &statistics;
  /// Before the batches, which wait for the device when they are destroyed.
  BufferPool pool;
  std::array<Batch, 2> batches;
  Batch *recording = &batches.front();
  Batch *running = &batches.back();
  std::vector<Range> bindings;

  /// Null until a shader of this call needs it.
  const Range *errorBuffer = nullptr;
  /// Whether a shader in the recording batch may write the error buffer.
  bool mayFail = false;
  std::array<uint32_t, GRAFT_ERROR_WORDS> errorWords = {};
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_STREAM_H
