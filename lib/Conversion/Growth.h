// Tensors that a loop grows by concatenation.

#ifndef GRAFT_LIB_CONVERSION_GROWTH_H
#define GRAFT_LIB_CONVERSION_GROWTH_H

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft {

/// Whether `op` adds to the end of something that a loop carries.
bool growsLoopVariable(tg::ConcatOp op);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_GROWTH_H
