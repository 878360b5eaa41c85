#include "MockGPU.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <set>
#include <string_view>

namespace graft::test {

static MockGPU gpu;
MockGPU &getMockGPU() { return gpu; }

static std::mutex mutex;
static std::map<VkDeviceMemory, uint64_t> deviceAllocations;
static std::set<VkDevice> lostDevices;
static std::map<VkQueue, VkDevice> queueOwners;

/// Lavapipe's version of a function that this file replaces.
template <auto &replacement>
static decltype(&replacement) real = nullptr;

//===----------------------------------------------------------------------===//
// Limits
//===----------------------------------------------------------------------===//

static void getProperties(VkPhysicalDevice device,
                          VkPhysicalDeviceProperties *properties) {
  real<getProperties>(device, properties);
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  std::memcpy(properties->deviceName, MockGPU::name,
              std::strlen(MockGPU::name) + 1);
  VkPhysicalDeviceLimits &limits = properties->limits;
  limits.maxComputeWorkGroupCount[0] = 100;
  limits.maxComputeWorkGroupInvocations = 256;
  limits.maxComputeSharedMemorySize = 16384;
  limits.maxPerStageDescriptorStorageBuffers = 16;
  limits.maxStorageBufferRange = MockGPU::bufferBytes;
  limits.minStorageBufferOffsetAlignment = 256;
  limits.maxMemoryAllocationCount = MockGPU::allocationCount;
}

static void getProperties2(VkPhysicalDevice device,
                           VkPhysicalDeviceProperties2 *properties) {
  real<getProperties2>(device, properties);
  getProperties(device, &properties->properties);
}

static void getFeatures2(VkPhysicalDevice device,
                         VkPhysicalDeviceFeatures2 *features) {
  real<getFeatures2>(device, features);
  features->features.shaderFloat64 = gpu.hasFloat64;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

enum : uint8_t { systemType, deviceType, stagingType, typeCount };

static void getMemoryProperties(VkPhysicalDevice,
                                VkPhysicalDeviceMemoryProperties *memory) {
  *memory = {.memoryTypeCount = typeCount, .memoryHeapCount = 2};
  memory->memoryHeaps[0] = {MockGPU::heapBytes,
                            VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
  memory->memoryHeaps[1] = {2 * MockGPU::heapBytes, 0};
  memory->memoryTypes[systemType] = {0, 1};
  memory->memoryTypes[deviceType] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  memory->memoryTypes[stagingType] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                      1};
}

static void getMemoryProperties2(VkPhysicalDevice device,
                                 VkPhysicalDeviceMemoryProperties2 *memory) {
  getMemoryProperties(device, &memory->memoryProperties);
}

static void getBufferNeeds(VkDevice device, VkBuffer buffer,
                           VkMemoryRequirements *needs) {
  real<getBufferNeeds>(device, buffer, needs);
  needs->memoryTypeBits = (1 << typeCount) - 1;
}

static PFN_vkVoidFunction getDeviceFunction(VkDevice device, const char *name);

/// A GPU's new memory is not zero. This is NaN, and -1.
static void scribble(VkDevice device, VkDeviceMemory memory, size_t bytes) {
  void *data = nullptr;
  reinterpret_cast<PFN_vkMapMemory>(getDeviceFunction(device, "vkMapMemory"))(
      device, memory, 0, bytes, 0, &data);
  std::memset(data, 0xFF, bytes);
}

static VkResult allocateMemory(VkDevice device,
                               const VkMemoryAllocateInfo *info,
                               const VkAllocationCallbacks *allocator,
                               VkDeviceMemory *memory) {
  std::scoped_lock lock(mutex);
  uint64_t bytes =
      info->memoryTypeIndex == deviceType ? info->allocationSize : 0;
  if (bytes > 0 && gpu.allocatedBytes + bytes > gpu.availableBytes)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkMemoryAllocateInfo onlyType = *info;
  onlyType.memoryTypeIndex = 0;
  VkResult result = real<allocateMemory>(device, &onlyType, allocator, memory);
  if (result == VK_SUCCESS) {
    scribble(device, *memory, info->allocationSize);
    gpu.allocatedBytes += deviceAllocations[*memory] = bytes;
  }
  return result;
}

static void freeMemory(VkDevice device, VkDeviceMemory memory,
                       const VkAllocationCallbacks *allocator) {
  std::scoped_lock lock(mutex);
  gpu.allocatedBytes -= deviceAllocations[memory];
  deviceAllocations.erase(memory);
  real<freeMemory>(device, memory, allocator);
}

//===----------------------------------------------------------------------===//
// Work, and losing the device
//===----------------------------------------------------------------------===//

static bool isLost(VkDevice device, MockGPU::Loss moment) {
  if (gpu.loss == moment) {
    gpu.loss = MockGPU::Loss::Never;
    lostDevices.insert(device);
  }
  return lostDevices.contains(device);
}

static void getQueue(VkDevice device, uint32_t family, uint32_t index,
                     VkQueue *queue) {
  real<getQueue>(device, family, index, queue);
  std::scoped_lock lock(mutex);
  queueOwners[*queue] = device;
  // An earlier device may have had this handle.
  lostDevices.erase(device);
}

static VkResult beginCommands(VkCommandBuffer buffer,
                              const VkCommandBufferBeginInfo *info) {
  std::scoped_lock lock(mutex);
  ++gpu.recordedCommandBuffers;
  return real<beginCommands>(buffer, info);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                       VkFence fence) {
  std::scoped_lock lock(mutex);
  return isLost(queueOwners[queue], MockGPU::Loss::AtSubmit)
             ? VK_ERROR_DEVICE_LOST
             : real<submit>(queue, count, infos, fence);
}

static VkResult waitForFences(VkDevice device, uint32_t count,
                              const VkFence *fences, VkBool32 all,
                              uint64_t timeout) {
  VkResult result = real<waitForFences>(device, count, fences, all, timeout);
  std::scoped_lock lock(mutex);
  return isLost(device, MockGPU::Loss::AtWait) ? VK_ERROR_DEVICE_LOST : result;
}

//===----------------------------------------------------------------------===//
// Pipeline caches, in which lavapipe keeps nothing
//===----------------------------------------------------------------------===//

static VkResult createCache(VkDevice device,
                            const VkPipelineCacheCreateInfo *info,
                            const VkAllocationCallbacks *allocator,
                            VkPipelineCache *cache) {
  std::scoped_lock lock(mutex);
  gpu.lastLoadedCacheBytes = info->initialDataSize;
  return real<createCache>(device, info, allocator, cache);
}

static VkResult getCacheData(VkDevice device, VkPipelineCache cache,
                             size_t *bytes, void *data) {
  if (data) {
    std::memset(data, 'p', *bytes);
    real<getCacheData>(device, cache, bytes, data);
  }
  *bytes = MockGPU::cacheBytes;
  return VK_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Standing between the loader and lavapipe
//===----------------------------------------------------------------------===//

template <auto &replacement>
static PFN_vkVoidFunction replace(PFN_vkVoidFunction function) {
  if (!real<replacement>)
    real<replacement> = reinterpret_cast<decltype(&replacement)>(function);
  return reinterpret_cast<PFN_vkVoidFunction>(&replacement);
}

static PFN_vkVoidFunction intercept(std::string_view name,
                                    PFN_vkVoidFunction function) {
  static const std::map<std::string_view, decltype(&replace<submit>)> table = {
      {"vkAllocateMemory", replace<allocateMemory>},
      {"vkBeginCommandBuffer", replace<beginCommands>},
      {"vkCreatePipelineCache", replace<createCache>},
      {"vkFreeMemory", replace<freeMemory>},
      {"vkGetBufferMemoryRequirements", replace<getBufferNeeds>},
      {"vkGetDeviceProcAddr", replace<getDeviceFunction>},
      {"vkGetDeviceQueue", replace<getQueue>},
      {"vkGetPhysicalDeviceFeatures2", replace<getFeatures2>},
      {"vkGetPhysicalDeviceMemoryProperties", replace<getMemoryProperties>},
      {"vkGetPhysicalDeviceMemoryProperties2", replace<getMemoryProperties2>},
      {"vkGetPhysicalDeviceProperties", replace<getProperties>},
      {"vkGetPhysicalDeviceProperties2", replace<getProperties2>},
      {"vkGetPipelineCacheData", replace<getCacheData>},
      {"vkQueueSubmit", replace<submit>},
      {"vkWaitForFences", replace<waitForFences>}};
  if (name.ends_with("KHR"))
    name.remove_suffix(3);
  auto found = table.find(name);
  return function && found != table.end() ? found->second(function) : function;
}

static PFN_vkVoidFunction getDeviceFunction(VkDevice device, const char *name) {
  return intercept(name, real<getDeviceFunction>(device, name));
}

template <typename Function>
static Function *findInLavapipe(Function &, const char *name) {
  static void *library = dlopen("libvulkan_lvp.so", RTLD_NOW);
  return library ? reinterpret_cast<Function *>(dlsym(library, name)) : nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): the loader's names
#pragma GCC visibility push(default)
extern "C" {

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  auto *negotiate =
      findInLavapipe(vk_icdNegotiateLoaderICDInterfaceVersion, __func__);
  return negotiate ? negotiate(version) : VK_ERROR_INCOMPATIBLE_DRIVER;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance,
                                             const char *name) {
  return intercept(name, findInLavapipe(vk_icdGetInstanceProcAddr,
                                        __func__)(instance, name));
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

} // namespace graft::test
