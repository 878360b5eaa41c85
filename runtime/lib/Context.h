// The state of one call, and the services that generated code asks of it.

#ifndef GRAFT_RUNTIME_CONTEXT_H
#define GRAFT_RUNTIME_CONTEXT_H

#include "Arena.h"
#include "List.h"
#include "Module.h"

#include <exception>

namespace graft::runtime {
namespace vulkan {
class Stream;
} // namespace vulkan

/// Serves one call at a time, and keeps its memory for the next.
class Context : GraftContext {
public:
  /// `device` is null for a CPU module.
  Context(const Module &module, const std::shared_ptr<vulkan::Program> &device);
  ~Context();

  bool hasLostDevice() const;

  /// Runs a call that fits the function's signature. If this throws anything
  /// but a failed check, the context must not be used again.
  void run(const Function &function, Call &call);

private:
  friend class ListCall;
  struct Services;

  Buffer *allocateOnHost(uint64_t bytes) {
    return arena.allocate(getSizeClass(bytes), bytes);
  }
  Buffer *allocateOnDevice(uint64_t bytes);
  /// As the services `claim` and `claim_on_device`, but the contents may still
  /// be on their way from the device.
  Buffer *claimOnHost(Buffer *source, uint64_t bytes);
  Buffer *claimOnDevice(Buffer *source, uint64_t bytes);
  void release(Buffer *buffer);
  void dropDeviceCopy(Buffer *buffer);
  vulkan::Stream &getStream();

  Buffer borrowValue(const Value &value, uint64_t bytes);
  void borrowInputs(const Call &call);
  void execute(const Function &function);
  void keepResult(size_t index, uint64_t bytes);
  void prepareResults(const Function &function, const Call &call);
  void handOverResults(const Function &function, std::span<Result *> results);
  void endCall(Call &call);

  const Module &module;
  GraftStatistics statistics = {};
  Profiler profiler;
  Arena arena;
  ListPool lists{arena, statistics};
  std::unique_ptr<vulkan::Stream> stream;
  /// Why the last service failed. Nothing may be thrown through generated code.
  std::exception_ptr failure;

  std::vector<Buffer> constantBuffers, inputBuffers;
  std::vector<GraftBuffer *> constantPointers, inputPointers, resultPointers;
  std::vector<int64_t> inputSizes, resultSizes;
  /// For each result, null or its copy on the device.
  std::vector<std::shared_ptr<const vulkan::Resident>> residents;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_CONTEXT_H
