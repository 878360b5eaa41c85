// The layouts and sliding windows that convolution and pooling share.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H

#include "Node.h"

namespace mlir::graft::tf {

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

/// Presents a node's inputs and attributes with the channels last.
class Layout {
public:
  Layout(Node &node, int64_t spatialRank);

  int64_t rank() const { return std::ssize(order); }

  Expr input(unsigned input = 0) const;
  /// The sizes in an input that is a shape.
  Exprs shapeInput(unsigned input) const;
  /// An input that must have one element for each window and channel.
  Expr perWindowInput(unsigned input, Expr batch, ArrayRef<Slide> slides,
                      Expr channels) const;
  /// Returns a result to the node's own layout.
  Expr restore(Expr result) const;

  /// A positive number for each axis, which is 1 for the batch.
  Integers perAxis(StringRef name, ArrayRef<int64_t> list) const;
  /// The spatial entries of an attribute that is 1 for the channels too.
  Integers spatial(StringRef name) const;

  /// Slides over the spatial axes among `sizes`, padded as the node asks. The
  /// other lists start at the first spatial axis.
  Slides slide(ArrayRef<Expr> sizes, ArrayRef<Expr> taps,
               ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations) const;

private:
  void readExplicitPadding(Slides &slides) const;

  Node &node;
  /// For each axis here, the node's.
  Integers order;
};

Expr padSpatially(Expr x, Expr padding, ArrayRef<Slide> slides);

/// `[N, spatial..., C]` as `[N, windows..., taps..., C]`.
Expr extractPatches(Expr x, Expr padding, ArrayRef<Slide> slides);

/// The transpose of `extractPatches`: adds each element to the position that it
/// would have come from.
Expr addPatches(Expr patches, ArrayRef<Slide> slides);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H
