// Finding and opening a Vulkan device.

#ifndef GRAFT_RUNTIME_VULKAN_DEVICE_H
#define GRAFT_RUNTIME_VULKAN_DEVICE_H

#include "Vulkan/Features.h"

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace graft::runtime::vulkan {

/// Throws unless `result` is a success. `action` completes "Vulkan cannot".
void check(VkResult result, const char *action);

/// Whether this process was forked from one that had started Vulkan. Drivers
/// do not survive that, and their objects must not even be destroyed.
bool isDriverInherited();

/// An open device with one compute queue. Thread-safe.
class Device : public VolkDeviceTable {
public:
  /// Loads Vulkan on first use. All who ask for one device share it.
  static std::shared_ptr<Device> open(std::optional<size_t> number);

  explicit Device(VkPhysicalDevice physical);
  ~Device();

  VkDevice getHandle() const { return handle; }
  const char *getName() const { return properties.deviceName; }
  const VkPhysicalDeviceLimits &getLimits() const { return properties.limits; }
  const Features &getFeatures() const { return features; }
  uint32_t getQueueFamily() const { return queueFamily; }

  /// The first memory type among `allowed`, a mask, that has `flags`.
  std::optional<uint32_t> findMemoryType(uint32_t allowed,
                                         VkMemoryPropertyFlags flags) const;

  void submit(VkCommandBuffer commands, VkFence fence);

private:
  Features features;
  VkPhysicalDeviceProperties properties = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  uint32_t queueFamily;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queueMutex;
};

/// Owns an object of a device. `destroy` is the member of Device that ends it.
template <typename Handle, auto destroy>
class Owned {
public:
  explicit Owned(const Device &device) : device(device) {}
  Owned(Owned &&other) noexcept
      : device(other.device), handle(std::exchange(other.handle, Handle())) {}
  ~Owned() {
    if (handle)
      (device.*destroy)(device.getHandle(), handle, nullptr);
  }

  /// Makes the object with `function`, one of the device's vkCreate functions.
  template <typename Function, typename Info>
  void create(Function function, const Info &info, const char *action) {
    Handle created = {};
    check(function(device.getHandle(), &info, nullptr, &created), action);
    handle = created;
  }

  const Handle &get() const { return handle; }

private:
  const Device &device;
  Handle handle = {};
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_DEVICE_H
