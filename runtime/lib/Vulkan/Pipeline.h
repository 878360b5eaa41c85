// A shader, compiled for a device.

#ifndef GRAFT_RUNTIME_VULKAN_PIPELINE_H
#define GRAFT_RUNTIME_VULKAN_PIPELINE_H

#include "Vulkan/Device.h"
#include "graft/abi.h"

namespace graft::runtime::vulkan {

static_assert(GRAFT_MAX_PUSH_WORDS * sizeof(uint32_t) <= 128,
              "the least that maxPushConstantsSize may be");

inline bool usesPushConstants(const GraftShader &shader) {
  return shader.word_count > 0 && shader.word_count <= GRAFT_MAX_PUSH_WORDS;
}

inline bool usesWordBuffer(const GraftShader &shader) {
  return shader.word_count > GRAFT_MAX_PUSH_WORDS;
}

/// Throws if `shader` needs more than `device` has.
void checkFits(const GraftShader &shader, const Device &device);

class Pipeline {
public:
  Pipeline(const Device &device, const GraftShader &shader,
           VkPipelineCache cache);

  const GraftShader &getShader() const { return shader; }
  VkPipeline getHandle() const { return pipeline.get(); }
  VkPipelineLayout getLayout() const { return layout.get(); }
  VkDescriptorSetLayout getSetLayout() const { return setLayout.get(); }

private:
  const GraftShader &shader;
  Owned<VkDescriptorSetLayout, &Device::vkDestroyDescriptorSetLayout> setLayout;
  Owned<VkPipelineLayout, &Device::vkDestroyPipelineLayout> layout;
  Owned<VkPipeline, &Device::vkDestroyPipeline> pipeline;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_PIPELINE_H
