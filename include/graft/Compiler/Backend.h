#ifndef GRAFT_COMPILER_BACKEND_H
#define GRAFT_COMPILER_BACKEND_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::graft {

struct BackendOptions {
  enum class Target : uint8_t { CPU, Vulkan };
  enum class Stage : uint8_t { Linalg, Kernels, LLVM, Assembly, SPIRV, Module };

  Target target = Target::CPU;
  /// As for --tg-legalize-dtypes.
  std::string vulkanProfile = "default";
  /// As for Machine::create.
  std::string triple, cpu;
  int64_t maxHostElements = 16;
  bool sanitizesAddresses = false;
  Stage stopAt = Stage::Module;
};

/// Compiles a module of typed `tg` functions, which it uses up, and writes the
/// stage that `options` asks for. If `report` is given, it receives a list of
/// the kernels. Errors are diagnostics.
LogicalResult runBackend(ModuleOp module, const BackendOptions &options,
                         raw_ostream &output, raw_ostream *report);

} // namespace mlir::graft

#endif // GRAFT_COMPILER_BACKEND_H
