// Trading memory for work. A loop runs in segments of 1, 2, 3, ... trips, so
// there are about sqrt(2 n) segments of at most that many trips, whatever n
// turns out to be. Only their starts are saved, and the backward pass replays
// each.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SEGMENTS_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SEGMENTS_H

#include "graft/Dialect/TG/Transforms/Expr.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::tg {

/// Puts each loop that the request goes through in an outer loop over segments.
void segmentLoops(GradientOp request);

/// Whether `loop` is one of those inner loops.
bool isSegment(WhileOp loop);

/// A copy of `segment` that makes the same trips, and is no segment itself.
WhileOp replaySegment(WhileOp segment, ExprBuilder &builder, IRMapping &copies);

/// Makes all segments in `root` ordinary loops.
void forgetSegments(Operation *root);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_SEGMENTS_H
