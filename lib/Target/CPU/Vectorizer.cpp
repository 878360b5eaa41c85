#include "Vectorizer.h"

#include "ReductionLoops.h"

#include "graft/Kernels/Builders.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft::cpu {

using namespace kernel;

/// Independent sums that a long reduction keeps, to hide each one's latency.
constexpr int64_t reductionChains = 4;

Value KernelFrame::splat(Value scalar) const {
  return b.createOrFold<vector::BroadcastOp>(getVectorType(scalar.getType()),
                                             scalar);
}

static Value buildLaneNumbers(const KernelFrame &frame, Type element) {
  SmallVector<Attribute> numbers;
  for (int64_t lane = 0; lane < frame.laneCount; ++lane)
    numbers.push_back(frame.b.getIntegerAttr(element, lane));
  return arith::ConstantOp::create(
      frame.b, DenseElementsAttr::get(frame.getVectorType(element), numbers));
}

Value KernelFrame::buildMask(Value count) const {
  if (getConstant(count).value_or(0) >= laneCount)
    return {};
  Value limit = b.convert(b(count).min(laneCount), b.getI32Type());
  return b(buildLaneNumbers(*this, b.getI32Type())) < splat(limit);
}

void KernelFrame::forEachVector(Int begin, Int end, Int length,
                                function_ref<void(Value, Value)> body) const {
  Int tail = length % laneCount, tailBegin = length - tail;
  b.loop(begin, end.min(tailBegin), b.index(laneCount),
         [&](Int first) { body(first, {}); });
  b.when(tail.differs(0) & end.equals(length),
         [&] { body(tailBegin, buildMask(tail)); });
}

Vectorizer Vectorizer::nest() {
  Vectorizer child(frame);
  child.parent = this;
  child.laneIndex = laneIndex;
  child.mask = mask;
  return child;
}

void Vectorizer::bindUniform(ValueRange sources, ValueRange scalars) {
  for (auto [source, scalar] : llvm::zip_equal(sources, scalars))
    bind(source, {scalar});
}

void Vectorizer::bindLanes(Value index, Value first, Value activeLanes) {
  bind(index, {first, b.index(1)});
  laneIndex = index;
  mask = activeLanes;
}

Lanes Vectorizer::get(Value source) {
  for (Vectorizer *scope = this; scope; scope = scope->parent)
    if (auto known = scope->emitted.find(source); known != scope->emitted.end())
      return known->second;
  if (Value captured = frame.captures.lookupOrNull(source))
    return {captured};
  Lanes lanes = isa<scf::IfOp>(source.getDefiningOp())
                    ? emitBranch(cast<OpResult>(source))
                    : emit(source.getDefiningOp());
  bind(source, lanes);
  return lanes;
}

Value Vectorizer::toVector(Lanes lanes) {
  if (lanes.isVector())
    return lanes.value;
  Value first = frame.splat(lanes.value);
  if (!lanes.stride)
    return first;
  return b(buildLaneNumbers(frame, b.getIndexType())) *
             frame.splat(lanes.stride) +
         first;
}

Lanes Vectorizer::emit(Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op))
    return emitLoad(load);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return {reduceAlongLanes(this, reduce).front()};
  if (auto row = dyn_cast<RowOp>(op))
    return {emitRow(row)};

  SmallVector<Lanes> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return get(v); });
  bool uniform = llvm::all_of(operands, std::mem_fn(&Lanes::isUniform));
  if (!uniform)
    if (std::optional<Lanes> strided = emitStrided(op, operands))
      return *strided;

  Type type = isArray(op->getResult(0)) ? getPointerType(b)
                                        : op->getResult(0).getType();
  Values values = llvm::map_to_vector(operands, [&](Lanes operand) {
    return uniform ? operand.value : toVector(operand);
  });
  OperationState state(op->getLoc(), op->getName(), values,
                       uniform ? type : frame.getVectorType(type),
                       op->getAttrs());
  return {b.OpBuilder::create(state)->getResult(0)};
}

static Value getStride(ScalarBuilder &b, Lanes lanes) {
  return lanes.stride ? lanes.stride : b.index(0);
}

std::optional<Lanes> Vectorizer::emitStrided(Operation *op,
                                             ArrayRef<Lanes> operands) {
  if (!op->getResult(0).getType().isIndex() || operands.size() < 2 ||
      llvm::any_of(operands, std::mem_fn(&Lanes::isVector)))
    return std::nullopt;
  Lanes lhs = operands[operands.size() - 2], rhs = operands.back();
  Int left = b(lhs.value), leftStride = b(getStride(b, lhs));
  Value rightStride = getStride(b, rhs);
  if (isa<arith::AddIOp>(op))
    return Lanes{left + rhs.value, leftStride + rightStride};
  if (isa<arith::SubIOp>(op))
    return Lanes{left - rhs.value, leftStride - rightStride};
  if (isa<arith::MulIOp>(op) && (lhs.isUniform() || rhs.isUniform()))
    return Lanes{left * rhs.value, leftStride * rhs.value + left * rightStride};
  if (isa<arith::SelectOp>(op))
    return Lanes{b.select(operands[0].value, left, rhs.value),
                 b.select(operands[0].value, leftStride, rightStride)};
  return std::nullopt;
}

Lanes Vectorizer::getOffset(ValueRange indices, ValueRange sizes) {
  SmallVector<Lanes> parts =
      llvm::map_to_vector(indices, [&](Value v) { return get(v); });
  Values extents = frame.getExtents(sizes), firsts, strides;
  if (llvm::any_of(parts, std::mem_fn(&Lanes::isVector))) {
    Int offsets = b(frame.splat(b.index(0)));
    for (auto [part, extent] : llvm::zip_equal(parts, extents))
      offsets = offsets * frame.splat(extent) + toVector(part);
    return {offsets};
  }
  for (Lanes part : parts) {
    firsts.push_back(part.value);
    strides.push_back(getStride(b, part));
  }
  Value stride = b.linearize(strides, extents);
  return {b.linearize(firsts, extents),
          getConstant(stride) == 0 ? Value() : stride};
}

Value Vectorizer::getAddressRead(LoadOp load) {
  Value data = get(load.getArray()).value;
  return getAddress(b, data, load.getType(),
                    getOffset(load.getIndices(), load.getSizes()).value);
}

Value Vectorizer::load(Value address, Type element) {
  VectorType type = frame.getVectorType(getStorageType(element));
  auto alignment = static_cast<uint32_t>(getStorageBytes(element));
  Value stored = mask ? Value(LLVM::MaskedLoadOp::create(
                            b, type, address, mask, b.zero(type), alignment))
                      : LLVM::LoadOp::create(b, type, address, alignment);
  return fromStorage(b, stored, element);
}

Value Vectorizer::gather(Value data, Type element, Value offsets) {
  VectorType type = frame.getVectorType(getStorageType(element));
  Value stored = LLVM::masked_gather::create(
      b, type, getAddress(b, data, element, offsets),
      mask ? mask : frame.splat(b.boolean(true)), b.zero(type),
      static_cast<uint32_t>(getStorageBytes(element)));
  return fromStorage(b, stored, element);
}

Lanes Vectorizer::emitLoad(LoadOp load) {
  Value data = get(load.getArray()).value;
  Type element = load.getType();
  Lanes offset = getOffset(load.getIndices(), load.getSizes());
  if (offset.isUniform())
    return {loadElement(b, data, element, offset.value)};
  if (offset.isVector())
    return {gather(data, element, offset.value)};

  // A stride that is not known is nearly always 1, or 0 for a broadcast.
  auto contiguous = [&] {
    return Values{
        this->load(getAddress(b, data, element, offset.value), element)};
  };
  auto repeated = [&] {
    return Values{frame.splat(loadElement(b, data, element, offset.value))};
  };
  auto scattered = [&] {
    return Values{gather(data, element, toVector(offset))};
  };
  Int stride = b(offset.stride);
  return {b.branch(stride.equals(1), contiguous, [&] {
             return b.branch(stride.equals(0), repeated, scattered);
           }).front()};
}

Lanes Vectorizer::emitBranch(OpResult result) {
  auto op = cast<scf::IfOp>(result.getOwner());
  Value onTrue = op.thenYield().getOperand(result.getResultNumber());
  Value onFalse = op.elseYield().getOperand(result.getResultNumber());
  Lanes condition = get(op.getCondition());
  if (condition.isUniform()) {
    bool varies = laneIndex && frame.analysis.dependsOn(result, laneIndex);
    auto side = [&](Value source) {
      return Values{varies ? nest().getVector(source)
                           : nest().get(source).value};
    };
    return {b.branch(
                 condition.value, [&] { return side(onTrue); },
                 [&] { return side(onFalse); })
                .front()};
  }

  // A side with no active lane is skipped, since its scalar loads have no mask.
  auto side = [&](Value source, Value taken) {
    if (!op->isAncestor(source.getParentBlock()->getParentOp()))
      return getVector(source);
    Vectorizer scope = nest();
    scope.mask = mask ? b(mask) & taken : taken;
    Value any =
        vector::ReductionOp::create(b, vector::CombiningKind::OR, scope.mask);
    return b
        .branch(
            any, [&] { return Values{scope.getVector(source)}; },
            [&] {
              return Values{b.zero(frame.getVectorType(source.getType()))};
            })
        .front();
  };
  Value first = side(onTrue, condition.value);
  Value second = side(
      onFalse, b(condition.value).equals(b.zero(condition.value.getType())));
  return {b.select(condition.value, first, second)};
}

Value Vectorizer::accumulate(ReduceOp reduce, Value total) {
  auto product = reduce.getYielded().getDefiningOp<arith::MulFOp>();
  Value next;
  if (product && reduce.getCombiner() == Combiner::add) {
    Value lhs = getVector(product.getLhs()), rhs = getVector(product.getRhs());
    next = LLVM::FMulAddOp::create(b, lhs, rhs, total);
  } else {
    next = buildCombine(b, reduce.getCombiner(), total,
                        getVector(reduce.getYielded()));
  }
  // Where the lanes are different results, the inactive ones are never stored.
  bool lanesAreTerms = laneIndex.getParentBlock() == reduce.getBody();
  return mask && lanesAreTerms ? b.select(mask, next, total) : next;
}

/// Combines the lanes of `vector` pairwise.
static Value combineLanes(ScalarBuilder &b, Combiner combiner, Value vector) {
  int64_t count = cast<VectorType>(vector.getType()).getNumElements();
  for (int64_t half = count / 2; half > 0; half /= 2) {
    auto take = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          b, vector, vector, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = take(0);
    vector = buildCombine(b, combiner, low, take(half));
  }
  return vector::ExtractOp::create(b, vector, 0);
}

Values Vectorizer::reduceAlongLanes(ArrayRef<Vectorizer *> points,
                                    ReduceOp reduce) {
  KernelFrame &frame = points.front()->frame;
  ScalarBuilder &b = frame.b;
  Values extents = frame.getExtents(reduce.getExtents());
  Int length = b(extents.pop_back_val());
  int64_t lanes = frame.laneCount, count = std::ssize(points);
  int64_t copies = llvm::divideCeilSigned(reductionChains, count);
  if (getConstant(length).value_or(INT64_MAX) < copies * lanes)
    copies = 1;
  Value unrolledEnd = length - length % (copies * lanes);

  ReductionLoops loops(b, reduce, /*hasRoom=*/true);
  auto sweep = [&](ValueRange outer, ValueRange totals) {
    auto step = [&](Int first, ValueRange sums, Value active) {
      Values next;
      for (int64_t number = 0; number < std::ssize(sums); ++number) {
        Vectorizer term = points[number % count]->nest();
        term.bindUniform(reduce.getIndices().drop_back(), outer);
        term.bindLanes(reduce.getIndices().back(),
                       first + number / count * lanes, active);
        next.push_back(term.accumulate(reduce, sums[number]));
      }
      return next;
    };
    Values next = loops.loop(
        unrolledEnd, copies * lanes, totals,
        [&](Int first, ValueRange sums) { return step(first, sums, {}); });
    llvm::copy(b.loop(unrolledEnd, length, b.index(lanes),
                      ValueRange(next).take_front(count),
                      [&](Int first, ValueRange sums) {
                        return step(first, sums,
                                    frame.buildMask(length - first));
                      }),
               next.begin());
    return next;
  };

  Values totals = loops.run(extents, count, copies, lanes, sweep);
  for (Value &total : totals)
    total = combineLanes(b, reduce.getCombiner(), total);
  return totals;
}

Value Vectorizer::emitRow(RowOp row) {
  Type element = row.getType().getElementType();
  int64_t count = row.getType().getCount();
  Value data = allocateInFrame(b, getStorageType(element), count);
  frame.forEachVector(
      b.index(0), b.index(count), b.index(count),
      [&](Value first, Value active) {
        Vectorizer scope = nest();
        scope.bindLanes(row.getBody()->getArgument(0), first, active);
        Value vector = scope.getVector(row.getYielded());
        scope.store(vector, getAddress(b, data, element, first));
      });
  return data;
}

Value Vectorizer::getResultAddress() {
  GenerateOp kernel = frame.kernel;
  return getAddress(b, frame.output, kernel.getYielded().getType(),
                    getOffset(kernel.getIndices(), kernel.getExtents()).value);
}

void Vectorizer::store(Value vector, Value address) {
  auto alignment =
      static_cast<uint32_t>(getStorageBytes(getElementTypeOrSelf(vector)));
  Value stored = toStorage(b, vector);
  if (mask)
    LLVM::MaskedStoreOp::create(b, stored, address, mask, alignment);
  else
    LLVM::StoreOp::create(b, stored, address, alignment);
}

void Vectorizer::storeResult() {
  Value element = frame.kernel.getYielded(), address = getResultAddress();
  if (laneIndex)
    store(getVector(element), address);
  else
    storeElement(b, get(element).value, address, b.index(0));
}

} // namespace mlir::graft::cpu
