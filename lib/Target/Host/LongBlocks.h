// LLVM takes more than linear time over one function, so a very long host
// program is cut into parts.

#ifndef GRAFT_LIB_TARGET_HOST_LONGBLOCKS_H
#define GRAFT_LIB_TARGET_HOST_LONGBLOCKS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

/// Moves each run of `length` ops into a function of its own, in the blocks of
/// `entry` that hold at least two such runs. Returns those functions. Like
/// `entry`, they give a status first, and a `cf.assert` in them means to fail.
SmallVector<func::FuncOp> splitLongBlocks(func::FuncOp entry, size_t length,
                                          SymbolTable &symbols);

} // namespace mlir::graft

#endif // GRAFT_LIB_TARGET_HOST_LONGBLOCKS_H
