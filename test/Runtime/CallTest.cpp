#include "Harness.h"

#include <array>
#include <cfenv>
#include <cfloat>
#include <thread>

namespace graft::test {

TEST(Call, RunsALoop) {
  Module module = load();
  EXPECT_THAT(call(module, "count_up", {1, 2}, 5).getFloats(),
              ElementsAre(6, 7));
  EXPECT_THAT(call(module, "count_up", {}, 5).getFloats(), ElementsAre());
}

TEST(Call, FindsFunctionsAndInputsByName) {
  Module module = load();
  const GraftFunction *function = nullptr;
  for (const char *name : {"absent", static_cast<const char *>(nullptr)})
    EXPECT_THAT(
        Outcome(graft_module_find_function(module.get(), name, &function))
            .message,
        HasSubstr("'count_up', 'aliases'"));

  function = find(module, "matrix");
  size_t index = 0;
  EXPECT_EQ(graft_function_find_input(function, "n", &index), nullptr);
  EXPECT_EQ(index, 1U);
  EXPECT_EQ(Outcome(graft_function_find_input(function, "n:1", &index)).message,
            "there is no input named 'n:1'; the function takes 2 inputs "
            "('m:0', 'n:0')");
}

TEST(Call, NamesTheInputThatDoesNotFit) {
  Module module = load();
  const std::array<int64_t, 4> zeros = {};
  auto refusal = [&](GraftDType dtype, std::vector<int64_t> sizes,
                     const void *data) {
    return call(find(module, "matrix"),
                {{dtype, sizes.size(), sizes.data(), data},
                 {GRAFT_DTYPE_INT64, 0, nullptr, zeros.data()}})
        .message;
  };
  EXPECT_EQ(refusal(GRAFT_DTYPE_FLOAT32, {2, 3}, zeros.data()), "");
  EXPECT_EQ(refusal(GRAFT_DTYPE_INT32, {2, 3}, zeros.data()),
            "input 'm:0' has dtype int32, but must be float32");
  EXPECT_EQ(refusal(GRAFT_DTYPE_FLOAT32, {3}, zeros.data()),
            "input 'm:0' has shape [3], but must have shape [?, 3]");
  EXPECT_EQ(refusal(GRAFT_DTYPE_FLOAT32, {3, 2}, zeros.data()),
            "input 'm:0' has shape [3, 2], but must have shape [?, 3]");
  EXPECT_THAT(refusal(GRAFT_DTYPE_FLOAT32, {-2, 3}, zeros.data()),
              HasSubstr("impossible"));
  EXPECT_THAT(refusal(GRAFT_DTYPE_FLOAT32, {INT64_MAX, 3}, zeros.data()),
              HasSubstr("impossible"));
  EXPECT_THAT(refusal(GRAFT_DTYPE_FLOAT32, {2, 3}, nullptr),
              HasSubstr("no data"));
  EXPECT_THAT(refusal(GRAFT_DTYPE_FLOAT32, {2, 3},
                      reinterpret_cast<const char *>(zeros.data()) + 1),
              HasSubstr("not aligned"));
  EXPECT_THAT(call(find(module, "matrix"), {}).message,
              HasSubstr("takes 2 inputs ('m:0', 'n:0'), but was given 0"));
}

TEST(Call, FormatsAFailedCheckAndKeepsTheNodesNameAsText) {
  Outcome outcome = call(load(), "hold_and_fail", {1, 2}, 7);
  EXPECT_EQ(outcome.code, GRAFT_ERROR_CHECK_FAILED);
  EXPECT_EQ(outcome.message, "node '100%{}': -7 is not in [0, 2)");
  EXPECT_EQ(outcome.results[0], nullptr);
}

TEST(Call, EndsWhenCancelled) {
  Module module = load();
  GraftCancelFlag *flag = graft_cancel_flag_create();
  std::thread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    graft_cancel_flag_set(flag);
  });
  EXPECT_EQ(call(module, "count_up", {0}, INT64_MAX, flag).code,
            GRAFT_ERROR_CANCELLED);
  canceller.join();
  graft_cancel_flag_clear(flag);
  EXPECT_THAT(call(module, "count_up", {0}, 2, flag).getFloats(),
              ElementsAre(2));
  graft_cancel_flag_free(flag);
}

TEST(Call, FlushesSubnormalsAndRestoresTheCallersMode) {
  std::fesetround(FE_UPWARD);
  EXPECT_THAT(call(load(), "halve", {FLT_MIN}, 1).getFloats(), ElementsAre(0));
  EXPECT_THAT(call(load(), "count_up", {1e-20F}, 1).getFloats(),
              ElementsAre(1));
  volatile float smallest = FLT_MIN;
  EXPECT_GT(smallest / 2, 0);
  EXPECT_GT(smallest + 1, 1);
  std::fesetround(FE_TONEAREST);
}

TEST(Call, WritesOnlyTheStatisticsThatTheCallerKnows) {
  Module module = load();
  int64_t zero = 0, one = 1;
  std::array<GraftTensor, 2> inputs = {
      {{GRAFT_DTYPE_FLOAT32, 1, &zero}, {GRAFT_DTYPE_INT64, 0, nullptr, &one}}};
  GraftStatistics statistics = {
      .struct_size = offsetof(GraftStatistics, system_allocations),
      .system_allocations = 77};
  GraftCallOptions options = {sizeof(options), nullptr, &statistics};
  GraftResult *result = nullptr;
  EXPECT_EQ(graft_call(find(module, "count_up"), inputs.data(), inputs.size(),
                       &result, 1, &options),
            nullptr);
  graft_result_free(result);
  EXPECT_EQ(statistics.allocations, 1U);
  EXPECT_EQ(statistics.system_allocations, 77U);
}

} // namespace graft::test
