#include "Routine.h"
#include "Scan.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {

using kernel::Combiner;

Value countWindows(Lowering &b, Value size, Value window, int64_t stride,
                   int64_t dilation) {
  if (getConstant(window) == 1 && stride == 1)
    return size;
  Int span = (b(window) - 1) * dilation + 1;
  Value count =
      b.createOrFold<arith::DivSIOp>(b(size) - span + stride, b.index(stride));
  b.check((b(count) >= 0) & (b(window) > 0),
          "a window of {} elements does not fit an axis of {}", {span, size});
  return count;
}

Combiner getCombiner(tg::Reduction kind, Value source) {
  Type type = getElementTypeOrSelf(source);
  bool isUnsigned = type.isUnsignedInteger() || type.isInteger(1);
  switch (kind) {
  case tg::Reduction::sum:
    return Combiner::add;
  case tg::Reduction::prod:
    return Combiner::mul;
  case tg::Reduction::min:
    return isUnsigned ? Combiner::umin : Combiner::min;
  case tg::Reduction::max:
    return isUnsigned ? Combiner::umax : Combiner::max;
  }
  llvm_unreachable("unknown reduction");
}

namespace {

/// Reduces `term(element, kept indices, reduced indices)` over `axes`.
Tensor reduceAxes(Lowering &b, Combiner combiner, Type type,
                  const Tensor &input, ArrayRef<int64_t> axes,
                  function_ref<Value(Value, ValueRange, ValueRange)> term) {
  Values sizes, reducedSizes;
  for (auto [axis, size] : llvm::enumerate(input.sizes))
    (llvm::is_contained(axes, axis) ? reducedSizes : sizes).push_back(size);
  return b.reduce(combiner, type, sizes, reducedSizes,
                  [&](ValueRange kept, ValueRange reduced) {
                    Values at = kept;
                    for (auto [axis, index] : llvm::zip_equal(axes, reduced))
                      at.insert(at.begin() + axis, index);
                    return term(b.read(input, at), kept, reduced);
                  });
}

void lowerReduce(tg::ReduceOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  b.setResult(op, reduceAxes(b, getCombiner(op.getKind(), op.getInput()),
                             input.elementType(), input, op.getAxes(),
                             [](Value element, ValueRange, ValueRange) {
                               return element;
                             }));
}

void lowerScan(tg::ScanOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Combiner combiner = getCombiner(op.getKind(), op.getInput());
  size_t axis = op.getAxis();
  ValueRange sizes = input.sizes;
  if (isTiny({b.product(sizes), sizes[axis]})) {
    Value identity = arith::ConstantOp::create(
        b, kernel::getIdentity(combiner, input.elementType()));
    auto term = [&](ValueRange indices, ValueRange earlier) {
      Values at = indices;
      at[axis] = earlier.front();
      return b.select(b(at[axis]) <= indices[axis], b.read(input, at),
                      identity);
    };
    return b.setResult(
        op, b.reduce(combiner, input.elementType(), sizes, sizes[axis], term));
  }

  Values folded{b.product(sizes.take_front(axis)), sizes[axis],
                b.product(sizes.drop_front(axis + 1))};
  b.setResult(op,
              b.reshape(scan(b, combiner, b.reshape(input, folded)), sizes));
}

/// Finds the best value and then the lowest index that holds it: two plain
/// reductions, which vectorize and split like any other. As in TensorFlow, NaN
/// never wins, and index 0 does if nothing beats the type's finite bound.
void lowerArgReduce(tg::ArgReduceOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  auto axis = static_cast<int64_t>(op.getAxis());
  Type type = input.elementType();
  Combiner combiner = getCombiner(op.getKind(), op.getInput());
  b.check(b(input.sizes[axis]) > 0, "axis " + Twine(axis) + " is empty");

  auto bounded = [&](Value element) {
    auto real = dyn_cast<FloatType>(type);
    if (!real)
      return element;
    bool isMax = combiner == Combiner::max;
    Value bound = arith::ConstantFloatOp::create(
        b, real, APFloat::getLargest(real.getFloatSemantics(), isMax));
    Value beats = arith::CmpFOp::create(
        b, isMax ? arith::CmpFPredicate::OGT : arith::CmpFPredicate::OLT,
        element, bound);
    return b.select(beats, element, bound);
  };
  Tensor best = reduceAxes(
      b, combiner, type, input, axis,
      [&](Value element, ValueRange, ValueRange) { return bounded(element); });
  b.setResult(
      op, reduceAxes(b, Combiner::min, b.getI64Type(), input, axis,
                     [&](Value element, ValueRange kept, ValueRange reduced) {
                       Value x = bounded(element), y = b.read(best, kept);
                       Value isBest =
                           isa<FloatType>(type)
                               ? arith::CmpFOp::create(
                                     b, arith::CmpFPredicate::OEQ, x, y)
                               : Value(b(x).equals(y));
                       Int index = b.toI64(reduced.front());
                       return b.select(isBest, index,
                                       index.like(llvm::maxIntN(64)));
                     }));
}

void lowerReduceWindow(tg::ReduceWindowOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Values sizes, window;
  for (auto [size, extent, stride] :
       llvm::zip_equal(input.sizes, op.getWindow(), op.getStrides())) {
    window.push_back(b.index(extent));
    sizes.push_back(countWindows(b, size, window.back(), stride, 1));
  }
  b.setResult(
      op,
      b.reduce(getCombiner(op.getKind(), op.getInput()), input.elementType(),
               sizes, window, [&](ValueRange indices, ValueRange offsets) {
                 Values at;
                 for (auto [index, offset, stride] :
                      llvm::zip_equal(indices, offsets, op.getStrides()))
                   at.push_back(b(index) * stride + offset);
                 return b.read(input, at);
               }));
}

} // namespace

void addReductionLowerings(Lowering &lowering) {
  lowering.add(lowerArgReduce);
  lowering.add(lowerReduce);
  lowering.add(lowerReduceWindow);
  lowering.add(lowerScan);
}

} // namespace mlir::graft
