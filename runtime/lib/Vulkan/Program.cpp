#include "Vulkan/Program.h"

#include "Vulkan/Queue.h"

namespace graft::runtime::vulkan {

Program::Program(std::shared_ptr<Device> opened,
                 std::span<const GraftShader> shaders,
                 std::span<const std::span<const std::byte>> hostWeights)
    : device(std::move(opened)), shaders(shaders), compiled(shaders.size()),
      cache(*device, shaders) {
  for (const GraftShader &shader : shaders)
    checkFits(shader, *device);
  upload(hostWeights);
  device->getMemory().trim();
}

Program::~Program() {
  allocations.clear();
  device->getMemory().trim();
}

void Program::upload(std::span<const std::span<const std::byte>> hostWeights) {
  // Loading belongs to no call.
  GraftStatistics unreported = {};
  Queue queue(*device, unreported);
  for (std::span<const std::byte> weight : hostWeights) {
    Range &range = weights.emplace_back();
    if (!canHold(weight.size()))
      continue;
    allocations.push_back(device->getMemory().allocate(
        Placement::Device, weight.size(), unreported));
    range = allocations.back().getRange().slice(0, weight.size());
    queue.upload(weight.data(), range);
  }
  queue.finish();
}

const Pipeline &Program::compile(size_t index) {
  std::scoped_lock lock(pipelineMutex);
  if (!compiled[index]) {
    pipelines.push_back(
        std::make_unique<Pipeline>(*device, shaders[index], cache.getHandle()));
    compiled[index] = pipelines.back().get();
    hasNewPipelines = true;
  }
  return *compiled[index];
}

void Program::saveNewPipelines() noexcept {
  if (!hasNewPipelines.exchange(false) || device->isLost())
    return;
  std::scoped_lock lock(pipelineMutex);
  cache.save();
}

} // namespace graft::runtime::vulkan
