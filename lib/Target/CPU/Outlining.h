// The functions that `kernel.run` calls, for kernels and routines alike.

#ifndef GRAFT_LIB_TARGET_CPU_OUTLINING_H
#define GRAFT_LIB_TARGET_CPU_OUTLINING_H

#include "graft/Kernels/Builders.h"
#include "graft/Support/RegionSet.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::cpu {

/// Makes a detached function, and moves the insertion point into it. It takes a
/// pointer for each result, then `captures`, which `mapping` gets, and then the
/// bounds of a range of items.
func::FuncOp startFunction(ScalarBuilder &b, StringRef name, size_t resultCount,
                           const kernel::Captures &captures,
                           IRMapping &mapping);

/// How many of `items` are worth a thread, if all take `work` instructions.
Value getGrain(Int items, Int work);

/// Keeps one of each distinct function in a module.
class FunctionSet {
public:
  explicit FunctionSet(ModuleOp module) : symbols(module) {}

  /// Takes a detached function, and returns the name to call.
  StringAttr insert(func::FuncOp function);

private:
  SymbolTable symbols;
  RegionSet bodies;
};

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_OUTLINING_H
