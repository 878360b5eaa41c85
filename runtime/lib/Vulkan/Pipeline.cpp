#include "Vulkan/Pipeline.h"

#include "Error.h"

#include <algorithm>
#include <vector>

namespace graft::runtime::vulkan {

static uint32_t countBindings(const GraftShader &shader) {
  return shader.buffer_count + usesWordBuffer(shader) +
         (shader.error_format != nullptr);
}

void checkFits(const GraftShader &shader, const Device &device) {
  auto lacking = [&](bool minimalHelps, const auto &...need) {
    return Error(GRAFT_ERROR_DEVICE, "node '", shader.node, "' needs ", need...,
                 ", which the device '", device.getName(),
                 "' lacks; choose another device, or compile with ",
                 minimalHelps ? "--vulkan-profile=minimal" : "--target=cpu");
  };
  if (std::optional<Features::Missing> missing =
          device.getFeatures().findMissing(
              {shader.code, shader.code_bytes / sizeof(uint32_t)}))
    throw lacking(!missing->isInMinimalProfile, "the Vulkan feature ",
                  missing->name);

  const VkPhysicalDeviceLimits &limits = device.getLimits();
  if (shader.workgroup_size > std::min(limits.maxComputeWorkGroupInvocations,
                                       limits.maxComputeWorkGroupSize[0]))
    throw lacking(true, "workgroups of ", shader.workgroup_size);
  if (shader.shared_bytes > limits.maxComputeSharedMemorySize)
    throw lacking(false, shader.shared_bytes, " bytes of shared memory");
  if (countBindings(shader) >
      std::min({limits.maxPerStageDescriptorStorageBuffers,
                limits.maxDescriptorSetStorageBuffers,
                limits.maxPerStageResources}))
    throw lacking(false, "bindings for ", countBindings(shader),
                  " storage buffers");
}

Pipeline::Pipeline(const Device &device, const GraftShader &shader,
                   VkPipelineCache cache)
    : shader(shader), setLayout(device), layout(device), pipeline(device) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(countBindings(shader));
  for (uint32_t binding = 0; binding < bindings.size(); ++binding)
    bindings[binding] = {binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                         VK_SHADER_STAGE_COMPUTE_BIT};
  setLayout.create(
      device.vkCreateDescriptorSetLayout,
      VkDescriptorSetLayoutCreateInfo{
          .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
          .bindingCount = countBindings(shader),
          .pBindings = bindings.data()},
      "create a descriptor set layout");

  VkPushConstantRange words = {
      VK_SHADER_STAGE_COMPUTE_BIT, 0,
      static_cast<uint32_t>(shader.word_count * sizeof(uint32_t))};
  layout.create(device.vkCreatePipelineLayout,
                VkPipelineLayoutCreateInfo{
                    .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                    .setLayoutCount = 1,
                    .pSetLayouts = &setLayout.get(),
                    .pushConstantRangeCount = usesPushConstants(shader),
                    .pPushConstantRanges = &words},
                "create a pipeline layout");

  std::string action =
      "compile the kernel of node '" + std::string(shader.node) + "'";
  Owned<VkShaderModule, &Device::vkDestroyShaderModule> code(device);
  code.create(device.vkCreateShaderModule,
              VkShaderModuleCreateInfo{
                  .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                  .codeSize = static_cast<size_t>(shader.code_bytes),
                  .pCode = shader.code},
              action.c_str());
  auto createPipeline = [&](VkDevice handle, auto *info, auto allocator,
                            VkPipeline *created) {
    return device.vkCreateComputePipelines(handle, cache, 1, info, allocator,
                                           created);
  };
  pipeline.create(
      createPipeline,
      VkComputePipelineCreateInfo{
          .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
          .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
          .stage = {.sType =
                        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                    .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                    .module = code.get(),
                    .pName = "main"},
          .layout = layout.get()},
      action.c_str());
}

} // namespace graft::runtime::vulkan
