// Loops that each element of a tensor leaves in its own time.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_ITERATION_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_ITERATION_H

#include "graft/Dialect/TG/Transforms/Expr.h"

namespace mlir::graft::tf {

/// One step for all elements: their next state, and whether each goes on.
struct Iteration {
  Exprs state;
  Expr continues;
};

/// Repeats `step` for each element that `starts`, until that element stops. The
/// state broadcasts to `starts`. `count` is the number of steps so far, in the
/// type of the first variable.
Exprs iterate(Expr starts, Exprs state,
              function_ref<Iteration(ArrayRef<Expr>, Expr count)> step);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_ITERATION_H
