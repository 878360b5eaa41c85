#ifndef GRAFT_DIALECT_TG_TRANSFORMS_CONVOLUTION_H
#define GRAFT_DIALECT_TG_TRANSFORMS_CONVOLUTION_H

#include "graft/Dialect/TG/Transforms/Patches.h"

namespace mlir::graft {

/// A padded convolution and its gradients, with the channels last and the
/// filter's sizes as `tg.conv` takes them. If the number of groups is not
/// constant, each must have one input channel.
class Convolution {
public:
  Convolution(ArrayRef<Expr> inputSizes, ArrayRef<Expr> filterSizes,
              ArrayRef<Slide> slides, Expr groups);

  Expr forward(Expr x, Expr filter) const;
  Expr inputGradient(Expr dy, Expr filter) const;
  Expr filterGradient(Expr x, Expr dy) const;

  Exprs inputSizes, filterSizes;
  Slides slides;
  Expr groups;

private:
  Expr convolve(Expr x, Expr filter, ArrayRef<int64_t> steps,
                ArrayRef<int64_t> spacing) const;
  Expr splitGroups(Expr x) const;
  Expr toColumns(Expr x) const;
  Expr takeFront(Expr x, ArrayRef<Expr> sizes) const;
  Integers aroundSpatial(ArrayRef<int64_t> before, int64_t first,
                         ArrayRef<int64_t> after) const;
  Expr convolveBackwards(Expr dy, Expr filter) const;
  bool hasPhases() const;
  Expr convolvePhase(Expr dy, Expr filter, ArrayRef<int64_t> starts,
                     ArrayRef<Expr> sizes) const;
  Expr convolveByPhases(Expr dy, Expr filter) const;
  Expr multiplyTaps(Expr dy, Expr filter) const;

  ExprBuilder &builder;
  int64_t spatialRank;
  Integers strides, dilations;
};

} // namespace mlir::graft

#endif // GRAFT_DIALECT_TG_TRANSFORMS_CONVOLUTION_H
