// An open Vulkan device, and the objects made from it.

#ifndef GRAFT_RUNTIME_VULKAN_DEVICE_H
#define GRAFT_RUNTIME_VULKAN_DEVICE_H

#include "Vulkan/Features.h"
#include "Vulkan/Instance.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace graft::runtime::vulkan {

class Memory;

/// An open device with one compute queue. Thread-safe.
class Device : public VolkDeviceTable {
public:
  /// All who ask for one device share it, until it is lost.
  static std::shared_ptr<Device> open(std::optional<size_t> number);

  explicit Device(const PhysicalDevice &physical);
  ~Device();

  VkDevice getHandle() const { return handle; }
  const PhysicalDevice &getPhysical() const { return physical; }
  const char *getName() const { return physical.description.name; }
  const VkPhysicalDeviceLimits &getLimits() const {
    return physical.properties.limits;
  }
  const Features &getFeatures() const { return features; }
  Memory &getMemory() const { return *memory; }

  /// As the function of the same name, but remembers a loss.
  void check(VkResult result, const char *action) const;
  /// A lost device never works again, and what its memory held is gone.
  bool isLost() const { return lost; }

  void submit(VkCommandBuffer commands, VkFence fence);

private:
  const PhysicalDevice &physical;
  Features features;
  std::unique_ptr<Memory> memory;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queueMutex;
  mutable std::atomic<bool> lost = false;
};

/// Owns an object of a device. `destroy` is the member of Device that ends it.
template <typename Handle, auto destroy>
class Owned {
public:
  explicit Owned(const Device &device) : device(device) {}
  Owned(Owned &&other) noexcept
      : device(other.device), handle(std::exchange(other.handle, Handle())) {}
  ~Owned() { reset(); }

  void reset() {
    if (handle)
      (device.*destroy)(device.getHandle(), std::exchange(handle, Handle()),
                        nullptr);
  }

  /// Makes the object with `function`, one of the device's vkCreate functions.
  template <typename Function, typename Info>
  void create(Function function, const Info &info, const char *action) {
    Handle created = {};
    device.check(function(device.getHandle(), &info, nullptr, &created),
                 action);
    handle = created;
  }

  const Handle &get() const { return handle; }

private:
  const Device &device;
  Handle handle = {};
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_DEVICE_H
