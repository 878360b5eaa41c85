#ifndef GRAFT_TEST_RUNTIME_VULKANFIXTURE_H
#define GRAFT_TEST_RUNTIME_VULKANFIXTURE_H

#include "Harness.h"
#include "graft/abi.h"

namespace graft::test {

/// Adds MockGPU to the installed devices, and runs a test under the Khronos
/// validation layer, which must have no objection.
class VulkanFixture : public testing::Test {
protected:
  static Parts getParts();
  /// Changes the numbers in the record of the shader that adds.
  static void editAddShader(Parts &parts, void (*edit)(GraftShader &));
  /// What the layer has said so far, which then no longer fails the test.
  static std::string takeObjections();

  virtual bool usesMock() const = 0;
  Module loadOnDevice(const Parts &parts) const;

  void SetUp() override;
  void TearDown() override;

  Module module = {nullptr, graft_module_free};
};

} // namespace graft::test

#endif // GRAFT_TEST_RUNTIME_VULKANFIXTURE_H
