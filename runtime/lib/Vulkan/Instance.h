// Starting Vulkan, and finding its devices.

#ifndef GRAFT_RUNTIME_VULKAN_INSTANCE_H
#define GRAFT_RUNTIME_VULKAN_INSTANCE_H

#include "graft/runtime.h"

#include <optional>
#include <span>
#include <volk.h>

namespace graft::runtime::vulkan {

/// Throws unless `result` is a success. `action` completes "Vulkan cannot".
void check(VkResult result, const char *action);

/// Whether this process was forked from one that had started Vulkan. Drivers
/// do not survive that, and their objects must not even be destroyed.
bool isDriverInherited();
/// Throws if it was.
void checkDriverIsOwn();

/// A device that need not be open. Lives until the process ends.
struct PhysicalDevice {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  uint64_t maxAllocationBytes;
  /// The first family of queues that can compute, and the width of its clock.
  uint32_t queueFamily, timestampBits;
  GraftDevice description;
};

/// Loads Vulkan on first use. Throws if there is no device.
std::span<const PhysicalDevice> listDevices();

/// Throws unless the device exists and is usable.
const PhysicalDevice &chooseDevice(std::optional<size_t> number);

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_INSTANCE_H
