// What resizing, cropping and warping share. They compute positions in f32,
// step by step as TensorFlow does, since the rounding decides which pixels are
// read.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_IMAGE_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_IMAGE_H

#include "Positions.h"

namespace mlir::graft::tf {

inline Expr clampIndex(Expr index, Expr size) {
  return max(min(index, size - 1), 0);
}

inline Expr interpolate(Expr from, Expr to, Expr fraction) {
  return from + (to - from) * fraction;
}

/// The height and the width in `input`.
inline Exprs readNewSizes(Node &node, unsigned input) {
  Exprs sizes = node.integers(input, 2);
  node.check(min(sizes[0], sizes[1]) > 0,
             "the new size {} by {} is not positive", sizes);
  return sizes;
}

inline Expr readImages(Node &node, unsigned input) {
  Expr images = node.ranked(input, 4);
  node.check(min(images.size(1), images.size(2)) > 0,
             "cannot sample an image of {} by {} pixels",
             {images.size(1), images.size(2)});
  return images;
}

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_IMAGE_H
