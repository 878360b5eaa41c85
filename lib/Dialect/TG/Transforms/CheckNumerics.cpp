#include "Retyping.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "graft/Dialect/TG/Transforms/Passes.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_CHECKNUMERICSPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

namespace {

bool isInexact(Value value) {
  return isa<RankedTensorType>(value.getType()) &&
         isa<ComplexType, FloatType>(getElementTypeOrSelf(value));
}

/// The ops of one node share its location. Between them, a formula may well
/// pass an infinity that it then selects away.
bool leavesItsNode(Value result) {
  return llvm::any_of(result.getUsers(), [&](Operation *user) {
    return user->getLoc() != result.getLoc() || isa<func::ReturnOp>(user);
  });
}

/// Gives `loop` one more variable, its last, which counts the trips from 0.
void addTripCounter(WhileOp loop) {
  ExprBuilder b(loop);
  Value zero = b.index(0);
  SmallVector<Value> inits = loop.getInits();
  SmallVector<Type> types(loop.getResultTypes());
  inits.push_back(zero);
  types.push_back(zero.getType());
  auto counted = WhileOp::create(b.ops, types, inits);
  counted->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  for (auto [region, old] :
       llvm::zip(counted->getRegions(), loop->getRegions())) {
    region.takeBody(old);
    region.addArgument(zero.getType(), loop.getLoc());
  }
  loop->replaceAllUsesWith(counted.getResults().drop_back());
  loop.erase();

  YieldOp yield = counted.getYieldOp();
  b.ops.setInsertionPoint(yield);
  yield.getValuesMutable().append(
      Value(b.wrap(counted.getBody().getArguments().back()) + 1));
}

/// Appends the trip of each loop around `op`, outermost first.
void describeTrips(Operation *op, std::string &message,
                   SmallVectorImpl<Value> &values) {
  SmallVector<Value> trips;
  for (Region *region = op->getParentRegion(); region;
       region = region->getParentRegion())
    if (isa<WhileOp>(region->getParentOp()))
      trips.push_back(region->getArguments().back());
  for (auto [depth, trip] : llvm::enumerate(llvm::reverse(trips))) {
    message += depth == 0 ? " on trip {}" : ", inner trip {}";
    values.push_back(trip);
  }
}

/// Checks `value` just before `anchor`.
void check(Value value, Operation *anchor) {
  ExprBuilder b(anchor);
  b.ops.setLoc(value.getLoc());
  Expr x = b.wrap(value), flat = x.flatten(0, x.rank()), count = flat.size(0);
  Expr isFine = isFinite(real(flat));
  if (x.isComplex())
    isFine = isFine & isFinite(imag(flat));
  Expr first = select(isFine, count, b.iota(count)).reduceAll(Reduction::min);
  auto branches = IfOp::create(b.ops, TypeRange(), first < count);
  b.ops.setInsertionPointToEnd(branches.getElseBlock());
  YieldOp::create(b.ops, ValueRange());

  b.ops.setInsertionPointToEnd(branches.getThenBlock());
  Expr element = flat.gather(first, 0);
  SmallVector<Value> values{x.isComplex() ? select(isFinite(real(element)),
                                                   imag(element), real(element))
                                          : element};
  values.resize(1 + x.rank());
  for (int64_t axis : llvm::reverse(llvm::seq(x.rank()))) {
    Expr size = max(x.size(axis), 1);
    values[1 + axis] = first % size;
    first = first / size;
  }
  std::string message =
      "gave {} at index [" +
      llvm::join(SmallVector<StringRef>(x.rank(), "{}"), ", ") + "]";
  describeTrips(anchor, message, values);
  AssertOp::create(b.ops, b.boolean(false), message, values);
  YieldOp::create(b.ops, ValueRange());
}

struct CheckNumerics : impl::CheckNumericsPassBase<CheckNumerics> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    SmallVector<WhileOp> loops;
    function.walk([&](WhileOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, addTripCounter);

    Findings findings;
    SmallVector<std::pair<Value, Operation *>> checks;
    for (Value input : function.getArguments())
      if (isInexact(input) && !input.use_empty())
        checks.emplace_back(input, &function.front().front());
    function.walk([&](Operation *op) {
      for (Value result : op->getResults()) {
        if (!isInexact(result) || isa<ConstantOp>(op) || !leavesItsNode(result))
          continue;
        checks.emplace_back(result, op->getNextNode());
        findings.converted();
      }
    });
    for (auto [value, anchor] : checks)
      check(value, anchor);
    if (report)
      findings.report(function, "are checked for NaN and infinity");
  }
};

} // namespace
} // namespace mlir::graft::tg
