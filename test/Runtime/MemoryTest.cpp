#include "Harness.h"

#include <dlfcn.h>
#include <malloc.h>
#include <set>

namespace graft::test {

static constexpr int64_t mebibyte = 1 << 20;

static size_t countHeapBytes() {
  // A sanitizer has a heap of its own.
  if (void *count =
          dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes"))
    return reinterpret_cast<size_t (*)()>(count)();
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

TEST(Memory, ALoopReusesTwoBuffersAndAWarmCallTakesNone) {
  Module module = load();
  GraftStatistics cold = call(module, "count_up", iota(100), 1000).statistics;
  EXPECT_EQ(cold.allocations, 1000U);
  EXPECT_EQ(cold.system_allocations, 2U);
  EXPECT_EQ(
      call(module, "count_up", iota(100), 1000).statistics.system_allocations,
      0U);
}

TEST(Memory, LargeResultsAreRecycled) {
  Module module = load();
  Floats x(20 * mebibyte);
  EXPECT_EQ(call(module, "count_up", x, 2).statistics.system_allocations, 2U);
  EXPECT_EQ(call(module, "count_up", x, 2).statistics.system_allocations, 0U);
}

TEST(Memory, ResultsShareNothingAndOutliveTheModule) {
  Floats x = {1, 2, 3};
  Outcome outcome = call(load(), "aliases", x, 7);
  EXPECT_EQ(outcome.getFloats(0), x);
  EXPECT_THAT(outcome.getFloats(1), ElementsAre(10, 20));
  EXPECT_THAT(outcome.getFloats(2), ElementsAre(3));
  EXPECT_THAT(outcome.getFloats(3), ElementsAre(3));

  std::set<const void *> places = {x.data()};
  for (const Result &result : outcome.results) {
    void *data = graft_result_mutable_data(result.get());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % 64, 0U);
    EXPECT_TRUE(places.insert(data).second);
  }
  // The new buffer, and copies of the input, the constant and the duplicate.
  EXPECT_EQ(outcome.statistics.allocations, 4U);
}

TEST(Memory, ALaterCallLeavesAKeptResultAlone) {
  Module module = load();
  Outcome kept = call(module, "count_up", {0}, 1);
  EXPECT_THAT(call(module, "count_up", {5}, 3).getFloats(), ElementsAre(8));
  EXPECT_THAT(kept.getFloats(), ElementsAre(1));
}

TEST(Memory, AFailedCallsBuffersAreReclaimed) {
  Module module = load();
  auto fail = [&] { return call(module, "hold_and_fail", {}, mebibyte); };
  EXPECT_EQ(fail().statistics.system_allocations, 1U);
  EXPECT_EQ(fail().statistics.system_allocations, 0U);
  EXPECT_THAT(call(module, "aliases", {}, 0).getFloats(1), ElementsAre(10, 20));
}

TEST(Memory, ExhaustionIsAnError) {
  Module module = load();
  for (int64_t bytes : {int64_t{1} << 55, INT64_MAX, int64_t{-1}}) {
    Outcome outcome = call(module, "hold_and_fail", {}, bytes);
    EXPECT_EQ(outcome.code, GRAFT_ERROR_OUT_OF_MEMORY);
    EXPECT_THAT(outcome.message, HasSubstr("out of memory: a tensor needs"));
  }
  EXPECT_THAT(call(module, "count_up", {0}, 1).getFloats(), ElementsAre(1));
}

TEST(Memory, RetentionIsBounded) {
  Module module = load();
  size_t before = countHeapBytes();
  // Keeping a buffer of every size would take more than six times the largest.
  ASSERT_EQ(call(module, "grow", {}, 128 * mebibyte).message, "");
  EXPECT_LT(countHeapBytes(), before + 128 * mebibyte * 5);
  ASSERT_EQ(call(module, "grow", {}, 100).message, "");
  EXPECT_LT(countHeapBytes(), before + 65 * mebibyte);
}

TEST(Memory, AHundredThousandCallsLeakNothing) {
  Module module = load();
  auto callMany = [&](int rounds) {
    for (int count = 0; count < rounds; ++count) {
      EXPECT_EQ(call(module, "aliases", iota(count % 50), 0).code, 0);
      EXPECT_EQ(call(module, "count_up", iota(count % 50), 3).code, 0);
      EXPECT_EQ(call(module, "hold_and_fail", {}, count % 1000).code,
                GRAFT_ERROR_CHECK_FAILED);
      EXPECT_EQ(call(find(module, "aliases"), {}).code,
                GRAFT_ERROR_INVALID_ARGUMENT);
    }
    return countHeapBytes();
  };
  size_t warm = callMany(1000);
  EXPECT_LT(callMany(25'000), warm + 4096);
}

} // namespace graft::test
