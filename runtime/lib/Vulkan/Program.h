// What a loaded module keeps on its device.

#ifndef GRAFT_RUNTIME_VULKAN_PROGRAM_H
#define GRAFT_RUNTIME_VULKAN_PROGRAM_H

#include "Vulkan/Memory.h"
#include "Vulkan/Pipeline.h"
#include "Vulkan/PipelineCache.h"

namespace graft::runtime::vulkan {

/// A module's weights and pipelines, which its calls share. Thread-safe.
class Program {
public:
  /// Checks that the device can run the shaders, and uploads the weights.
  Program(std::shared_ptr<Device> opened, std::span<const GraftShader> shaders,
          std::span<const std::span<const std::byte>> hostWeights);
  ~Program();

  const std::shared_ptr<Device> &getDevice() const { return device; }
  /// Null for one that is too large for the device.
  const Range *getWeight(size_t index) const {
    return weights[index].buffer ? &weights[index] : nullptr;
  }
  /// Whether a tensor may be on the device alone as a call starts or ends. Code
  /// without shaders takes the host's copy of its inputs for granted.
  bool canHold(uint64_t bytes) const {
    return !shaders.empty() && bytes <= device->getMemory().getMaxBytes();
  }

  /// Compiles the shader on first use.
  const Pipeline &getPipeline(size_t index) {
    const Pipeline *pipeline = compiled[index].load(std::memory_order_acquire);
    return pipeline ? *pipeline : compile(index);
  }
  void saveNewPipelines() noexcept;

private:
  void upload(std::span<const std::span<const std::byte>> hostWeights);
  const Pipeline &compile(size_t index);

  std::shared_ptr<Device> device;
  std::span<const GraftShader> shaders;
  std::vector<Allocation> allocations;
  std::vector<Range> weights;
  std::vector<std::atomic<const Pipeline *>> compiled;
  std::atomic<bool> hasNewPipelines = false;
  /// Guards the two below.
  std::mutex pipelineMutex;
  PipelineCache cache;
  std::vector<std::unique_ptr<Pipeline>> pipelines;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_PROGRAM_H
