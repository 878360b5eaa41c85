// What holds on every device.

#include "VulkanFixture.h"

#include <array>
#include <fstream>
#include <thread>

namespace graft::test {
namespace {

class Vulkan : public VulkanFixture, public testing::WithParamInterface<bool> {
  bool usesMock() const override { return GetParam(); }
};

} // namespace

INSTANTIATE_TEST_SUITE_P(, Vulkan, testing::Bool(), [](const auto &info) {
  return info.param ? "MockGPU" : "Installed";
});

TEST_P(Vulkan, IsValidated) {
  ASSERT_EQ(graft_module_open_device(module.get(), nullptr), nullptr);
  std::stringstream libraries;
  libraries << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(libraries.str(), HasSubstr("libVkLayer_khronos_validation"));
}

TEST_P(Vulkan, ValidationSeesAMissingBarrier) {
  Parts parts = getParts();
  editAddShader(parts, [](GraftShader &shader) { shader.written_count = 0; });
  call(loadOnDevice(parts), "device_loop", {0}, 2);
  EXPECT_THAT(takeObjections(), HasSubstr("SYNC-HAZARD-READ-AFTER-WRITE"));
}

TEST_P(Vulkan, BarriersStandOnlyAtDependencies) {
  // One follows the upload, and one comes before the download.
  EXPECT_EQ(call(module, "device_fan_out", {1}, 9).statistics.barriers, 2U);
  EXPECT_EQ(call(module, "device_loop", {1}, 9).statistics.barriers, 10U);
}

TEST_P(Vulkan, ALoopWaitsOnceAndMovesOnlyItsInputAndOutput) {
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

TEST_P(Vulkan, ALongLoopIsSubmittedInParts) {
  Outcome outcome = call(module, "device_loop", {0}, 1500);
  EXPECT_THAT(outcome.getFloats(), ElementsAre(15000));
  EXPECT_EQ(outcome.statistics.submissions, 3U);
  EXPECT_EQ(outcome.statistics.host_waits, 1U);
}

TEST_P(Vulkan, HeavyKernelsAreSubmittedApart) {
  auto countSubmissions = [&](int64_t work) {
    Outcome outcome = call(module, "device_heavy", {1}, work);
    EXPECT_THAT(outcome.getFloats(), ElementsAre(21));
    EXPECT_EQ(outcome.statistics.host_waits, 1U);
    return outcome.statistics.submissions;
  };
  EXPECT_EQ(countSubmissions(1'000'000), 1U);
  EXPECT_EQ(countSubmissions(2'000'000'000), 3U);
}

TEST_P(Vulkan, AKernelThatAWatchdogWouldEndIsCutUp) {
  Floats x = iota(100'003);
  Outcome outcome = call(module, "device_heavy", x, 100'000'000'000);
  for (size_t index = 0; index < x.size(); ++index)
    x[index] += index % 2 ? 40 : 20;
  EXPECT_TRUE(outcome.getFloats() == x);
  EXPECT_EQ(outcome.statistics.dispatches, 6U);
  EXPECT_EQ(outcome.statistics.submissions, 7U);
}

TEST_P(Vulkan, CommandBuffersAreReusedWhenSizesRepeat) {
  auto countReused = [&](const Floats &x) {
    Outcome outcome = call(module, "device_loop", x, 4);
    EXPECT_EQ(outcome.getFloats()[0], x[0] + 40);
    return outcome.statistics.reused_submissions;
  };
  EXPECT_EQ(countReused({1, 2}), 0U);
  EXPECT_EQ(countReused({3, 4}), 1U);
  EXPECT_EQ(countReused({5, 6, 7}), 0U);
  EXPECT_EQ(countReused({8, 9}), 1U);
}

TEST_P(Vulkan, ResultsStayOnTheDeviceForAnyModule) {
  // The larger takes over the call's buffer, and the smaller is a copy.
  for (size_t length : {1000, 1'000'000}) {
    Outcome first = callWith({.keep_on_device = true}, module, "device_loop",
                             Floats(length, 1), 1);
    EXPECT_EQ(first.statistics.downloaded_bytes, 0U);
    EXPECT_EQ(graft_result_tensor(first.results[0].get())->data, nullptr);

    std::array<const GraftResult *, 2> kept = {first.results[0].get()};
    GraftCallOptions options = {.input_results = kept.data()};
    Outcome second =
        callWith(options, loadOnDevice(getParts()), "device_loop", {}, 2);
    EXPECT_EQ(second.statistics.uploaded_bytes, 0U);
    EXPECT_EQ(second.getFloats().back(), 61);
    EXPECT_EQ(callWith(options, load(), "count_up", {}, 2).getFloats()[0], 13);

    call(module, "device_loop", Floats(length, 7), 3);
    module = loadOnDevice(getParts());
    EXPECT_EQ(first.getFloats().back(), 21);
  }
}

TEST_P(Vulkan, VariablesStayOnTheDevice) {
  Outcome saved = call(module, "device_advance", {}, 1);
  EXPECT_EQ(saved.statistics.uploaded_bytes, 0U);
  EXPECT_THAT(call(module, "peek", {}, 0).getFloats(), ElementsAre(20, 40));

  call(module, "assign", Floats(1000, 1), 0);
  for (int count = 0; count < 3; ++count) {
    GraftStatistics counts = call(module, "device_advance", {}, 2).statistics;
    EXPECT_EQ(counts.uploaded_bytes + counts.downloaded_bytes, 0U);
  }
  EXPECT_EQ(call(module, "peek", {}, 0).getFloats().back(), 121);
}

TEST_P(Vulkan, AProfilerHearsOfEachKernel) {
  std::vector<std::string> nodes;
  GraftProfiler listen = [](void *list, const GraftKernelTime *time) {
    EXPECT_TRUE(time->on_device);
    EXPECT_GT(time->seconds, 0);
    static_cast<decltype(nodes) *>(list)->emplace_back(time->node);
  };
  for (int count = 0; count < 2; ++count) {
    callWith({.profiler = listen, .profiler_data = &nodes}, module,
             "device_heavy", iota(1000), 1);
    call(module, "device_heavy", iota(1000), 1);
  }
  EXPECT_THAT(nodes, ElementsAre("first", "second", "first", "second"));
}

TEST_P(Vulkan, LargeTensorsSpanBatchesAndRowsOfWorkgroups) {
  Floats x = iota(9'000'001);
  Floats sums = call(module, "device_loop", x, 1).getFloats();
  for (size_t index = 0; index < x.size(); ++index)
    x[index] += index % 2 ? 20 : 10;
  EXPECT_TRUE(sums == x);
}

TEST_P(Vulkan, EmptyTensorsNeedNoDispatchButStillBind) {
  Outcome outcome = call(module, "device_loop", {}, 3);
  EXPECT_THAT(outcome.getFloats(), ElementsAre());
  EXPECT_EQ(outcome.statistics.dispatches, 0U);
  EXPECT_EQ(call(module, "device_gather", {}, 0).message,
            "node 'gather': index 0 is not in [0, 0)");
}

TEST_P(Vulkan, HostBuffersAreUploadedAfreshAndDeviceValuesRead) {
  EXPECT_THAT(call(module, "device_read", {1, 2}, 5).getFloats(),
              ElementsAre(7));
  EXPECT_THAT(call(module, "device_read", {3, 4}, 6).getFloats(),
              ElementsAre(10));
}

TEST_P(Vulkan, ReturnsInputsAndConstants) {
  Outcome outcome = call(module, "aliases", {1}, 1);
  EXPECT_THAT(outcome.getFloats(0), ElementsAre(1));
  EXPECT_THAT(outcome.getFloats(1), ElementsAre(10, 20));
  EXPECT_EQ(outcome.statistics.submissions, 0U);
}

TEST_P(Vulkan, ManyWordsGoInABuffer) {
  EXPECT_THAT(call(module, "device_words", {}, 3).getFloats(),
              ElementsAre(120));
}

TEST_P(Vulkan, AShadersCheckFailsOnlyItsOwnCall) {
  Outcome outcome = call(module, "device_gather", {4, 5}, -3);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_CHECK_FAILED);
  EXPECT_EQ(outcome.message, "node 'gather': index -3 is not in [0, 2)");
  EXPECT_THAT(call(module, "device_gather", {4, 5}, 1).getFloats(),
              ElementsAre(5));
}

TEST_P(Vulkan, TheEarlierFailureIsReported) {
  EXPECT_THAT(call(module, "device_gather_then_fail", {4}, 1).message,
              HasSubstr("node 'gather'"));
  EXPECT_EQ(call(module, "device_gather_then_fail", {4}, 0).message,
            "the host failed");
}

TEST_P(Vulkan, ATensorPastTheBufferRangeIsAnError) {
  for (int64_t bytes : {int64_t{1} << 32, INT64_MAX})
    EXPECT_THAT(call(module, "device_allocate", {}, bytes).message,
                HasSubstr("allows at most"));
  EXPECT_THAT(call(module, "device_loop", {0}, 1).getFloats(), ElementsAre(10));
}

TEST_P(Vulkan, CancellingDropsQueuedWork) {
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

TEST_P(Vulkan, OneModuleServesManyCallers) {
  std::vector<std::jthread> callers;
  for (float start : {1.0F, 2.0F, 3.0F})
    callers.emplace_back([this, start] {
      for (int count = 0; count < 20; ++count)
        ASSERT_THAT(call(module, "device_loop", {start}, 5).getFloats(),
                    ElementsAre(start + 50));
    });
}

TEST_P(Vulkan, AForkedChildGetsAnErrorInsteadOfHanging) {
  ASSERT_EQ(call(module, "device_loop", {0}, 1).message, "");
  EXPECT_TRUE(succeedsInChild([&] {
    int code = call(module, "device_loop", {0}, 1).code;
    module.reset();
    return code == GRAFT_ERROR_DEVICE;
  }));
}

} // namespace graft::test
