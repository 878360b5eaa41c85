#include "Vulkan/Device.h"

#include "Vulkan/Memory.h"

#include <map>

namespace graft::runtime::vulkan {

std::shared_ptr<Device> Device::open(std::optional<size_t> number) {
  static std::mutex mutex;
  static std::map<VkPhysicalDevice, std::weak_ptr<Device>> opened;
  const PhysicalDevice &physical = chooseDevice(number);
  std::scoped_lock lock(mutex);
  std::shared_ptr<Device> device = opened[physical.handle].lock();
  if (!device || device->isLost())
    opened[physical.handle] = device = std::make_shared<Device>(physical);
  return device;
}

Device::Device(const PhysicalDevice &physical)
    : VolkDeviceTable(), physical(physical), features(physical.handle),
      memory(std::make_unique<Memory>(*this)) {
  const float priority = 1;
  VkDeviceQueueCreateInfo queueInfo = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = physical.queueFamily,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             .pNext = features.getChain(),
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queueInfo};
  check(vkCreateDevice(physical.handle, &info, nullptr, &handle),
        "open the device");
  volkLoadDeviceTable(this, handle);
  vkGetDeviceQueue(handle, physical.queueFamily, 0, &queue);
}

Device::~Device() {
  memory.reset();
  vkDestroyDevice(handle, nullptr);
}

void Device::check(VkResult result, const char *action) const {
  if (result == VK_ERROR_DEVICE_LOST)
    lost = true;
  vulkan::check(result, action);
}

void Device::submit(VkCommandBuffer commands, VkFence fence) {
  VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       .commandBufferCount = 1,
                       .pCommandBuffers = &commands};
  std::scoped_lock lock(queueMutex);
  check(vkQueueSubmit(queue, 1, &info, fence), "submit work");
}

} // namespace graft::runtime::vulkan
