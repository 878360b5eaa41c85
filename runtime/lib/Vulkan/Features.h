// The optional features of a device, and the shaders that need them.

#ifndef GRAFT_RUNTIME_VULKAN_FEATURES_H
#define GRAFT_RUNTIME_VULKAN_FEATURES_H

#include <optional>
#include <span>
#include <volk.h>

namespace graft::runtime::vulkan {

/// Those of a device's features that Graft's shaders may use.
class Features {
public:
  explicit Features(VkPhysicalDevice device);
  Features(const Features &) = delete;
  Features &operator=(const Features &) = delete;

  /// Enables them, as VkDeviceCreateInfo's pNext.
  const void *getChain() const { return &core; }

  struct Missing {
    const char *name;
    /// Whether code for the minimal profile may need it too.
    bool isInMinimalProfile;
  };
  /// Finds a feature that the SPIR-V needs and the device lacks.
  std::optional<Missing> findMissing(std::span<const uint32_t> code) const;

private:
  VkPhysicalDeviceVulkan12Features version12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features version11 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &version12};
  VkPhysicalDeviceFeatures2 core = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &version11};
  VkPhysicalDeviceSubgroupProperties subgroups = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceFloatControlsProperties floatControls = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, &subgroups};
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_FEATURES_H
