// Keeping compiled shaders on disk.

#ifndef GRAFT_RUNTIME_VULKAN_PIPELINECACHE_H
#define GRAFT_RUNTIME_VULKAN_PIPELINECACHE_H

#include "Vulkan/Device.h"
#include "graft/abi.h"

#include <filesystem>

namespace graft::runtime::vulkan {

/// A driver's cache for one set of shaders, in a file of its own. It only saves
/// time, so no fault of the file or its folder is an error.
class PipelineCache {
public:
  PipelineCache(const Device &device, std::span<const GraftShader> shaders);

  /// Null if the cache is off.
  VkPipelineCache getHandle() const { return cache.get(); }
  /// Replaces the file, whole, if there is something new.
  void save() noexcept;

private:
  const Device &device;
  Owned<VkPipelineCache, &Device::vkDestroyPipelineCache> cache;
  std::filesystem::path path;
  /// What a driver returns when it has nothing to keep, or the file's size.
  size_t savedBytes = sizeof(VkPipelineCacheHeaderVersionOne);
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_PIPELINECACHE_H
