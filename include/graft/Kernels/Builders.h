// Building and taking apart kernels, for the passes on either side of them.

#ifndef GRAFT_KERNELS_BUILDERS_H
#define GRAFT_KERNELS_BUILDERS_H

#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::kernel {

using BodyBuilder = function_ref<Value(ValueRange indices)>;

/// Emits a kernel. Without a `type` it has no result, and `body` returns null.
GenerateOp buildGenerate(ScalarBuilder &b, ArrayType type, ValueRange extents,
                         BodyBuilder body);

Value buildReduce(ScalarBuilder &b, Combiner combiner, Type type,
                  ValueRange extents, BodyBuilder body);

Value buildFromElements(ScalarBuilder &b, Type element, ValueRange elements);

/// Emits a check unless it is known to pass. `values` are integers or indices.
void buildCheck(ScalarBuilder &b, Value condition, const Twine &message,
                ValueRange values = {});

/// The value that `combiner` leaves any other unchanged with.
TypedAttr getIdentity(Combiner combiner, Type type);

/// Combines two scalars or two vectors.
Value buildCombine(ScalarBuilder &b, Combiner combiner, Value lhs, Value rhs);

/// Copies the body of a kernel or reduction to the insertion point with its
/// indices bound, and returns the copy of what it yields, if anything.
/// `expandReduce`, if given, stands in for copying each reduction.
Value inlineBody(ScalarBuilder &b, Block &body, ValueRange indices,
                 IRMapping &mapping,
                 function_ref<Value(ReduceOp)> expandReduce = nullptr);

/// Calls `visit` with constant indices for each point within constant extents.
void forEachPoint(ScalarBuilder &b, ValueRange extents,
                  function_ref<void(ValueRange)> visit);

/// Emits and combines every term of a reduction with constant extents.
Value unrollReduce(ScalarBuilder &b, ReduceOp reduce, IRMapping &mapping);

/// Emits the buffers that `routine` writes, and passes its results' uses to
/// them.
Values buildRoutineBuffers(ScalarBuilder &b, RoutineOp routine, Memory memory);

/// What the body of a kernel or routine takes from the host program.
struct Captures {
  Captures(Operation *kernel, ValueRange extents);
  explicit Captures(GenerateOp kernel)
      : Captures(kernel, kernel.getExtents()) {}

  Values arrays;
  /// The scalars that are not constants, extents included.
  Values scalars;
  SmallVector<Operation *> constants;
};

} // namespace mlir::graft::kernel

#endif // GRAFT_KERNELS_BUILDERS_H
