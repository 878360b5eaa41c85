// Deciding where barriers go.

#ifndef GRAFT_RUNTIME_VULKAN_HAZARDS_H
#define GRAFT_RUNTIME_VULKAN_HAZARDS_H

#include "Vulkan/Memory.h"

namespace graft::runtime::vulkan {

/// What commands have touched since the last barrier. It knows only addresses,
/// so a buffer that was recycled counts as any other dependency does.
class Hazards {
public:
  /// Whether a command that touches these must wait for the earlier ones.
  bool conflictsWith(std::span<const Range> read,
                     std::span<const Range> written) const;
  void add(std::span<const Range> read, std::span<const Range> written);
  void clear() {
    reads.clear();
    writes.clear();
  }

private:
  std::vector<Range> reads, writes;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_HAZARDS_H
