// A Vulkan driver that runs on lavapipe, but is as strict as a discrete GPU and
// fails on demand. The validation layer holds its callers to what it reports.

#ifndef GRAFT_TEST_RUNTIME_MOCKGPU_H
#define GRAFT_TEST_RUNTIME_MOCKGPU_H

#include <cstddef>
#include <cstdint>

namespace graft::test {

struct MockGPU {
  static constexpr const char *name = "Mock GPU";
  static constexpr uint64_t heapBytes = uint64_t{512} << 20;
  static constexpr uint32_t bufferBytes = 64 << 20;
  static constexpr uint32_t allocationCount = 64;
  /// What it has to keep for any set of pipelines.
  static constexpr size_t cacheBytes = 100;

  enum class Loss : uint8_t { Never, AtSubmit, AtWait };

  // A test sets these.
  /// Strikes once, and the device that it strikes stays lost.
  Loss loss = Loss::Never;
  uint64_t availableBytes = heapBytes;
  bool hasFloat64 = true;

  // A test reads these.
  /// Of memory that the host cannot see.
  uint64_t allocatedBytes = 0;
  size_t lastLoadedCacheBytes = 0;
  uint64_t recordedCommandBuffers = 0;
};

[[gnu::visibility("default")]] MockGPU &getMockGPU();

} // namespace graft::test

#endif // GRAFT_TEST_RUNTIME_MOCKGPU_H
