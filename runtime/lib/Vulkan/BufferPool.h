// The device memory of one context.

#ifndef GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H
#define GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H

#include "SizeClass.h"
#include "Vulkan/Memory.h"

#include <array>

namespace graft::runtime::vulkan {

/// A released range may be reused at once, since a queue orders the commands
/// that touch it. Memory may be freed only while no command refers to it.
///
/// Calls that ask for the same sizes get the same ranges, which is what lets
/// their command buffers be reused.
class BufferPool {
public:
  BufferPool(Memory &memory, GraftStatistics &statistics)
      : memory(memory), statistics(statistics) {}
  ~BufferPool();

  /// Returns null if no idle range fits.
  const Range *reuse(uint64_t bytes);
  /// Takes new memory, or throws.
  const Range *grow(uint64_t bytes);
  void release(const Range *range);
  /// Fails if the range's capacity is too small.
  static bool resize(const Range *range, uint64_t bytes);
  /// Gives up a live range for good.
  Allocation detach(const Range *range);

  bool isHoarding() const {
    return runtime::isHoarding(heldBytes, peakLiveBytes);
  }
  /// Frees memory.
  void dropIdle();
  /// Releases every range, and frees what is not worth keeping.
  void endCall();

private:
  struct Entry : Range {
    uint64_t getCapacity() const { return allocation.getRange().bytes; }

    Allocation allocation;
    unsigned sizeClass;
    bool live = false;
    bool usedInCall = false;
    bool detached = false;
  };

  static Entry &getEntry(const Range *range) {
    return *static_cast<Entry *>(const_cast<Range *>(range));
  }
  template <typename Predicate>
  void freeEntriesIf(Predicate shouldFree);

  Memory &memory;
  GraftStatistics &statistics;
  /// The oldest comes first.
  std::vector<std::unique_ptr<Entry>> entries;
  std::array<std::vector<Entry *>, sizeClassCount> idle;
  /// The entries of each class, live or idle.
  std::array<size_t, sizeClassCount> counts = {};
  uint64_t heldBytes = 0;
  uint64_t liveBytes = 0;
  uint64_t peakLiveBytes = 0;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_BUFFERPOOL_H
