// One command buffer, and what must live until it has run.

#ifndef GRAFT_RUNTIME_VULKAN_BATCH_H
#define GRAFT_RUNTIME_VULKAN_BATCH_H

#include "Vulkan/Memory.h"
#include "Vulkan/Pipeline.h"

namespace graft::runtime::vulkan {

/// Goes round from empty to recording, submitted and empty again. Each command
/// sees the effects of all that were submitted or recorded before it.
class Batch {
public:
  struct Grid {
    uint32_t x, y;
  };

  Batch(Device &device, GraftStatistics &statistics);
  ~Batch() { discard(); }

  bool isRecording() const { return state == State::Recording; }
  /// Whether it is time to submit, to bound memory and to keep the device busy.
  bool isFull() const;

  /// Copies `bytes` to memory that this batch's commands can read.
  Range stage(const void *source, uint64_t bytes);
  void upload(const void *source, const Range &destination);
  /// `destination` is written by `wait`.
  void download(const Range &source, void *destination);
  void copy(const Range &source, const Range &destination);
  void zero(const Range &range);
  void dispatch(const Pipeline &pipeline, std::span<const Range> bindings,
                std::span<const uint32_t> pushConstants, Grid grid);

  void submit();
  /// If the batch was submitted, waits, completes its downloads and empties it.
  void wait();
  /// Empties the batch in any state, without completing its downloads.
  void discard() noexcept;

private:
  enum class State : uint8_t { Empty, Recording, Submitted };
  struct Download {
    Range staged;
    void *destination;
  };

  void beginCommand();
  void addBarrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  VkDescriptorSet bind(const Pipeline &pipeline,
                       std::span<const Range> bindings);
  VkResult awaitFence();

  Device &device;
  GraftStatistics &statistics;
  Owned<VkCommandPool, &Device::vkDestroyCommandPool> commandPool;
  Owned<VkDescriptorPool, &Device::vkDestroyDescriptorPool> descriptorPool;
  Owned<VkFence, &Device::vkDestroyFence> fence;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Slabs staging;
  State state = State::Empty;
  size_t commandCount = 0;
  size_t descriptorCount = 0;
  std::vector<Download> downloads;
  std::vector<VkDescriptorBufferInfo> descriptors;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_BATCH_H
