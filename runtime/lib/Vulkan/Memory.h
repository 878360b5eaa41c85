// Memory from the driver, and ranges of it.

#ifndef GRAFT_RUNTIME_VULKAN_MEMORY_H
#define GRAFT_RUNTIME_VULKAN_MEMORY_H

#include "Vulkan/Device.h"
#include "graft/runtime.h"

#include <vector>

namespace graft::runtime::vulkan {

enum class Placement : uint8_t {
  /// Fast for kernels. The host never maps it.
  Device,
  /// Mapped and coherent, for transfers.
  Staging
};

/// Part of a VkBuffer. The memory extends at least to `getBoundBytes`.
struct Range {
  /// What a shader sees. A binding cannot be empty, and a shader may reach
  /// elements through the 128-bit vector that holds them.
  uint64_t getBoundBytes() const { return bytes ? (bytes + 15) / 16 * 16 : 16; }

  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  /// The range's start, for staging memory alone.
  std::byte *mapped = nullptr;
};

/// One VkBuffer with memory of its own.
class Allocation {
public:
  Allocation(const Device &device, Placement placement, uint64_t bytes);

  Range getRange(uint64_t offset, uint64_t bytes) const {
    return {buffer.get(), offset, bytes, mapped ? mapped + offset : nullptr};
  }
  uint64_t getCapacity() const { return capacity; }

private:
  Owned<VkDeviceMemory, &Device::vkFreeMemory> memory;
  Owned<VkBuffer, &Device::vkDestroyBuffer> buffer;
  uint64_t capacity;
  std::byte *mapped = nullptr;
};

/// Cuts ranges one after another from a few large allocations, since drivers
/// allocate slowly and may allow only 4096 allocations.
class Slabs {
public:
  static constexpr uint64_t slabBytes = uint64_t{4} << 20;

  Slabs(const Device &device, Placement placement, GraftStatistics &statistics)
      : device(device), placement(placement), statistics(statistics) {}

  /// The range is aligned for any binding.
  Range take(uint64_t bytes);
  uint64_t getTakenBytes() const { return takenBytes; }
  /// Takes every range back, and keeps the memory.
  void rewind() { current = used = takenBytes = 0; }
  void clear() {
    rewind();
    slabs.clear();
  }

private:
  const Device &device;
  Placement placement;
  GraftStatistics &statistics;
  std::vector<Allocation> slabs;
  size_t current = 0;
  uint64_t used = 0;
  uint64_t takenBytes = 0;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_MEMORY_H
