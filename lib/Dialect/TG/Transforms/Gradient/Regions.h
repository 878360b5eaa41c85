// Changing what loops and branches carry.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_REGIONS_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_REGIONS_H

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

/// Replaces a loop or a conditional by one with the same regions and more
/// results. The caller makes the regions yield those.
Operation *appendResults(Operation *op, TypeRange types);

/// Replaces `loop` by one with more variables, which its body leaves unchanged.
WhileOp appendVariables(WhileOp loop, ValueRange inits);

void appendYielded(Block *block, ValueRange values);

/// The arguments and results in `owner` itself that `user` uses at any depth,
/// in the order of their definitions.
SmallVector<Value> getValuesTaken(Block *owner, Block *user);

void replaceUsesWithin(Block *block, Value from, Value to);

/// Erases the ops, loop variables and branches' results that nothing needs.
void eraseUnused(Block &block);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_REGIONS_H
