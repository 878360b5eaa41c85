#include "Vulkan/Batch.h"

#include <cstring>

namespace graft::runtime::vulkan {

// A batch is full at any of these. Its pool holds twice as many sets and
// descriptors, so the dispatch that fills it always fits.
static constexpr uint32_t fullCommands = 512;
static constexpr uint32_t fullDescriptors = 4096;
static constexpr uint64_t fullStagingBytes = 4 * Slabs::slabBytes;

static constexpr VkPipelineStageFlags deviceStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
static constexpr VkAccessFlags deviceWrites =
    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
static constexpr VkAccessFlags deviceReads =
    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

Batch::Batch(Device &device, GraftStatistics &statistics)
    : device(device), statistics(statistics), commandPool(device),
      descriptorPool(device), fence(device),
      staging(device, Placement::Staging, statistics) {
  commandPool.create(device.vkCreateCommandPool,
                     VkCommandPoolCreateInfo{
                         .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                         .queueFamilyIndex = device.getQueueFamily()},
                     "create a command pool");
  VkCommandBufferAllocateInfo commandInfo = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = commandPool.get(),
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  check(device.vkAllocateCommandBuffers(device.getHandle(), &commandInfo,
                                        &commands),
        "create a command buffer");

  VkDescriptorPoolSize poolSize = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   2 * fullDescriptors};
  descriptorPool.create(
      device.vkCreateDescriptorPool,
      VkDescriptorPoolCreateInfo{
          .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
          .maxSets = 2 * fullCommands,
          .poolSizeCount = 1,
          .pPoolSizes = &poolSize},
      "create a descriptor pool");
  fence.create(device.vkCreateFence,
               VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
               "create a fence");
}

bool Batch::isFull() const {
  return commandCount >= fullCommands || descriptorCount >= fullDescriptors ||
         staging.getTakenBytes() >= fullStagingBytes;
}

//===----------------------------------------------------------------------===//
// Recording
//===----------------------------------------------------------------------===//

void Batch::addBarrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = deviceWrites,
                             .dstAccessMask = accesses};
  device.vkCmdPipelineBarrier(commands, deviceStages, stages, 0, 1, &barrier, 0,
                              nullptr, 0, nullptr);
}

void Batch::beginCommand() {
  if (state == State::Empty) {
    VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(device.vkBeginCommandBuffer(commands, &info), "record commands");
    state = State::Recording;
  }
  addBarrier(deviceStages, deviceReads | deviceWrites);
  ++commandCount;
}

void Batch::copy(const Range &source, const Range &destination) {
  beginCommand();
  VkBufferCopy region = {source.offset, destination.offset, source.bytes};
  device.vkCmdCopyBuffer(commands, source.buffer, destination.buffer, 1,
                         &region);
}

Range Batch::stage(const void *source, uint64_t bytes) {
  Range staged = staging.take(bytes);
  std::memcpy(staged.mapped, source, bytes);
  return staged;
}

void Batch::upload(const void *source, const Range &destination) {
  copy(stage(source, destination.bytes), destination);
}

void Batch::download(const Range &source, void *destination) {
  Range staged = staging.take(source.bytes);
  copy(source, staged);
  downloads.push_back({staged, destination});
}

void Batch::zero(const Range &range) {
  beginCommand();
  device.vkCmdFillBuffer(commands, range.buffer, range.offset,
                         range.getBoundBytes(), 0);
}

VkDescriptorSet Batch::bind(const Pipeline &pipeline,
                            std::span<const Range> bindings) {
  VkDescriptorSetLayout layout = pipeline.getSetLayout();
  VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = descriptorPool.get(),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(device.vkAllocateDescriptorSets(device.getHandle(), &info, &set),
        "allocate descriptors");
  descriptorCount += bindings.size();

  descriptors.clear();
  for (const Range &range : bindings)
    descriptors.push_back({range.buffer, range.offset, range.getBoundBytes()});
  // One write runs on through consecutive bindings of the same type.
  VkWriteDescriptorSet write = {
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .dstSet = set,
      .descriptorCount = static_cast<uint32_t>(descriptors.size()),
      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
      .pBufferInfo = descriptors.data()};
  if (!descriptors.empty())
    device.vkUpdateDescriptorSets(device.getHandle(), 1, &write, 0, nullptr);
  return set;
}

void Batch::dispatch(const Pipeline &pipeline, std::span<const Range> bindings,
                     std::span<const uint32_t> pushConstants, Grid grid) {
  beginCommand();
  VkDescriptorSet set = bind(pipeline, bindings);
  device.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                           pipeline.getHandle());
  device.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                 pipeline.getLayout(), 0, 1, &set, 0, nullptr);
  if (!pushConstants.empty())
    device.vkCmdPushConstants(commands, pipeline.getLayout(),
                              VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              pushConstants.size_bytes(), pushConstants.data());
  device.vkCmdDispatch(commands, grid.x, grid.y, 1);
  ++statistics.dispatches;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void Batch::submit() {
  if (!downloads.empty())
    addBarrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(device.vkEndCommandBuffer(commands), "record commands");
  check(device.vkResetFences(device.getHandle(), 1, &fence.get()),
        "reset a fence");
  device.submit(commands, fence.get());
  state = State::Submitted;
  ++statistics.submissions;
}

VkResult Batch::awaitFence() {
  return device.vkWaitForFences(device.getHandle(), 1, &fence.get(), VK_TRUE,
                                UINT64_MAX);
}

void Batch::wait() {
  if (state != State::Submitted)
    return;
  ++statistics.host_waits;
  check(awaitFence(), "finish its work");
  for (const Download &download : downloads)
    std::memcpy(download.destination, download.staged.mapped,
                download.staged.bytes);
  discard();
}

void Batch::discard() noexcept {
  // These fail only when the device is unusable, which its next use reports.
  if (state == State::Submitted)
    awaitFence();
  if (state != State::Empty) {
    device.vkResetCommandPool(device.getHandle(), commandPool.get(), 0);
    device.vkResetDescriptorPool(device.getHandle(), descriptorPool.get(), 0);
  }
  state = State::Empty;
  commandCount = descriptorCount = 0;
  downloads.clear();
  staging.rewind();
}

} // namespace graft::runtime::vulkan
