#include "Vulkan/Recording.h"

#include "Vulkan/Hazards.h"
#include "Vulkan/Pipeline.h"

#include <algorithm>
#include <bit>

namespace graft::runtime::vulkan {

static constexpr VkPipelineStageFlags deviceStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
static constexpr VkAccessFlags deviceWrites =
    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
static constexpr VkAccessFlags deviceAccesses =
    deviceWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

Recording::Recording(Device &device)
    : device(device), commandPool(device), descriptorPool(device),
      timestamps(device), fence(device) {
  commandPool.create(device.vkCreateCommandPool,
                     VkCommandPoolCreateInfo{
                         .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .queueFamilyIndex = device.getPhysical().queueFamily},
                     "create a command pool");
  VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = commandPool.get(),
      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  device.check(
      device.vkAllocateCommandBuffers(device.getHandle(), &info, &buffer),
      "create a command buffer");
  fence.create(device.vkCreateFence,
               VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
               "create a fence");
}

//===----------------------------------------------------------------------===//
// Recording
//===----------------------------------------------------------------------===//

void Recording::makeRoom(const Commands &next) {
  device.check(
      device.vkResetCommandPool(device.getHandle(), commandPool.get(), 0),
      "reset a command buffer");
  auto wanted = static_cast<uint32_t>(
      std::bit_ceil(std::max(next.ranges.size(), next.list.size())));
  if (wanted <= descriptorRoom) {
    device.vkResetDescriptorPool(device.getHandle(), descriptorPool.get(), 0);
  } else {
    descriptorRoom = 0;
    descriptorPool.reset();
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, wanted};
    descriptorPool.create(
        device.vkCreateDescriptorPool,
        VkDescriptorPoolCreateInfo{
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
            .maxSets = wanted,
            .poolSizeCount = 1,
            .pPoolSizes = &size},
        "create a descriptor pool");
    descriptorRoom = wanted;
  }

  timestamps.reset();
  timestampCount =
      next.isTimed ? 2 * std::ranges::count(next.list, Command::Kind::Dispatch,
                                            &Command::kind)
                   : 0;
  if (timestampCount > 0)
    timestamps.create(
        device.vkCreateQueryPool,
        VkQueryPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                              .queryType = VK_QUERY_TYPE_TIMESTAMP,
                              .queryCount = timestampCount},
        "create timestamps");
}

/// One barrier for all memory, as GPUs flush whole caches whatever it names.
void Recording::addBarrier(VkPipelineStageFlags stages,
                           VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = deviceWrites,
                             .dstAccessMask = accesses};
  device.vkCmdPipelineBarrier(buffer, deviceStages, stages, 0, 1, &barrier, 0,
                              nullptr, 0, nullptr);
}

VkDescriptorSet Recording::describe(const Pipeline &pipeline,
                                    std::span<const Range> bindings) {
  VkDescriptorSetLayout layout = pipeline.getSetLayout();
  VkDescriptorSetAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = descriptorPool.get(),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  device.check(device.vkAllocateDescriptorSets(device.getHandle(), &info, &set),
               "allocate descriptors");

  descriptors.clear();
  for (const Range &range : bindings)
    descriptors.push_back({range.buffer, range.offset, range.bytes});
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

void Recording::addDispatch(const Command &command,
                            std::span<const Range> bindings,
                            const uint32_t *words) {
  const Pipeline &pipeline = *command.pipeline;
  VkDescriptorSet set = describe(pipeline, bindings);
  device.vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                           pipeline.getHandle());
  device.vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                                 pipeline.getLayout(), 0, 1, &set, 0, nullptr);
  if (command.wordCount > 0)
    device.vkCmdPushConstants(buffer, pipeline.getLayout(),
                              VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              command.wordCount * sizeof(uint32_t), words);
  auto [columns, rows, firstRow] = command.grid;
  if (firstRow == 0)
    device.vkCmdDispatch(buffer, columns, rows, 1);
  else
    device.vkCmdDispatchBase(buffer, 0, firstRow, 0, columns, rows, 1);
}

void Recording::recordAll(const Commands &next) {
  const Range *nextRange = next.ranges.data();
  const uint32_t *nextWord = next.words.data();
  uint32_t nextTimestamp = 0;
  auto stamp = [&] {
    if (next.isTimed)
      device.vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 timestamps.get(), nextTimestamp++);
  };
  Hazards hazards;
  barrierCount = 0;
  for (const Command &command : next.list) {
    std::span ranges(nextRange, command.rangeCount);
    std::span read = ranges.first(command.firstWritten),
              written = ranges.subspan(command.firstWritten);
    bool depends = hazards.conflictsWith(read, written);
    if (depends) {
      hazards.clear();
      ++barrierCount;
    }
    if (depends || next.isTimed)
      addBarrier(deviceStages, deviceAccesses);
    hazards.add(read, written);

    const Range &target = ranges.empty() ? Range() : ranges.back();
    switch (command.kind) {
    case Command::Kind::Copy: {
      VkBufferCopy region = {ranges[0].offset, target.offset, target.bytes};
      device.vkCmdCopyBuffer(buffer, ranges[0].buffer, target.buffer, 1,
                             &region);
      break;
    }
    case Command::Kind::Zero:
      device.vkCmdFillBuffer(buffer, target.buffer, target.offset, target.bytes,
                             0);
      break;
    case Command::Kind::Dispatch:
      stamp();
      addDispatch(command, ranges, nextWord);
      stamp();
    }
    nextRange += command.rangeCount;
    nextWord += command.wordCount;
  }
}

void Recording::record(Commands &next) {
  // If this fails, it must match no commands.
  commands.clear();
  makeRoom(next);
  VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  device.check(device.vkBeginCommandBuffer(buffer, &info), "record commands");
  if (timestampCount > 0)
    device.vkCmdResetQueryPool(buffer, timestamps.get(), 0, timestampCount);
  addBarrier(deviceStages, deviceAccesses);
  recordAll(next);
  addBarrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  device.check(device.vkEndCommandBuffer(buffer), "record commands");
  std::swap(commands, next);
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void Recording::submit() {
  device.check(device.vkResetFences(device.getHandle(), 1, &fence.get()),
               "reset a fence");
  device.submit(buffer, fence.get());
  pending = true;
}

bool Recording::hasFinished() const {
  return device.vkGetFenceStatus(device.getHandle(), fence.get()) == VK_SUCCESS;
}

VkResult Recording::awaitFence() {
  VkResult result = device.vkWaitForFences(device.getHandle(), 1, &fence.get(),
                                           VK_TRUE, UINT64_MAX);
  pending = result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST;
  return result;
}

void Recording::wait() { device.check(awaitFence(), "finish its work"); }

void Recording::abandon() noexcept {
  // This fails only when the device is unusable, which its next use reports.
  if (pending)
    awaitFence();
}

std::vector<double> Recording::readSeconds() const {
  if (timestampCount == 0)
    return {};
  std::vector<uint64_t> ticks(timestampCount);
  device.check(device.vkGetQueryPoolResults(
                   device.getHandle(), timestamps.get(), 0, timestampCount,
                   std::span(ticks).size_bytes(), ticks.data(),
                   sizeof(uint64_t),
                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
               "read timestamps");
  // A narrow clock wraps.
  uint64_t mask = UINT64_MAX >> (64 - device.getPhysical().timestampBits);
  double tickSeconds = 1e-9 * device.getLimits().timestampPeriod;
  std::vector<double> seconds;
  for (size_t start = 0; start < ticks.size(); start += 2)
    seconds.push_back(
        tickSeconds *
        static_cast<double>((ticks[start + 1] - ticks[start]) & mask));
  return seconds;
}

} // namespace graft::runtime::vulkan
