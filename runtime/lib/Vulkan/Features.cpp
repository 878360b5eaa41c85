#include "Vulkan/Features.h"

#include <array>

namespace graft::runtime::vulkan {

/// Clears all of `features` but its header and the fields in `kept`.
template <typename Struct, typename... Fields>
static void keepOnly(Struct &features, Fields... kept) {
  Struct chosen = {};
  if constexpr (requires { features.sType; })
    chosen = {features.sType, features.pNext};
  ((chosen.*kept = features.*kept), ...);
  features = chosen;
}

Features::Features(VkPhysicalDevice device) {
  using Core = VkPhysicalDeviceFeatures;
  using Version11 = VkPhysicalDeviceVulkan11Features;
  using Version12 = VkPhysicalDeviceVulkan12Features;
  vkGetPhysicalDeviceFeatures2(device, &core);
  keepOnly(core.features, &Core::shaderFloat64, &Core::shaderInt64,
           &Core::shaderInt16);
  keepOnly(version11, &Version11::storageBuffer16BitAccess);
  keepOnly(version12, &Version12::storageBuffer8BitAccess,
           &Version12::shaderBufferInt64Atomics, &Version12::shaderFloat16,
           &Version12::shaderInt8, &Version12::shaderSubgroupExtendedTypes);

  VkPhysicalDeviceProperties2 properties = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &floatControls};
  vkGetPhysicalDeviceProperties2(device, &properties);
}

std::optional<Features::Missing>
Features::findMissing(std::span<const uint32_t> code) const {
  struct Capability {
    uint32_t number;
    const char *feature;
    VkBool32 present;
    bool isInMinimalProfile = false;
  };
  auto hasSubgroups = [&](VkSubgroupFeatureFlags operations) -> VkBool32 {
    return (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
           (subgroups.supportedOperations & operations);
  };
  const auto capabilities = std::to_array<Capability>({
      {9, "shaderFloat16", version12.shaderFloat16},
      {10, "shaderFloat64", core.features.shaderFloat64},
      // Every shader that computes in float64 asks for this too.
      {10, "shaderSignedZeroInfNanPreserveFloat64",
       floatControls.shaderSignedZeroInfNanPreserveFloat64},
      {11, "shaderInt64", core.features.shaderInt64},
      {12, "shaderBufferInt64Atomics", version12.shaderBufferInt64Atomics},
      {22, "shaderInt16", core.features.shaderInt16},
      {39, "shaderInt8", version12.shaderInt8},
      {61, "subgroupBasic", hasSubgroups(VK_SUBGROUP_FEATURE_BASIC_BIT)},
      {63, "subgroupArithmetic",
       hasSubgroups(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)},
      {4433, "storageBuffer16BitAccess", version11.storageBuffer16BitAccess},
      {4448, "storageBuffer8BitAccess", version12.storageBuffer8BitAccess},
      {4465, "shaderDenormFlushToZeroFloat32",
       floatControls.shaderDenormFlushToZeroFloat32, true},
      {4466, "shaderSignedZeroInfNanPreserveFloat32",
       floatControls.shaderSignedZeroInfNanPreserveFloat32, true},
  });

  // The OpCapability instructions, two words each, follow the header.
  constexpr size_t headerWords = 5;
  constexpr uint32_t opCapability = 2 << 16 | 17;
  for (size_t word = headerWords;
       word + 1 < code.size() && code[word] == opCapability; word += 2)
    for (const Capability &capability : capabilities)
      if (capability.number == code[word + 1] && !capability.present)
        return Missing{capability.feature, capability.isInMinimalProfile};
  return std::nullopt;
}

} // namespace graft::runtime::vulkan
