// The layouts and paddings that convolution and pooling share.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H

#include "Node.h"
#include "graft/Dialect/TG/Transforms/Patches.h"

namespace mlir::graft::tf {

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

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_WINDOW_H
