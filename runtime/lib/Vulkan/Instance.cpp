#include "Vulkan/Instance.h"

#include "Error.h"
#include "Fork.h"

#include <algorithm>
#include <atomic>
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

void checkDriverIsOwn() {
  if (isDriverInherited())
    throw Error(GRAFT_ERROR_DEVICE,
                "Vulkan does not work in a process that was forked after its "
                "parent used it; spawn the process instead");
}

static std::vector<VkPhysicalDevice> listHandles() {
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
// Describing and choosing devices
//===----------------------------------------------------------------------===//

namespace {
struct Kind {
  const char *name;
  /// Higher is better.
  int rating;
};
} // namespace

static Kind getKind(const PhysicalDevice &device) {
  switch (device.properties.deviceType) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return {"discrete", 4};
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return {"integrated", 3};
  case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
    return {"virtual", 2};
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return {"software", 0};
  default:
    return {"other", 1};
  }
}

static bool findComputeFamily(PhysicalDevice &device) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device.handle, &count,
                                           families.data());
  for (uint32_t family = 0; family < count; ++family) {
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      device.queueFamily = family;
      device.timestampBits = families[family].timestampValidBits;
      return true;
    }
  }
  return false;
}

static void describe(VkPhysicalDevice handle, PhysicalDevice &device) {
  device.handle = handle;
  vkGetPhysicalDeviceProperties(handle, &device.properties);
  vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
  GraftDevice &description = device.description;
  description.name = device.properties.deviceName;
  description.kind = getKind(device).name;
  for (const VkMemoryHeap &heap :
       std::span(device.memory.memoryHeaps, device.memory.memoryHeapCount))
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
      description.memory_bytes = std::max(description.memory_bytes, heap.size);
  description.is_usable = device.properties.apiVersion >= VK_API_VERSION_1_2 &&
                          findComputeFamily(device);
  if (!description.is_usable)
    return;
  VkPhysicalDeviceMaintenance3Properties limits = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 chain = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  vkGetPhysicalDeviceProperties2(handle, &chain);
  device.maxAllocationBytes = limits.maxMemoryAllocationSize;
}

static auto rate(const PhysicalDevice &device) {
  return std::tuple(device.description.is_usable, getKind(device).rating,
                    device.description.memory_bytes);
}

static std::vector<PhysicalDevice> describeAll() {
  std::vector<VkPhysicalDevice> handles = listHandles();
  std::vector<PhysicalDevice> devices(handles.size());
  for (size_t number = 0; number < handles.size(); ++number)
    describe(handles[number], devices[number]);
  GraftDevice &best = std::ranges::max_element(devices, {}, rate)->description;
  best.is_default = best.is_usable;
  return devices;
}

std::span<const PhysicalDevice> listDevices() {
  // Never destroyed, since modules may outlive static objects.
  static const auto *devices = new std::vector(describeAll());
  return *devices;
}

const PhysicalDevice &chooseDevice(std::optional<size_t> number) {
  std::span<const PhysicalDevice> devices = listDevices();
  if (number && *number >= devices.size()) {
    std::string names;
    for (size_t index = 0; index < devices.size(); ++index)
      names += (index ? ", " : "") + std::to_string(index) + " (" +
               devices[index].description.name + ")";
    throw Error(GRAFT_ERROR_DEVICE, "there is no Vulkan device ", *number,
                "; choose from ", names);
  }
  const PhysicalDevice &device =
      number ? devices[*number] : *std::ranges::max_element(devices, {}, rate);
  if (!device.description.is_usable)
    throw Error(GRAFT_ERROR_DEVICE, "the device '", device.description.name,
                "' lacks Vulkan 1.2 or a compute queue; update its driver, or "
                "choose another device");
  return device;
}

} // namespace graft::runtime::vulkan
