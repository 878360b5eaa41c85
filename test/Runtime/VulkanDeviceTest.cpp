// What only a GPU shows: choosing it, its limits, its faults and its cache.

#include "MockGPU.h"
#include "VulkanFixture.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace graft::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

constexpr uint64_t mebibyte = uint64_t{1} << 20;

class VulkanDevice : public VulkanFixture {
protected:
  bool usesMock() const override { return true; }

  Outcome open(const Parts &parts) const {
    return Outcome(
        graft_module_open_device(loadOnDevice(parts).get(), nullptr));
  }

  std::string refuse(void (*edit)(GraftShader &)) const {
    Parts parts = getParts();
    editAddShader(parts, edit);
    return open(parts).message;
  }

  /// Swaps a shader's first SPIR-V capability for another.
  std::string refuseCapability(uint32_t capability) const {
    using namespace std::string_literals;
    Parts parts = getParts();
    parts.code.replace(parts.code.find("\x11\0\2\0\1\0\0\0"s) + 4, 4,
                       reinterpret_cast<const char *>(&capability), 4);
    return open(parts).message;
  }

  void expectToWork() const {
    EXPECT_THAT(call(module, "device_loop", {1}, 2).getFloats(),
                ElementsAre(21));
  }

  MockGPU &gpu = getMockGPU();
};

class VulkanLoss : public VulkanDevice {
protected:
  /// Vulkan says that a lost device's commands are no longer pending, but the
  /// layer takes their objects to be in use for ever.
  void TearDown() override {
    module.reset();
    std::istringstream objections(takeObjections());
    for (std::string line; std::getline(objections, line);)
      if (!line.starts_with(' '))
        EXPECT_THAT(line, testing::ContainsRegex("^VUID-vkDestroy.* in use"));
    VulkanDevice::TearDown();
  }
};

class VulkanCache : public VulkanDevice {
protected:
  void SetUp() override {
    VulkanDevice::SetUp();
    std::string pattern = testing::TempDir() + "graft-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    setenv("GRAFT_CACHE_DIR", folder.c_str(), 1);
  }

  void TearDown() override {
    fs::remove_all(folder);
    VulkanDevice::TearDown();
  }

  /// Runs a new copy of the module, and returns what its driver was given.
  size_t countLoadedBytes() {
    gpu.lastLoadedCacheBytes = 0;
    module = loadOnDevice(getParts());
    expectToWork();
    return gpu.lastLoadedCacheBytes;
  }

  std::vector<fs::path> listFiles() const {
    return {fs::directory_iterator(folder), {}};
  }

  fs::path folder;
};

} // namespace

//===----------------------------------------------------------------------===//
// Choosing, and limits
//===----------------------------------------------------------------------===//

TEST_F(VulkanDevice, TheDefaultIsDiscrete) {
  const char *name = nullptr;
  ASSERT_EQ(graft_module_open_device(load(getParts()).get(), &name), nullptr);
  std::vector<std::string> defaults;
  const GraftDevice *device = nullptr;
  size_t count = 0;
  for (; !graft_find_device(count, &device) && device; ++count)
    if (device->is_default)
      defaults.insert(defaults.end(), {device->name, device->kind});
  EXPECT_GT(count, 1U);
  EXPECT_THAT(defaults, ElementsAre(name, "discrete"));
}

TEST_F(VulkanDevice, ListsTheDevicesWhenOneIsMissing) {
  size_t number = 99;
  Outcome outcome = call(load(getParts(), 1, &number), "device_loop", {}, 0);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_DEVICE);
  EXPECT_THAT(outcome.message,
              AllOf(HasSubstr("no Vulkan device 99"), HasSubstr("Mock GPU")));
}

TEST_F(VulkanDevice, NamesAMissingFeatureAndHowToDoWithout) {
  gpu.hasFloat64 = false;
  EXPECT_THAT(refuseCapability(10),
              HasSubstr("needs the Vulkan feature shaderFloat64, which the "
                        "device 'Mock GPU' lacks; choose another device, or "
                        "compile with --vulkan-profile=minimal"));
  EXPECT_THAT(refuseCapability(4465),
              AllOf(HasSubstr("shaderDenormFlushToZeroFloat32"),
                    HasSubstr("--target=cpu")));
}

TEST_F(VulkanDevice, RefusesAShaderPastALimit) {
  EXPECT_THAT(refuse([](GraftShader &add) { add.workgroup_size = 257; }),
              HasSubstr("node 'add' needs workgroups of 257"));
  EXPECT_THAT(refuse([](GraftShader &add) { add.shared_bytes = 16385; }),
              HasSubstr("16385 bytes of shared memory"));
  EXPECT_THAT(refuse([](GraftShader &add) { add.buffer_count = 17; }),
              HasSubstr("17 storage buffers"));
  EXPECT_EQ(refuse([](GraftShader &add) {
              add.workgroup_size = 256;
              add.shared_bytes = 16384;
              add.buffer_count = 16;
            }),
            "");
}

TEST_F(VulkanDevice, ATensorMayFillTheBufferRange) {
  EXPECT_EQ(call(module, "device_allocate", {}, MockGPU::bufferBytes).code, 0);
  EXPECT_THAT(
      call(module, "device_allocate", {}, MockGPU::bufferBytes + 1).message,
      HasSubstr("allows at most 67108864"));
}

TEST_F(VulkanDevice, ManyTensorsShareOneAllocationThatTheHostCannotSee) {
  Outcome outcome = call(module, "device_fan_out", {1},
                         int64_t{5} * MockGPU::allocationCount);
  EXPECT_THAT(outcome.getFloats(), ElementsAre(11));
  EXPECT_EQ(gpu.allocatedBytes, 4 * mebibyte);
}

TEST_F(VulkanDevice, AWarmCallRecordsNothing) {
  expectToWork();
  uint64_t recorded = gpu.recordedCommandBuffers;
  expectToWork();
  EXPECT_GT(recorded, 0U);
  EXPECT_EQ(gpu.recordedCommandBuffers, recorded);
}

//===----------------------------------------------------------------------===//
// Faults
//===----------------------------------------------------------------------===//

TEST_F(VulkanDevice, RunningOutOfMemoryFailsOnlyTheCall) {
  gpu.availableBytes = 16 * mebibyte;
  call(module, "assign", Floats(1000, 3), 0);
  Outcome outcome = call(module, "device_fan_out", Floats(mebibyte), 5);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_OUT_OF_MEMORY);
  EXPECT_THAT(outcome.message, HasSubstr("out of device memory"));
  EXPECT_EQ(gpu.allocatedBytes, 4 * mebibyte);
  expectToWork();
  EXPECT_EQ(call(module, "peek", {}, 0).getFloats(), Floats(1000, 3));
}

TEST_F(VulkanDevice, IdleMemoryMakesWay) {
  gpu.availableBytes = 32 * mebibyte;
  for (int64_t size : {16, 20, 24})
    EXPECT_EQ(call(module, "device_allocate", {}, size << 20).message, "");
}

TEST_F(VulkanDevice, WeightsThatDoNotFitMayFitLater) {
  gpu.availableBytes = 0;
  EXPECT_EQ(call(module, "device_loop", {1}, 1).code,
            GRAFT_ERROR_OUT_OF_MEMORY);
  gpu.availableBytes = mebibyte;
  expectToWork();
}

TEST_F(VulkanLoss, ALostDeviceFailsOneCallAndIsOpenedAgain) {
  for (auto loss : {MockGPU::Loss::AtSubmit, MockGPU::Loss::AtWait}) {
    expectToWork();
    gpu.loss = loss;
    Outcome outcome = call(module, "device_loop", {1}, 600);
    EXPECT_EQ(outcome.code, GRAFT_ERROR_DEVICE);
    EXPECT_THAT(outcome.message, HasSubstr("the device was lost"));
    expectToWork();
  }
}

TEST_F(VulkanLoss, WhatALostDeviceHeldIsAnErrorToUse) {
  Floats x(1000, 1);
  call(module, "assign", x, 0);
  Outcome kept =
      callWith({.keep_on_device = true}, module, "device_loop", x, 1);
  gpu.loss = MockGPU::Loss::AtSubmit;
  ASSERT_EQ(call(module, "device_loop", {1}, 1).code, GRAFT_ERROR_DEVICE);

  EXPECT_THAT(
      Outcome(graft_result_read(kept.results[0].get(), x.data())).message,
      HasSubstr("lost with the device"));
  EXPECT_THAT(call(module, "peek", {}, 0).message,
              HasSubstr("reset the variables"));
  ASSERT_EQ(graft_module_reset_variables(module.get()), nullptr);
  EXPECT_THAT(call(module, "peek", {}, 0).getFloats(), ElementsAre(10, 20));
}

//===----------------------------------------------------------------------===//
// The pipeline cache
//===----------------------------------------------------------------------===//

TEST_F(VulkanCache, ServesTheNextLoad) {
  EXPECT_EQ(countLoadedBytes(), 0U);
  EXPECT_EQ(countLoadedBytes(), MockGPU::cacheBytes);
  EXPECT_EQ(listFiles().size(), 1U);
}

TEST_F(VulkanCache, ADamagedFileIsIgnoredAndReplaced) {
  countLoadedBytes();
  fs::path file = listFiles().at(0);
  for (size_t size : {0, 5, 60, 200}) {
    fs::resize_file(file, size);
    EXPECT_EQ(countLoadedBytes(), 0U);
  }
  std::fstream(file).seekp(50).put('!');
  EXPECT_EQ(countLoadedBytes(), 0U);
  EXPECT_EQ(countLoadedBytes(), MockGPU::cacheBytes);
}

TEST_F(VulkanCache, AFolderThatCannotBeMadeIsNoError) {
  std::ofstream(folder / "file") << "text";
  setenv("GRAFT_CACHE_DIR", (folder / "file" / "cache").c_str(), 1);
  countLoadedBytes();
  EXPECT_EQ(countLoadedBytes(), 0U);
}

TEST_F(VulkanCache, DropsOnlyItsOwnOldFilesWhenFull) {
  for (const char *name : {"graft-pipelines-1", "notes"}) {
    std::ofstream(folder / name).close();
    fs::resize_file(folder / name, 256 * mebibyte);
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() -
                                           std::chrono::hours(1));
  }
  countLoadedBytes();
  EXPECT_FALSE(fs::exists(folder / "graft-pipelines-1"));
  EXPECT_TRUE(fs::exists(folder / "notes"));
  EXPECT_EQ(countLoadedBytes(), MockGPU::cacheBytes);
}

} // namespace graft::test
