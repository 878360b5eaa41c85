#ifndef GRAFT_DIALECT_TG_TRANSFORMS_SHAPEREFINEMENT_H
#define GRAFT_DIALECT_TG_TRANSFORMS_SHAPEREFINEMENT_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tg {

/// Sees each op once its operands are refined, and says whether it changed it.
/// It may insert ops just before the op, and change or erase the op; all are
/// then visited again. Within a loop the op may be a copy that is thrown away,
/// so nothing outside its parent may be touched.
using RewriteHook = function_ref<FailureOr<bool>(Operation *)>;

/// Infers types and folds in one forward walk, since each needs the other, then
/// canonicalizes. See `--tg-infer-shapes`.
///
/// A hook may rewrite an op by what it has seen of others, such as a list's
/// read by its writes. It then counts in `revisions` each time that a later op
/// proves it wrong, and the loops around both are refined again.
LogicalResult refineShapes(func::FuncOp function, RewriteHook hook = nullptr,
                           const size_t *revisions = nullptr);

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_TRANSFORMS_SHAPEREFINEMENT_H
