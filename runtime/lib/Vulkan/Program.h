// What a loaded module keeps on its device.

#ifndef GRAFT_RUNTIME_VULKAN_PROGRAM_H
#define GRAFT_RUNTIME_VULKAN_PROGRAM_H

#include "Vulkan/Memory.h"
#include "Vulkan/Pipeline.h"

namespace graft::runtime::vulkan {

/// A module's weights and pipelines, which its calls share. Thread-safe.
class Program {
public:
  /// Checks that the device can run the shaders, and uploads the constants.
  Program(std::shared_ptr<Device> opened, std::span<const GraftShader> shaders,
          std::span<const std::span<const std::byte>> hostConstants);

  Device &getDevice() const { return *device; }
  const GraftShader &getShader(size_t index) const { return shaders[index]; }
  const Range &getConstant(size_t index) const { return constants[index]; }
  /// Compiles the shader on first use.
  const Pipeline &getPipeline(size_t index);

private:
  std::shared_ptr<Device> device;
  std::span<const GraftShader> shaders;
  /// Loading belongs to no call.
  GraftStatistics unreported = {};
  Slabs weights;
  std::vector<Range> constants;
  std::mutex pipelineMutex;
  std::vector<std::unique_ptr<Pipeline>> pipelines;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_PROGRAM_H
