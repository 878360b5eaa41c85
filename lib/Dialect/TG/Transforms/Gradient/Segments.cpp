#include "Segments.h"

#include "Activity.h"
#include "Regions.h"

namespace mlir::graft::tg {

/// Marks a loop whose last variable counts down the trips that it may make.
static constexpr llvm::StringLiteral kSegmentAttr = "tg.segment";

static bool canReplay(WhileOp loop) {
  WalkResult walk = loop.walk([](Operation *op) {
    return op->getNumRegions() > 0 || isa<AssertOp, WatchOp>(op) ||
                   isMemoryEffectFree(op)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !walk.wasInterrupted();
}

static void segment(WhileOp loop) {
  ExprBuilder b(loop);
  SmallVector<Value> inits(loop.getInits());
  SmallVector<Type> types(loop.getResultTypes());
  inits.push_back(b.index(1));
  types.push_back(inits.back().getType());
  auto outer = WhileOp::create(b.ops, types, inits);
  loop.replaceAllUsesWith(outer.getResults().drop_back());

  IRMapping copies;
  copies.map(loop.getCond().getArguments(), outer.getCond().getArguments());
  b.ops.setInsertionPointToEnd(outer.getCondBlock());
  for (Operation &op : *loop.getCondBlock())
    b.ops.clone(op, copies);

  ValueRange variables = outer.getBody().getArguments();
  loop->moveBefore(outer.getBodyBlock(), outer.getBodyBlock()->end());
  loop->setOperands(variables.drop_back());
  loop = appendVariables(loop, variables.back());
  loop->setAttr(kSegmentAttr, b.ops.getUnitAttr());

  b.ops.setInsertionPoint(loop.getConditionOp());
  OpOperand &holds = loop.getConditionOp().getConditionMutable();
  holds.set(b.wrap(holds.get()) &
            (b.wrap(loop.getCond().getArguments().back()) > 0));
  b.ops.setInsertionPoint(loop.getYieldOp());
  OpOperand &left = loop.getYieldOp()->getOpOperands().back();
  left.set(b.wrap(left.get()) - 1);

  b.ops.setInsertionPointAfter(loop);
  SmallVector<Value> next(loop.getResults());
  next.back() = b.wrap(variables.back()) + 1;
  YieldOp::create(b.ops, next);
}

void segmentLoops(GradientOp request) {
  Activity activity(request);
  SmallVector<WhileOp> loops;
  request->getBlock()->walk([&](WhileOp loop) {
    if (llvm::none_of(loop.getBody().getArguments(), [&](Value variable) {
          return activity.isActive(variable);
        }))
      return;
    if (canReplay(loop))
      loops.push_back(loop);
    else
      emitWarning(loop.getLoc())
          << "this loop's trips cannot run twice, so its gradient keeps them "
             "all; draw its random numbers with stateless ops";
  });
  llvm::for_each(loops, segment);
}

bool isSegment(WhileOp loop) { return loop->hasAttr(kSegmentAttr); }

WhileOp replaySegment(WhileOp segment, ExprBuilder &builder,
                      IRMapping &copies) {
  auto replay = cast<WhileOp>(builder.ops.clone(*segment, copies));
  replay->removeAttr(kSegmentAttr);
  // The checks have passed, and would keep work alive that nothing else needs.
  replay.walk([](AssertOp check) { check.erase(); });
  // Counting is cheaper than the condition, and safe from how it rounds.
  OpBuilder::InsertionGuard guard(builder.ops);
  builder.ops.setInsertionPoint(replay.getConditionOp());
  replay.getConditionOp().setOperand(
      builder.wrap(replay.getCond().getArguments().back()) >
      builder.wrap(segment.getResults().back()));
  return replay;
}

void forgetSegments(Operation *root) {
  root->walk([](WhileOp loop) { loop->removeAttr(kSegmentAttr); });
}

} // namespace mlir::graft::tg
