// Memory from the driver, and ranges of it.

#ifndef GRAFT_RUNTIME_VULKAN_MEMORY_H
#define GRAFT_RUNTIME_VULKAN_MEMORY_H

#include "Vulkan/Device.h"

#include <vector>

namespace graft::runtime::vulkan {

enum class Placement : uint8_t {
  /// Fast for kernels. The host never maps it.
  Device,
  /// Mapped and coherent, for transfers.
  Staging
};

constexpr uint64_t divideUp(uint64_t dividend, uint64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0);
}

constexpr uint64_t roundUp(uint64_t bytes, uint64_t multiple) {
  return divideUp(bytes, multiple) * multiple;
}

/// Shaders may reach any element through the 128-bit vector that holds it.
inline constexpr uint64_t vectorBytes = 16;

/// Part of a VkBuffer.
struct Range {
  Range slice(uint64_t start, uint64_t count) const {
    return {buffer, offset + start, count};
  }
  /// What a shader sees of a whole allocation. A binding cannot be empty.
  Range pad() const {
    return slice(0, bytes ? roundUp(bytes, vectorBytes) : vectorBytes);
  }
  bool operator==(const Range &) const = default;

  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

class Allocation;

/// Cuts allocations from a few large blocks, since drivers allocate slowly and
/// may allow only 4096 allocations. Thread-safe.
class Memory {
public:
  explicit Memory(const Device &device);
  ~Memory();

  /// The range is aligned for a binding, and has room for its padding.
  Allocation allocate(Placement placement, uint64_t bytes,
                      GraftStatistics &statistics);
  /// Gives the blocks that are empty back to the driver.
  void trim();

  /// The most that one tensor may take.
  uint64_t getMaxBytes() const { return maxBytes; }
  uint64_t getAlignment() const { return alignment; }
  /// Changes whenever a VkBuffer is destroyed, after which a new one may have
  /// the same handle.
  uint64_t getGeneration() const { return generation; }

private:
  friend class Allocation;
  struct Block;

  Block &addBlock(Placement placement, uint64_t bytes);
  void dropEmptyBlocks();

  const Device &device;
  uint64_t maxBytes, alignment;
  std::mutex mutex;
  std::vector<std::unique_ptr<Block>> blocks;
  std::atomic<uint64_t> generation = 0;
};

/// Owns a range. No command may still refer to it when it is destroyed.
class Allocation {
public:
  Allocation(Allocation &&other) noexcept
      : memory(other.memory), block(std::exchange(other.block, nullptr)),
        range(other.range) {}
  ~Allocation();

  const Range &getRange() const { return range; }
  /// The range's start, for staging memory alone.
  std::byte *getMapped() const;

private:
  friend class Memory;
  Allocation(Memory &memory, Memory::Block &block, Range range)
      : memory(memory), block(&block), range(range) {}

  Memory &memory;
  Memory::Block *block;
  Range range;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_MEMORY_H
