// The device memory of one context.

#ifndef GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H
#define GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H

#include "SizeClass.h"
#include "Vulkan/Memory.h"

#include <array>

namespace graft::runtime::vulkan {

/// A released range may be reused at once, since a stream's commands run in
/// order. Memory may be freed only while no command refers to it.
class BufferPool {
public:
  BufferPool(const Device &device, GraftStatistics &statistics)
      : device(device), statistics(statistics),
        slabs(device, Placement::Device, statistics) {}

  /// Returns null if no idle range fits.
  const Range *reuse(uint64_t bytes);
  /// Takes new memory, or throws.
  const Range *grow(uint64_t bytes);
  void release(const Range *range);
  /// Fails if the range's capacity is too small.
  static bool resize(const Range *range, uint64_t bytes);

  bool isHoarding() const {
    return runtime::isHoarding(dedicatedBytes, peakLiveBytes);
  }
  /// Frees memory.
  void dropIdle();
  /// Releases every range, and frees what is not worth keeping.
  void endCall();

private:
  struct Entry : Range {
    /// Empty for a small range, which is part of a slab.
    std::optional<Allocation> dedicated;
    unsigned sizeClass = 0;
    bool live = false;
    bool usedInCall = false;
  };

  template <typename Predicate>
  void freeEntriesIf(Predicate shouldFree);

  const Device &device;
  GraftStatistics &statistics;
  Slabs slabs;
  std::vector<std::unique_ptr<Entry>> entries;
  std::array<std::vector<Entry *>, sizeClassCount> idle;
  uint64_t dedicatedBytes = 0;
  uint64_t liveBytes = 0;
  uint64_t peakLiveBytes = 0;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H
