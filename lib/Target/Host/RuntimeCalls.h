#ifndef GRAFT_LIB_TARGET_HOST_RUNTIMECALLS_H
#define GRAFT_LIB_TARGET_HOST_RUNTIMECALLS_H

#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::graft {

/// What a module's entry points share.
struct ModuleTables {
  explicit ModuleTables(ModuleOp module)
      : symbols(module),
        hasShaders(!module.getOps<kernel::ShaderOp>().empty()) {}

  SymbolTable symbols;
  bool hasShaders;
  llvm::MapVector<Attribute, int64_t> constants;
  DenseMap<StringAttr, StringAttr> strings;
  /// The GraftTask of each CPU kernel.
  DenseMap<Operation *, func::FuncOp> tasks;
};

/// Gives `function` the signature of a GraftEntry, and rewrites its `kernel`
/// ops as uses of the runtime's ABI. Control flow stays structured: each place
/// where the call may have to return 1 gets a `cf.assert`.
void lowerToRuntimeCalls(func::FuncOp function, ModuleTables &tables);

} // namespace mlir::graft

#endif // GRAFT_LIB_TARGET_HOST_RUNTIMECALLS_H
