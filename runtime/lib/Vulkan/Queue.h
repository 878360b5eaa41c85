// Batching commands, submitting them, and waiting for them.

#ifndef GRAFT_RUNTIME_VULKAN_QUEUE_H
#define GRAFT_RUNTIME_VULKAN_QUEUE_H

#include "Profiler.h"
#include "Vulkan/Recording.h"
#include "Vulkan/Staging.h"

#include <deque>

namespace graft::runtime::vulkan {

/// Runs one thread's commands as if in order. It gathers them as plain data,
/// and records a batch only if no command buffer holds the same one already.
/// Whatever waits throws if a shader's check has failed.
class Queue {
public:
  /// The operations in a full batch: a GPU takes from a tenth of a millisecond
  /// to tens, which is far more than a submission and far less than a watchdog.
  static constexpr uint64_t fullWork = uint64_t{1} << 30;

  Queue(Device &device, GraftStatistics &statistics);
  ~Queue() { discard(); }

  /// Has read `source` when it returns.
  void upload(const void *source, const Range &destination);
  /// Has written `destination` when `finish` returns.
  void download(const Range &source, void *destination);
  void copy(const Range &source, const Range &destination);
  void zero(const Range &range);
  /// `bindings` are all the shader's but its error buffer, padded.
  void dispatch(const char *node, const Pipeline &pipeline,
                std::span<const Range> bindings,
                std::span<const uint32_t> pushed, Grid grid, uint64_t work);

  /// Applies to the commands that follow. The queue must be empty.
  void setProfiler(const Profiler &next);
  /// Waits for all commands, for the sake of their results.
  void finish();
  /// Waits for all commands, for the sake of the memory that they hold.
  void drain();
  /// Drops the commands that are not submitted, and the results of the rest.
  void discard() noexcept;

private:
  /// What the host does once some commands have run.
  struct Batch {
    struct Download {
      Staging::Piece staged;
      void *destination;
    };
    struct Check {
      const char *node, *format;
    };

    Recording *recording = nullptr;
    uint64_t work = 0;
    std::vector<Download> downloads;
    /// Each has the error buffer of its position, which is copied to `errors`.
    std::vector<Check> checks;
    const std::byte *errors = nullptr;
    std::vector<const char *> timedNodes;
  };

  void makeRoom();
  void addCopy(const Range &source, const Range &destination);
  void addZero(const Range &range);
  Range takeErrorBuffer(const char *node, const char *format);
  Recording &findRecording();
  void submit();
  void retireOldest();
  void retireAll();

  Device &device;
  GraftStatistics &statistics;
  Profiler profiler;
  Staging staging;
  std::optional<Allocation> errorBuffers;
  uint64_t errorStride;
  bool areErrorsZero = false;

  Commands commands;
  Batch open;
  /// The oldest comes first.
  std::deque<Batch> submitted;
  uint64_t batchStagingStart = 0;
  /// The one that was used last comes last.
  std::vector<std::unique_ptr<Recording>> recordings;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_QUEUE_H
