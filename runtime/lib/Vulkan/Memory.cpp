#include "Vulkan/Memory.h"

#include "Error.h"

#include <algorithm>
#include <bit>

namespace graft::runtime::vulkan {

/// Each new block doubles what is held, within these bounds.
static constexpr uint64_t leastBlockBytes = uint64_t{4} << 20;
static constexpr uint64_t mostBlockBytes = uint64_t{256} << 20;

/// Vulkan lists the type with the fewest other properties first.
static uint32_t chooseMemoryType(const Device &device, Placement placement,
                                 uint32_t allowed) {
  bool staging = placement == Placement::Staging;
  VkMemoryPropertyFlags required =
      staging ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                    VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
              : 0;
  VkMemoryPropertyFlags preferred = staging
                                        ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                        : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  const VkPhysicalDeviceMemoryProperties &memory = device.getPhysical().memory;
  for (VkMemoryPropertyFlags flags : {required | preferred, required})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((allowed >> type & 1) &&
          (memory.memoryTypes[type].propertyFlags & flags) == flags)
        return type;
  throw Error(GRAFT_ERROR_DEVICE, "the device '", device.getName(),
              "' has no memory for storage buffers");
}

/// One VkBuffer with memory of its own.
struct Memory::Block {
  Block(const Device &device, Placement placement, uint64_t bytes);

  /// Cuts from the first hole that is large enough.
  std::optional<Range> take(uint64_t wanted);
  void give(const Range &range) noexcept;

  Owned<VkDeviceMemory, &Device::vkFreeMemory> memory;
  Owned<VkBuffer, &Device::vkDestroyBuffer> buffer;
  Placement placement;
  uint64_t bytes;
  std::byte *mapped = nullptr;
  size_t takenCount = 0;
  /// In order, and never adjacent.
  std::vector<Range> holes;
};

Memory::Block::Block(const Device &device, Placement placement, uint64_t bytes)
    : memory(device), buffer(device), placement(placement), bytes(bytes) {
  buffer.create(
      device.vkCreateBuffer,
      VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                         .size = bytes,
                         .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                  VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                  VK_BUFFER_USAGE_TRANSFER_DST_BIT},
      "create a buffer");
  VkMemoryRequirements needs;
  device.vkGetBufferMemoryRequirements(device.getHandle(), buffer.get(),
                                       &needs);
  memory.create(
      device.vkAllocateMemory,
      VkMemoryAllocateInfo{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                           .allocationSize = needs.size,
                           .memoryTypeIndex = chooseMemoryType(
                               device, placement, needs.memoryTypeBits)},
      ("allocate " + std::to_string(bytes) + " bytes").c_str());
  device.check(device.vkBindBufferMemory(device.getHandle(), buffer.get(),
                                         memory.get(), 0),
               "bind memory");
  holes.push_back({buffer.get(), 0, bytes});
  if (placement == Placement::Device)
    return;
  void *start = nullptr;
  device.check(device.vkMapMemory(device.getHandle(), memory.get(), 0,
                                  VK_WHOLE_SIZE, 0, &start),
               "map memory");
  mapped = static_cast<std::byte *>(start);
}

std::optional<Range> Memory::Block::take(uint64_t wanted) {
  // Room for a hole on each side of each range, so that `give` cannot fail.
  holes.reserve(std::bit_ceil(takenCount + 2));
  auto hole = std::ranges::find_if(
      holes, [&](const Range &hole) { return hole.bytes >= wanted; });
  if (hole == holes.end())
    return std::nullopt;
  Range taken = hole->slice(0, wanted);
  *hole = hole->slice(wanted, hole->bytes - wanted);
  if (hole->bytes == 0)
    holes.erase(hole);
  ++takenCount;
  return taken;
}

void Memory::Block::give(const Range &range) noexcept {
  auto hole = holes.insert(
      std::ranges::lower_bound(holes, range.offset, {}, &Range::offset), range);
  auto joinNext = [&](auto first) {
    auto next = first + 1;
    if (next != holes.end() && first->offset + first->bytes == next->offset) {
      first->bytes += next->bytes;
      holes.erase(next);
    }
  };
  joinNext(hole);
  if (hole != holes.begin())
    joinNext(hole - 1);
  --takenCount;
}

Memory::Memory(const Device &device)
    : device(device),
      maxBytes(std::min<uint64_t>(device.getLimits().maxStorageBufferRange,
                                  device.getPhysical().maxAllocationBytes)),
      alignment(std::max(vectorBytes,
                         device.getLimits().minStorageBufferOffsetAlignment)) {
  maxBytes -= maxBytes % alignment;
}

Memory::~Memory() = default;

void Memory::dropEmptyBlocks() {
  for (std::unique_ptr<Block> &block : blocks) {
    if (block->takenCount == 0) {
      ++generation;
      block.reset();
    }
  }
  std::erase(blocks, nullptr);
}

void Memory::trim() {
  std::scoped_lock lock(mutex);
  dropEmptyBlocks();
}

Memory::Block &Memory::addBlock(Placement placement, uint64_t bytes) {
  dropEmptyBlocks();
  if (blocks.size() >= device.getLimits().maxMemoryAllocationCount)
    throw Error(GRAFT_ERROR_OUT_OF_MEMORY, "out of device memory: the device '",
                device.getName(), "' allows only ", blocks.size(),
                " allocations");
  uint64_t held = 0;
  for (const std::unique_ptr<Block> &block : blocks)
    held += block->placement == placement ? block->bytes : 0;
  // When memory is short, a smaller block may still fit.
  for (uint64_t size = std::clamp(held, leastBlockBytes, mostBlockBytes);;
       size /= 2) {
    try {
      return *blocks.emplace_back(
          std::make_unique<Block>(device, placement, std::max(size, bytes)));
    } catch (const Error &error) {
      if (error.getCode() != GRAFT_ERROR_OUT_OF_MEMORY || size <= bytes)
        throw;
    }
  }
}

Allocation Memory::allocate(Placement placement, uint64_t bytes,
                            GraftStatistics &statistics) {
  bytes = roundUp(std::max<uint64_t>(bytes, 1), alignment);
  std::scoped_lock lock(mutex);
  for (const std::unique_ptr<Block> &block : blocks)
    if (block->placement == placement)
      if (std::optional<Range> range = block->take(bytes))
        return {*this, *block, *range};
  ++statistics.system_allocations;
  Block &block = addBlock(placement, bytes);
  return {*this, block, *block.take(bytes)};
}

Allocation::~Allocation() {
  if (!block)
    return;
  std::scoped_lock lock(memory.mutex);
  block->give(range);
}

std::byte *Allocation::getMapped() const {
  return block->mapped + range.offset;
}

} // namespace graft::runtime::vulkan
