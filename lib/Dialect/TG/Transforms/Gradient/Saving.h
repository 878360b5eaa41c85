// Giving a backward block the forward values that it uses.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SAVING_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SAVING_H

#include "mlir/IR/Block.h"

namespace mlir::graft::tg {

/// A loop's body or a branch, and the block that reverses it. That uses values
/// of `forward`, though it cannot see them. In a loop, its first argument is
/// the number of trips that are left.
struct Reversal {
  Block *forward, *backward;
};

/// Computes again what is cheap, and saves the rest: in a list with an element
/// for each trip, or as another result of the conditional.
void supplyForwardValues(Reversal reversal);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SAVING_H
