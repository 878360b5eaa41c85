#include "graft/Kernels/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::graft::kernel {

static void buildBody(ScalarBuilder &b, Region &region, size_t rank,
                      BodyBuilder body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&region);
  for (size_t axis = 0; axis < rank; ++axis)
    block->addArgument(b.getIndexType(), b.getLoc());
  YieldOp::create(b, body(block->getArguments()));
}

GenerateOp buildGenerate(ScalarBuilder &b, ArrayType type, ValueRange extents,
                         BodyBuilder body) {
  auto op = GenerateOp::create(b, type, extents, /*stack=*/false);
  buildBody(b, op.getRegion(), extents.size(), body);
  return op;
}

Value buildReduce(ScalarBuilder &b, Combiner combiner, Type type,
                  ValueRange extents, BodyBuilder body) {
  auto op = ReduceOp::create(b, type, combiner, extents);
  buildBody(b, op.getRegion(), extents.size(), body);
  return op;
}

Value buildFromElements(ScalarBuilder &b, Type element, ValueRange elements) {
  return FromElementsOp::create(b, ArrayType::get(elements.size(), element),
                                elements, /*stack=*/false);
}

void buildCheck(ScalarBuilder &b, Value condition, const Twine &message,
                ValueRange values) {
  if (matchPattern(condition, m_One()))
    return;
  Values wide;
  for (Value value : values)
    wide.push_back(b.toI64(value));
  CheckOp::create(b, condition, b.getStringAttr(message), wide);
}

static arith::AtomicRMWKind getArithKind(Combiner combiner, Type type) {
  using Kind = arith::AtomicRMWKind;
  bool real = isa<FloatType>(getElementTypeOrSelf(type));
  switch (combiner) {
  case Combiner::add:
    return real ? Kind::addf : Kind::addi;
  case Combiner::mul:
    return real ? Kind::mulf : Kind::muli;
  case Combiner::min:
    return real ? Kind::minimumf : Kind::mins;
  case Combiner::max:
    return real ? Kind::maximumf : Kind::maxs;
  case Combiner::umin:
    return type.isInteger(1) ? Kind::andi : Kind::minu;
  case Combiner::umax:
    return type.isInteger(1) ? Kind::ori : Kind::maxu;
  }
  llvm_unreachable("unknown combiner");
}

TypedAttr getIdentity(Combiner combiner, Type type) {
  OpBuilder builder(type.getContext());
  return arith::getIdentityValueAttr(getArithKind(combiner, type), type,
                                     builder, builder.getUnknownLoc());
}

Value buildCombine(ScalarBuilder &b, Combiner combiner, Value lhs, Value rhs) {
  return arith::getReductionOp(getArithKind(combiner, lhs.getType()), b,
                               b.getLoc(), lhs, rhs);
}

Value inlineBody(ScalarBuilder &b, Block &body, ValueRange indices,
                 IRMapping &mapping,
                 function_ref<Value(ReduceOp)> expandReduce) {
  mapping.map(body.getArguments(), indices);
  for (Operation &op : body.without_terminator()) {
    auto reduce = dyn_cast<ReduceOp>(op);
    if (reduce && expandReduce) {
      Value expanded = expandReduce(reduce);
      mapping.map(reduce.getResult(), expanded);
      continue;
    }
    // A body may be copied many times with one mapping, and cloning takes a
    // block argument that is already mapped to be replaced.
    op.walk([&](Block *block) {
      for (Value argument : block->getArguments())
        mapping.erase(argument);
    });
    b.clone(op, mapping);
  }
  Value yielded = cast<YieldOp>(body.getTerminator()).getValue();
  return yielded ? mapping.lookupOrDefault(yielded) : Value();
}

void forEachPoint(ScalarBuilder &b, ValueRange extents,
                  function_ref<void(ValueRange)> visit) {
  int64_t count = getConstantProduct(extents).value_or(0);
  for (int64_t offset = 0; offset < count; ++offset)
    visit(b.delinearize(b.index(offset), extents));
}

Value unrollReduce(ScalarBuilder &b, ReduceOp reduce, IRMapping &mapping) {
  Value total;
  forEachPoint(b, reduce.getExtents(), [&](ValueRange indices) {
    Value term = inlineBody(b, *reduce.getBody(), indices, mapping);
    total = total ? buildCombine(b, reduce.getCombiner(), total, term) : term;
  });
  return total ? total
               : arith::ConstantOp::create(
                     b, getIdentity(reduce.getCombiner(), reduce.getType()));
}

Values buildRoutineBuffers(ScalarBuilder &b, RoutineOp routine, Memory memory) {
  Values buffers;
  for (auto [number, result, count] :
       llvm::enumerate(routine.getResults(), routine.getCounts())) {
    buffers.push_back(
        number < routine.getInits().size()
            ? Value(ClaimOp::create(b, result.getType(), memory,
                                    routine.getInits()[number], count))
            : AllocOp::create(b, result.getType(), memory, count));
  }
  routine->replaceAllUsesWith(buffers);
  return buffers;
}

Captures::Captures(Operation *kernel, ValueRange extents) {
  SetVector<Value> used(extents.begin(), extents.end());
  getUsedValuesDefinedAbove(kernel->getRegions(), used);
  for (Value value : used) {
    if (isArray(value))
      arrays.push_back(value);
    else if (matchPattern(value, m_Constant()))
      constants.push_back(value.getDefiningOp());
    else
      scalars.push_back(value);
  }
}

} // namespace mlir::graft::kernel
