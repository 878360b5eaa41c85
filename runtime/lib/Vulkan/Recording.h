// A command buffer that can be submitted many times.

#ifndef GRAFT_RUNTIME_VULKAN_RECORDING_H
#define GRAFT_RUNTIME_VULKAN_RECORDING_H

#include "Vulkan/Commands.h"

namespace graft::runtime::vulkan {

/// Its commands see the effects of all that were submitted before, and the host
/// sees theirs after `wait`.
class Recording {
public:
  explicit Recording(Device &device);
  ~Recording() { abandon(); }

  const Commands &getCommands() const { return commands; }
  /// The barriers between its commands.
  uint64_t getBarrierCount() const { return barrierCount; }
  /// From `submit` until `wait`. It may be neither recorded nor submitted then.
  bool isPending() const { return pending; }

  /// Swaps `next` with what it held before.
  void record(Commands &next);
  void submit();
  bool hasFinished() const;
  void wait();
  /// As `wait`, but ignores failures.
  void abandon() noexcept;
  /// The time of each dispatch, after `wait`, if the commands are timed.
  std::vector<double> readSeconds() const;

private:
  void makeRoom(const Commands &next);
  void recordAll(const Commands &next);
  void addBarrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  void addDispatch(const Command &command, std::span<const Range> bindings,
                   const uint32_t *words);
  VkDescriptorSet describe(const Pipeline &pipeline,
                           std::span<const Range> bindings);
  VkResult awaitFence();

  Device &device;
  Owned<VkCommandPool, &Device::vkDestroyCommandPool> commandPool;
  Owned<VkDescriptorPool, &Device::vkDestroyDescriptorPool> descriptorPool;
  Owned<VkQueryPool, &Device::vkDestroyQueryPool> timestamps;
  Owned<VkFence, &Device::vkDestroyFence> fence;
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  Commands commands;
  /// The descriptors that the pool holds, and as many sets.
  uint32_t descriptorRoom = 0;
  uint32_t timestampCount = 0;
  uint64_t barrierCount = 0;
  bool pending = false;
  std::vector<VkDescriptorBufferInfo> descriptors;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_RECORDING_H
