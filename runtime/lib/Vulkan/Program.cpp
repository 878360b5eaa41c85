#include "Vulkan/Program.h"

#include "Vulkan/Stream.h"

namespace graft::runtime::vulkan {

Program::Program(std::shared_ptr<Device> opened,
                 std::span<const GraftShader> shaders,
                 std::span<const std::span<const std::byte>> hostConstants)
    : device(std::move(opened)), shaders(shaders),
      weights(*device, Placement::Device, unreported),
      pipelines(shaders.size()) {
  for (const GraftShader &shader : shaders)
    checkFits(shader, *device);

  Stream stream(*this, unreported);
  for (std::span<const std::byte> constant : hostConstants)
    stream.upload(constant.data(),
                  constants.emplace_back(weights.take(constant.size())));
  stream.finish();
}

const Pipeline &Program::getPipeline(size_t index) {
  std::scoped_lock lock(pipelineMutex);
  if (!pipelines[index])
    pipelines[index] = std::make_unique<Pipeline>(*device, shaders[index]);
  return *pipelines[index];
}

} // namespace graft::runtime::vulkan
