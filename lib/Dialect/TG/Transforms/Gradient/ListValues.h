#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_LISTVALUES_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_LISTVALUES_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::tg {

/// Turns each mutable list in `root` whose handle can be followed into a value
/// that loops and branches pass on, since gradients follow values. Its flags'
/// checks are lost.
void convertMutableLists(Operation *root);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_LISTVALUES_H
