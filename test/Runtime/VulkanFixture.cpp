#include "VulkanFixture.h"

#include "MockGPU.h"

#include <cstdlib>

namespace graft::test {

Parts VulkanFixture::getParts() {
  Parts parts;
  parts.target = GRAFT_FORMAT_TARGET_VULKAN;
  return parts;
}

void VulkanFixture::editAddShader(Parts &parts, void (*edit)(GraftShader &)) {
  GraftShader shader = {.workgroup_size = 16,
                        .buffer_count = 3,
                        .written_count = 1,
                        .word_count = 2};
  std::string_view numbers(reinterpret_cast<char *>(&shader.workgroup_size),
                           reinterpret_cast<char *>(&shader.error_format));
  size_t start = parts.code.find(numbers);
  edit(shader);
  parts.code.replace(start, numbers.size(), numbers);
}

std::string VulkanFixture::takeObjections() {
  std::string objections = testing::internal::GetCapturedStdout();
  testing::internal::CaptureStdout();
  return objections;
}

Module VulkanFixture::loadOnDevice(const Parts &parts) const {
  for (size_t number = 0;; ++number) {
    const GraftDevice *device = nullptr;
    Outcome listing(graft_find_device(number, &device));
    if (!device)
      throw std::runtime_error("the device is missing: " + listing.message);
    if (device->is_usable &&
        (device->name == std::string_view(MockGPU::name)) == usesMock())
      return load(parts, 1, &number);
  }
}

void VulkanFixture::SetUp() {
  setenv("GRAFT_CACHE_DIR", "", 1);
  setenv("VK_ADD_DRIVER_FILES", GRAFT_MOCK_GPU, 1);
  setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
  setenv("VK_LAYER_ENABLES",
         "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", 1);
  setenv("VK_LAYER_DISABLES",
         "VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT", 1);
  testing::internal::CaptureStdout();
  module = loadOnDevice(getParts());
}

void VulkanFixture::TearDown() {
  module.reset();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(getMockGPU().allocatedBytes, 0U);
  getMockGPU() = {};
}

} // namespace graft::test
