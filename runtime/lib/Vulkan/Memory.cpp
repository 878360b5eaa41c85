#include "Vulkan/Memory.h"

#include "Error.h"

#include <algorithm>

namespace graft::runtime::vulkan {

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
  for (VkMemoryPropertyFlags flags : {required | preferred, required})
    if (std::optional<uint32_t> type = device.findMemoryType(allowed, flags))
      return *type;
  throw Error(GRAFT_ERROR_DEVICE, "the device '", device.getName(),
              "' has no memory for storage buffers");
}

Allocation::Allocation(const Device &device, Placement placement,
                       uint64_t bytes)
    : memory(device), buffer(device), capacity(bytes) {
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
  check(device.vkBindBufferMemory(device.getHandle(), buffer.get(),
                                  memory.get(), 0),
        "bind memory");
  if (placement == Placement::Device)
    return;
  void *start = nullptr;
  check(device.vkMapMemory(device.getHandle(), memory.get(), 0, VK_WHOLE_SIZE,
                           0, &start),
        "map memory");
  mapped = static_cast<std::byte *>(start);
}

Range Slabs::take(uint64_t bytes) {
  // The most that minStorageBufferOffsetAlignment may be.
  constexpr uint64_t alignment = 256;
  uint64_t padded =
      (std::max<uint64_t>(bytes, 1) + alignment - 1) / alignment * alignment;
  for (; current < slabs.size(); ++current, used = 0)
    if (used + padded <= slabs[current].getCapacity())
      break;
  if (current == slabs.size()) {
    slabs.emplace_back(device, placement, std::max(padded, slabBytes));
    ++statistics.system_allocations;
  }
  takenBytes += padded;
  return slabs[current].getRange(std::exchange(used, used + padded), bytes);
}

} // namespace graft::runtime::vulkan
