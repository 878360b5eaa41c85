#include "Harness.h"

#include <cstdlib>
#include <fstream>
#include <thread>

namespace graft::test {
namespace {

/// Runs under the Khronos validation layer, which prints what it objects to.
class Vulkan : public testing::Test {
protected:
  static Parts getParts() {
    Parts parts;
    parts.target = GRAFT_FORMAT_TARGET_VULKAN;
    return parts;
  }

  static Outcome open(const Parts &parts, size_t device) {
    return Outcome(
        graft_module_open_device(load(parts, 1, &device).get(), nullptr));
  }

  void SetUp() override {
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    setenv("VK_LAYER_ENABLES",
           "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", 1);
    testing::internal::CaptureStdout();
    module = load(getParts());
  }

  void TearDown() override {
    module.reset();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  }

  Module module = {nullptr, graft_module_free};
};

} // namespace

TEST_F(Vulkan, IsValidated) {
  ASSERT_EQ(graft_module_open_device(module.get(), nullptr), nullptr);
  std::stringstream libraries;
  libraries << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(libraries.str(), HasSubstr("libVkLayer_khronos_validation"));
}

TEST_F(Vulkan, ALoopWaitsOnceAndMovesOnlyItsInputAndOutput) {
  for (bool warm : {false, true}) {
    Outcome outcome = call(module, "device_loop", {1, 2, 3}, 50);
    EXPECT_THAT(outcome.getFloats(), ElementsAre(501, 1002, 503));
    EXPECT_EQ(outcome.statistics.dispatches, 50U);
    EXPECT_EQ(outcome.statistics.submissions, 1U);
    EXPECT_EQ(outcome.statistics.host_waits, 1U);
    EXPECT_EQ(outcome.statistics.uploaded_bytes, 12U);
    EXPECT_EQ(outcome.statistics.downloaded_bytes, 12U);
    EXPECT_EQ(outcome.statistics.system_allocations == 0, warm);
  }
}

TEST_F(Vulkan, ALongLoopIsSubmittedInParts) {
  Outcome outcome = call(module, "device_loop", {0}, 1500);
  EXPECT_THAT(outcome.getFloats(), ElementsAre(15000));
  EXPECT_EQ(outcome.statistics.submissions, 3U);
}

TEST_F(Vulkan, LargeTensorsSpanBatchesAndRowsOfWorkgroups) {
  Floats x = iota(9'000'001);
  Floats sums = call(module, "device_loop", x, 1).getFloats();
  for (size_t index = 0; index < x.size(); ++index)
    x[index] += index % 2 ? 20 : 10;
  EXPECT_TRUE(sums == x);
}

TEST_F(Vulkan, EmptyTensorsNeedNoDispatchButStillBind) {
  Outcome outcome = call(module, "device_loop", {}, 3);
  EXPECT_THAT(outcome.getFloats(), ElementsAre());
  EXPECT_EQ(outcome.statistics.dispatches, 0U);
  EXPECT_EQ(call(module, "device_gather", {}, 0).message,
            "node 'gather': index 0 is not in [0, 0)");
}

TEST_F(Vulkan, HostBuffersAreUploadedAfreshAndDeviceValuesRead) {
  EXPECT_THAT(call(module, "device_read", {1, 2}, 5).getFloats(),
              ElementsAre(7));
  EXPECT_THAT(call(module, "device_read", {3, 4}, 6).getFloats(),
              ElementsAre(10));
}

TEST_F(Vulkan, ReturnsInputsAndConstants) {
  Outcome outcome = call(module, "aliases", {1}, 1);
  EXPECT_THAT(outcome.getFloats(0), ElementsAre(1));
  EXPECT_THAT(outcome.getFloats(1), ElementsAre(10, 20));
  EXPECT_EQ(outcome.statistics.submissions, 0U);
}

TEST_F(Vulkan, ManyWordsGoInABuffer) {
  EXPECT_THAT(call(module, "device_words", {}, 3).getFloats(),
              ElementsAre(120));
}

TEST_F(Vulkan, AShadersCheckFailsOnlyItsOwnCall) {
  Outcome outcome = call(module, "device_gather", {4, 5}, -3);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_CHECK_FAILED);
  EXPECT_EQ(outcome.message, "node 'gather': index -3 is not in [0, 2)");
  EXPECT_THAT(call(module, "device_gather", {4, 5}, 1).getFloats(),
              ElementsAre(5));
}

TEST_F(Vulkan, TheEarlierFailureIsReported) {
  EXPECT_THAT(call(module, "device_gather_then_fail", {4}, 1).message,
              HasSubstr("node 'gather'"));
  EXPECT_EQ(call(module, "device_gather_then_fail", {4}, 0).message,
            "the host failed");
}

TEST_F(Vulkan, ATensorPastTheBufferRangeIsAnError) {
  for (int64_t bytes : {int64_t{1} << 32, INT64_MAX})
    EXPECT_THAT(call(module, "device_allocate", {}, bytes).message,
                HasSubstr("allows at most"));
  EXPECT_THAT(call(module, "device_loop", {0}, 1).getFloats(), ElementsAre(10));
}

TEST_F(Vulkan, CancellingDropsQueuedWork) {
  ASSERT_EQ(call(module, "device_loop", {0}, 1).message, "");
  GraftCancelFlag *flag = graft_cancel_flag_create();
  std::thread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    graft_cancel_flag_set(flag);
  });
  EXPECT_EQ(call(module, "device_loop", {0}, INT64_MAX, flag).code,
            GRAFT_ERROR_CANCELLED);
  canceller.join();
  graft_cancel_flag_free(flag);
  EXPECT_THAT(call(module, "device_loop", {0}, 2).getFloats(), ElementsAre(20));
}

TEST_F(Vulkan, OneModuleServesManyCallers) {
  std::vector<std::jthread> callers;
  for (float start : {1.0F, 2.0F, 3.0F})
    callers.emplace_back([this, start] {
      for (int count = 0; count < 20; ++count)
        ASSERT_THAT(call(module, "device_loop", {start}, 5).getFloats(),
                    ElementsAre(start + 50));
    });
}

TEST_F(Vulkan, NamesAFeatureThatTheDeviceLacks) {
  // Makes a shader ask for DenormFlushToZero, which lavapipe does not offer.
  using namespace std::string_literals;
  Parts parts = getParts();
  size_t capability = parts.code.find("\x11\0\2\0\1\0\0\0"s);
  parts.code.replace(capability + 4, 2, "\x71\x11");
  std::string refusals;
  for (size_t device = 0; device < 16; ++device)
    refusals += open(parts, device).message + "\n";
  EXPECT_THAT(refusals,
              HasSubstr("needs the Vulkan feature "
                        "shaderDenormFlushToZeroFloat32, which the device "
                        "'llvmpipe"));
}

TEST_F(Vulkan, ListsTheDevicesWhenOneIsMissing) {
  const char *name = nullptr;
  ASSERT_EQ(graft_module_open_device(module.get(), &name), nullptr);
  Outcome outcome = open(getParts(), 99);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_DEVICE);
  EXPECT_THAT(outcome.message, HasSubstr("no Vulkan device 99"));
  EXPECT_THAT(outcome.message, HasSubstr(name));
}

TEST_F(Vulkan, AForkedChildGetsAnErrorInsteadOfHanging) {
  ASSERT_EQ(call(module, "device_loop", {0}, 1).message, "");
  EXPECT_TRUE(succeedsInChild([&] {
    int code = call(module, "device_loop", {0}, 1).code;
    module.reset();
    return code == GRAFT_ERROR_DEVICE;
  }));
}

} // namespace graft::test
