#include "Harness.h"

#include <thread>

using namespace std::chrono_literals;

namespace graft::test {
namespace {

using Flag =
    std::unique_ptr<GraftCancelFlag, decltype(&graft_cancel_flag_free)>;

Flag makeFlag() { return {graft_cancel_flag_create(), graft_cancel_flag_free}; }

Floats peek(const Module &module) {
  return call(module, "peek", {}, 0).getFloats();
}

/// A call that has the turn to assign, and keeps it until this is destroyed.
class EndlessCall {
public:
  explicit EndlessCall(const Module &module)
      : thread([&] {
          EXPECT_EQ(call(module, "advance", {}, INT64_MAX, flag.get()).code,
                    GRAFT_ERROR_CANCELLED);
        }) {
    // A call without trips notices its flag only if it has to wait.
    Flag set = makeFlag();
    graft_cancel_flag_set(set.get());
    while (call(module, "advance", {}, 0, set.get()).code !=
           GRAFT_ERROR_CANCELLED)
      std::this_thread::sleep_for(1ms);
  }

  ~EndlessCall() {
    graft_cancel_flag_set(flag.get());
    thread.join();
  }

private:
  Flag flag = makeFlag();
  std::thread thread;
};

TEST(Variables, AreListed) {
  Module module = load();
  ASSERT_EQ(graft_module_variable_count(module.get()), 1U);
  EXPECT_STREQ(graft_module_variable(module.get(), 0)->name, "v");
  EXPECT_EQ(graft_module_variable(module.get(), 1), nullptr);
}

TEST(Variables, LastWithinOneLoadUntilTheyAreReset) {
  Module module = load();
  call(module, "advance", {}, 2);
  EXPECT_THAT(call(module, "advance", {}, 3).getFloats(), ElementsAre(15, 25));
  EXPECT_THAT(peek(load()), ElementsAre(10, 20));
  EXPECT_EQ(graft_module_reset_variables(module.get()), nullptr);
  EXPECT_THAT(peek(module), ElementsAre(10, 20));
}

TEST(Variables, ShareNoMemoryWithResults) {
  Module module = load();
  for (const char *function : {"advance", "peek"}) {
    Outcome outcome = call(module, function, {}, 1);
    *static_cast<float *>(graft_result_mutable_data(outcome.results[0].get())) =
        0;
    EXPECT_THAT(peek(module), ElementsAre(11, 21));
  }
}

TEST(Variables, AnUnfinishedCallNeitherShowsNorDelaysReaders) {
  Module module = load();
  {
    EndlessCall endless(module);
    EXPECT_THAT(peek(module), ElementsAre(10, 20));
  }
  EXPECT_THAT(call(module, "advance", {}, 1).getFloats(), ElementsAre(11, 21));
}

TEST(Variables, AForkedChildDoesNotWaitForItsParentsCall) {
  Module module = load();
  EndlessCall endless(module);
  EXPECT_TRUE(succeedsInChild([&] {
    return call(module, "advance", {}, 1).getFloats() == Floats{11, 21};
  }));
}

} // namespace
} // namespace graft::test
