#include "Harness.h"

#include <cfloat>
#include <cstdlib>
#include <sched.h>
#include <thread>

namespace graft::test {

static Floats halved(Floats values) {
  for (float &value : values)
    value /= 2;
  return values;
}

TEST(Threads, EveryItemRunsOnce) {
  for (size_t threads : {1, 2, 3, 7}) {
    Module module = load({}, threads);
    for (size_t length : {0, 1, 2, 3, 8, 63, 1000, 4099})
      for (int64_t grain : {0, 1, 2, 5, 64, 999})
        ASSERT_EQ(call(module, "halve", iota(length), grain).getFloats(),
                  halved(iota(length)));
  }
}

TEST(Threads, SmallKernelsRunInline) {
  Module module = load({}, 2);
  EXPECT_EQ(call(module, "halve", iota(8), 8).statistics.parallel_kernels, 0U);
  EXPECT_EQ(call(module, "halve", iota(9), 8).statistics.parallel_kernels, 1U);
}

TEST(Threads, WorkersTakePartEvenAfterSleeping) {
  Module module = load({}, 4);
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(call(module, "halve_together", {2, 4, 6, 8}, 4).getFloats(),
                ElementsAre(1, 2, 3, 4));
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
}

TEST(Threads, WorkersFlushSubnormals) {
  EXPECT_THAT(
      call(load({}, 2), "halve_together", {FLT_MIN, FLT_MIN}, 2).getFloats(),
      ElementsAre(0, 0));
}

TEST(Threads, OneModuleServesManyCallers) {
  Module module = load({}, 3);
  std::vector<std::jthread> callers;
  for (size_t length : {100, 200, 300, 400})
    callers.emplace_back([&module, x = iota(length)] {
      for (int count = 0; count < 500; ++count)
        ASSERT_EQ(call(module, "halve", x, 4).getFloats(), halved(x));
    });
}

TEST(Threads, AForkedChildGetsWorkersOfItsOwn) {
  Module module = load({}, 2);
  auto usesTwoThreads = [&] {
    return call(module, "halve_together", {2, 4}, 2).getFloats() ==
           Floats{1, 2};
  };
  ASSERT_TRUE(usesTwoThreads());
  EXPECT_TRUE(succeedsInChild(usesTwoThreads));
}

TEST(Threads, TheDefaultFollowsTheEnvironmentThenAffinity) {
  EXPECT_TRUE(succeedsInChild([] {
    setenv("GRAFT_NUM_THREADS", "5", 1);
    return graft_module_threads(load({}, 0).get()) == 5 &&
           graft_module_threads(load({}, 3).get()) == 3;
  }));
  EXPECT_TRUE(succeedsInChild([] {
    unsetenv("GRAFT_NUM_THREADS");
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    return graft_module_threads(load({}, 0).get()) == 1;
  }));
}

} // namespace graft::test
