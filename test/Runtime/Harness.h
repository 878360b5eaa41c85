// Packs Inputs/program.c as a module, and calls it through the C API.

#ifndef GRAFT_TEST_RUNTIME_HARNESS_H
#define GRAFT_TEST_RUNTIME_HARNESS_H

#include "graft/module_format.h"
#include "graft/runtime.h"

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

namespace graft::test {

using testing::ElementsAre;
using testing::HasSubstr;
using Floats = std::vector<float>;
using Module = std::unique_ptr<GraftModule, decltype(&graft_module_free)>;
using Result = std::unique_ptr<GraftResult, decltype(&graft_result_free)>;

/// The parts of a module's file. The program's constant is {10, 20}.
struct Parts {
  Parts();
  std::string pack() const;

  uint32_t target = GRAFT_FORMAT_TARGET_CPU;
  std::string machine, code, weights;
};

/// Lets a test change a header and keep its checksum right.
void editHeader(std::string &file, void (*edit)(GraftModuleHeader &));

struct Outcome {
  /// Frees `error`.
  explicit Outcome(GraftError *error);

  Floats getFloats(size_t index = 0) const;

  /// 0 and empty on success.
  int code = 0;
  std::string message;
  std::vector<Result> results;
  GraftStatistics statistics = {};
};

Module load(const Parts &parts = {}, size_t threads = 1,
            const size_t *device = nullptr);
const GraftFunction *find(const Module &module, const char *name);

Outcome call(const GraftFunction *function,
             const std::vector<GraftTensor> &inputs,
             const GraftCancelFlag *cancel = nullptr);
Outcome call(const Module &module, const char *name, const Floats &x, int64_t n,
             const GraftCancelFlag *cancel = nullptr);
/// Fills in the options' size and statistics.
Outcome callWith(GraftCallOptions options, const Module &module,
                 const char *name, const Floats &x, int64_t n);

/// 0, 1, 2 and so on.
Floats iota(size_t length);

/// Runs `body` in a forked child, and returns whether it returned true.
bool succeedsInChild(const std::function<bool()> &body);

} // namespace graft::test

#endif // GRAFT_TEST_RUNTIME_HARNESS_H
