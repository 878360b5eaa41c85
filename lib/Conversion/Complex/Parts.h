// Complex arithmetic as formulas over pairs of real tensors.

#ifndef GRAFT_LIB_CONVERSION_COMPLEX_PARTS_H
#define GRAFT_LIB_CONVERSION_COMPLEX_PARTS_H

#include "graft/Dialect/TG/Transforms/Expr.h"

namespace mlir::graft {

/// The real and imaginary parts of a tensor. They have the same shape.
struct Parts {
  Expr re, im;

  /// Applies to each part something that only moves or adds elements.
  Parts map(function_ref<Expr(Expr)> move) const {
    return {move(re), move(im)};
  }

  /// From and to a real tensor with a last axis of 2, as they lie in memory.
  static Parts fromPairs(Expr pairs);
  Expr toPairs() const;
};

Parts operator*(Parts z, Parts w);
Parts operator/(Parts z, Parts w);
Parts multiplyMatrices(Parts z, Parts w);

/// `tg.reduce`, `tg.scan` and `tg.scatter` of the kind `prod`.
Parts multiplyAlong(Parts z, ArrayRef<int64_t> axes);
Parts multiplyCumulatively(Parts z, int64_t axis);
Parts multiplyRows(Parts z, Expr indices, Parts factors, bool drop);

/// Branch cuts are C's, and the sign of a zero chooses the side.
Parts acos(Parts z);
Parts acosh(Parts z);
Parts asin(Parts z);
Parts asinh(Parts z);
Parts atan(Parts z);
Parts atanh(Parts z);
Parts cos(Parts z);
Parts cosh(Parts z);
Parts exp(Parts z);
Parts expm1(Parts z);
Parts log(Parts z);
Parts log1p(Parts z);
Parts pow(Parts z, Parts w);
Parts rsqrt(Parts z);
Parts sigmoid(Parts z);
Parts sin(Parts z);
Parts sinh(Parts z);
Parts sqrt(Parts z);
Parts tan(Parts z);
Parts tanh(Parts z);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_COMPLEX_PARTS_H
