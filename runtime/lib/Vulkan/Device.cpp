#include "Vulkan/Device.h"

#include "Error.h"
#include "Fork.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <vector>

namespace graft::runtime::vulkan {

static constexpr const char *installDriver =
    "; install your GPU's driver or Mesa's lavapipe (Debian: "
    "mesa-vulkan-drivers), or compile with --target=cpu";

void check(VkResult result, const char *action) {
  auto failure = [&](GraftErrorCode code, const auto &...cause) {
    return Error(code, "Vulkan cannot ", action, ": ", cause...);
  };
  switch (result) {
  case VK_SUCCESS:
  case VK_INCOMPLETE:
    return;
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    throw failure(GRAFT_ERROR_OUT_OF_MEMORY, "out of memory");
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    throw failure(GRAFT_ERROR_OUT_OF_MEMORY, "out of device memory");
  case VK_ERROR_DEVICE_LOST:
    throw failure(GRAFT_ERROR_DEVICE, "the device was lost");
  case VK_ERROR_LAYER_NOT_PRESENT:
    throw failure(GRAFT_ERROR_DEVICE, "a requested layer is not installed");
  default:
    throw failure(GRAFT_ERROR_DEVICE, "VkResult ", static_cast<int>(result));
  }
}

//===----------------------------------------------------------------------===//
// The instance
//===----------------------------------------------------------------------===//

static constexpr unsigned notStarted = ~0U;
static std::atomic<unsigned> driverGeneration = notStarted;

bool isDriverInherited() {
  unsigned generation = driverGeneration.load();
  return generation != notStarted && generation != getForkGeneration();
}

static VkInstance createInstance() {
  if (volkInitialize() != VK_SUCCESS)
    throw Error(GRAFT_ERROR_DEVICE,
                "no Vulkan driver: the loader, libvulkan.so.1, is missing",
                installDriver);
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .pEngineName = "Graft",
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  VkResult result = vkCreateInstance(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    throw Error(GRAFT_ERROR_DEVICE, "no Vulkan driver was found",
                installDriver);
  check(result, "start");
  volkLoadInstanceOnly(instance);
  driverGeneration = getForkGeneration();
  return instance;
}

static std::vector<VkPhysicalDevice> listDevices() {
  // Kept until the process ends: drivers do not all survive being unloaded.
  static VkInstance instance = createInstance();
  uint32_t count = 0;
  // A driver that finds none of its hardware may fail instead of counting 0.
  if (vkEnumeratePhysicalDevices(instance, &count, nullptr) != VK_SUCCESS ||
      count == 0)
    throw Error(GRAFT_ERROR_DEVICE, "no Vulkan driver found a device",
                installDriver);
  std::vector<VkPhysicalDevice> devices(count);
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()),
        "list its devices");
  devices.resize(count);
  return devices;
}

//===----------------------------------------------------------------------===//
// Choosing a device
//===----------------------------------------------------------------------===//

static VkPhysicalDeviceProperties getProperties(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(device, &properties);
  return properties;
}

static std::optional<uint32_t> findComputeFamily(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  for (uint32_t family = 0; family < count; ++family)
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)
      return family;
  return std::nullopt;
}

/// Higher is better, and 0 is unusable.
static int rate(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties = getProperties(device);
  if (properties.apiVersion < VK_API_VERSION_1_2 || !findComputeFamily(device))
    return 0;
  switch (properties.deviceType) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return 4;
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return 3;
  case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
    return 2;
  default:
    return 1;
  }
}

static VkPhysicalDevice chooseDevice(std::optional<size_t> number) {
  std::vector<VkPhysicalDevice> devices = listDevices();
  if (number && *number >= devices.size()) {
    std::string names;
    for (size_t index = 0; index < devices.size(); ++index)
      names += (index ? ", " : "") + std::to_string(index) + " (" +
               getProperties(devices[index]).deviceName + ")";
    throw Error(GRAFT_ERROR_DEVICE, "there is no Vulkan device ", *number,
                "; choose from ", names);
  }
  VkPhysicalDevice device =
      number ? devices[*number] : *std::ranges::max_element(devices, {}, rate);
  if (rate(device) == 0)
    throw Error(GRAFT_ERROR_DEVICE, "the device '",
                getProperties(device).deviceName,
                "' lacks Vulkan 1.2 or a compute queue; update its driver, or "
                "choose another device");
  return device;
}

//===----------------------------------------------------------------------===//
// Device
//===----------------------------------------------------------------------===//

std::shared_ptr<Device> Device::open(std::optional<size_t> number) {
  static std::mutex mutex;
  static std::map<VkPhysicalDevice, std::weak_ptr<Device>> opened;
  std::scoped_lock lock(mutex);
  VkPhysicalDevice physical = chooseDevice(number);
  std::shared_ptr<Device> device = opened[physical].lock();
  if (!device)
    opened[physical] = device = std::make_shared<Device>(physical);
  return device;
}

Device::Device(VkPhysicalDevice physical)
    : VolkDeviceTable(), features(physical),
      properties(getProperties(physical)),
      queueFamily(findComputeFamily(physical).value_or(0)) {
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  const float priority = 1;
  VkDeviceQueueCreateInfo queueInfo = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = queueFamily,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             .pNext = features.getChain(),
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queueInfo};
  check(vkCreateDevice(physical, &info, nullptr, &handle), "open the device");
  volkLoadDeviceTable(this, handle);
  vkGetDeviceQueue(handle, queueFamily, 0, &queue);
}

Device::~Device() { vkDestroyDevice(handle, nullptr); }

std::optional<uint32_t>
Device::findMemoryType(uint32_t allowed, VkMemoryPropertyFlags flags) const {
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
    if ((allowed >> type & 1) &&
        (memory.memoryTypes[type].propertyFlags & flags) == flags)
      return type;
  return std::nullopt;
}

void Device::submit(VkCommandBuffer commands, VkFence fence) {
  VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       .commandBufferCount = 1,
                       .pCommandBuffers = &commands};
  std::scoped_lock lock(queueMutex);
  check(vkQueueSubmit(queue, 1, &info, fence), "submit work");
}

} // namespace graft::runtime::vulkan
