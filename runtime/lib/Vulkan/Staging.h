// The memory through which transfers pass.

#ifndef GRAFT_RUNTIME_VULKAN_STAGING_H
#define GRAFT_RUNTIME_VULKAN_STAGING_H

#include "Vulkan/Memory.h"

namespace graft::runtime::vulkan {

/// Cuts ranges one after another, so that the same transfers get the same ones.
class Staging {
public:
  static constexpr uint64_t slabBytes = uint64_t{4} << 20;

  struct Piece {
    Range range;
    std::byte *mapped;
  };

  Staging(Memory &memory, GraftStatistics &statistics)
      : memory(memory), statistics(statistics) {}

  /// `bytes` is at most `slabBytes`.
  Piece take(uint64_t bytes) {
    if (used + bytes > slabBytes) {
      ++current;
      used = 0;
    }
    if (current == slabs.size())
      slabs.push_back(
          memory.allocate(Placement::Staging, slabBytes, statistics));
    uint64_t start = std::exchange(used, used + roundUp(bytes, vectorBytes));
    return {slabs[current].getRange().slice(start, bytes),
            slabs[current].getMapped() + start};
  }

  uint64_t getTakenBytes() const { return current * slabBytes + used; }
  /// Takes every range back, and keeps the memory.
  void rewind() { current = used = 0; }

private:
  Memory &memory;
  GraftStatistics &statistics;
  std::vector<Allocation> slabs;
  size_t current = 0;
  uint64_t used = 0;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_STAGING_H
