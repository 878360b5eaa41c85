// Sliding windows over tensors of the shape `[N, spatial..., C]`.

#ifndef GRAFT_DIALECT_TG_TRANSFORMS_PATCHES_H
#define GRAFT_DIALECT_TG_TRANSFORMS_PATCHES_H

#include "graft/Dialect/TG/Transforms/Expr.h"

namespace mlir::graft {

using Integers = SmallVector<int64_t>;

/// How a window slides along one axis.
struct Slide {
  /// The size of the axis, its padding, and the window's number of elements.
  Expr size, low, high, taps;
  int64_t stride, dilation;

  Expr span() const { return (taps - 1) * dilation + 1; }
  /// The number of windows.
  Expr count() const { return (size + low + high - span() + stride) / stride; }
};

using Slides = SmallVector<Slide, 3>;

Expr padSpatially(Expr x, Expr padding, ArrayRef<Slide> slides);

/// `[N, spatial..., C]` as `[N, windows..., taps..., C]`.
Expr extractPatches(Expr x, Expr padding, ArrayRef<Slide> slides);

/// The transpose of `extractPatches`: adds each element to the position that it
/// would have come from.
Expr addPatches(Expr patches, ArrayRef<Slide> slides);

} // namespace mlir::graft

#endif // GRAFT_DIALECT_TG_TRANSFORMS_PATCHES_H
