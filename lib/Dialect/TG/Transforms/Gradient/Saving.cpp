#include "Saving.h"

#include "Regions.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// What to save
//===----------------------------------------------------------------------===//

/// Stands for a size that is not known, in weighing one tensor against others.
static constexpr double kTypicalSize = 64;
/// How far back to look for cheaper values to save.
static constexpr int kMaxRecomputedDepth = 4;

static double estimateBytes(Value value) {
  // Keeping a list's old value would make each update copy it.
  if (isList(value.getType()))
    return std::numeric_limits<double>::infinity();
  Type element = getElementTypeOrSelf(value);
  double bytes = isa<ComplexType>(element)
                     ? 16
                     : std::max(element.getIntOrFloatBitWidth() / 8.0, 1.0);
  for (int64_t size : getShape(value))
    bytes *=
        ShapedType::isDynamic(size) ? kTypicalSize : static_cast<double>(size);
  return bytes;
}

/// Whether `op` takes no work, and gives nothing smaller than its operands.
static bool isView(Operation *op) {
  return isa<BroadcastToOp, ConstantOp, EnsureShapeOp, IotaOp, ReshapeOp,
             StopGradientOp, TransposeOp>(op);
}

static bool isCheap(Operation *op) {
  auto holdsIntegers = [](Value value) {
    return getElementTypeOrSelf(value).isInteger();
  };
  if (isa<DimOp, ListLengthOp>(op))
    return isMemoryEffectFree(op);
  // Floats may round differently the second time, and so decide differently.
  if (op->hasTrait<ElementwiseTrait>() && holdsIntegers(op->getResult(0)))
    return !isa<PhiloxOp>(op) && llvm::all_of(op->getOperands(), holdsIntegers);
  return isView(op) || (isa<AbsOp, AddOp, CastOp, ComplexOp, ConcatOp, GatherOp,
                            ImagOp, ListReadOp, MaxOp, MinOp, MulOp, NegOp,
                            PadOp, RealOp, SelectOp, SliceOp, SubOp>(op) &&
                        isMemoryEffectFree(op));
}

static Value getNext(BlockArgument variable) {
  Value next =
      variable.getOwner()->getTerminator()->getOperand(variable.getArgNumber());
  while (auto ensure = next.getDefiningOp<EnsureShapeOp>())
    next = ensure.getInput();
  return next;
}

/// What each trip adds to a loop variable that counts, if that is constant.
static std::optional<int64_t> matchStep(BlockArgument variable) {
  Operation *op = getNext(variable).getDefiningOp();
  if (!isa_and_present<AddOp, SubOp>(op) || op->getOperand(0) != variable ||
      getRank(op->getResult(0)) > 0)
    return std::nullopt;
  std::optional<int64_t> step = getConstantIntValue(op->getOperand(1));
  return step && isa<SubOp>(op) ? -*step : step;
}

/// The op that appends to a loop variable, which is then always the start of
/// its last value. Null for other variables.
static ConcatOp matchGrowth(BlockArgument variable) {
  auto concat = getNext(variable).getDefiningOp<ConcatOp>();
  return concat && concat.getInputs().front() == variable ? concat : nullptr;
}

namespace {
/// Splits the forward values that the backward block needs.
class Plan {
public:
  explicit Plan(Reversal reversal) : forward(reversal.forward) {
    if (isa<WhileOp>(forward->getParentOp()))
      findInvariants();
    for (Value value : getValuesTaken(forward, reversal.backward))
      require(value);
  }

  SmallVector<Value> saved;
  DenseSet<Operation *> recomputed;
  SmallVector<BlockArgument> counters;
  /// Growing variables, with their sizes along the axis that grows.
  SmallVector<DimOp> prefixes;

private:
  bool isAvailable(Value value) const {
    return value.getParentBlock() != forward || required.contains(value);
  }

  /// These move out of the backward loop later, whatever they cost.
  void findInvariants() {
    for (Operation &op : forward->without_terminator())
      if (op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
          llvm::all_of(op.getOperands(), [&](Value operand) {
            return isAvailable(operand) ||
                   invariants.contains(operand.getDefiningOp());
          }))
        invariants.insert(&op);
  }

  /// The bytes to save if `op` is computed again.
  double priceOperands(Operation *op, int depth) const {
    if (invariants.contains(op))
      return 0;
    if (!isCheap(op) || depth == 0)
      return std::numeric_limits<double>::infinity();
    double bytes = 0;
    for (Value operand : op->getOperands())
      bytes += price(operand, depth - 1);
    return bytes;
  }

  double price(Value value, int depth) const {
    if (isAvailable(value))
      return 0;
    if (auto variable = dyn_cast<BlockArgument>(value))
      return matchStep(variable) || matchGrowth(variable)
                 ? 0
                 : estimateBytes(value);
    return std::min(estimateBytes(value),
                    priceOperands(value.getDefiningOp(), depth));
  }

  void requireVariable(BlockArgument variable) {
    if (matchStep(variable))
      return counters.push_back(variable);
    ConcatOp concat = matchGrowth(variable);
    if (!concat)
      return saved.push_back(variable);
    auto front = OpBuilder::atBlockBegin(forward);
    prefixes.push_back(
        DimOp::create(front, concat.getLoc(), variable, concat.getAxis()));
    saved.push_back(prefixes.back());
  }

  void require(Value value) {
    if (isAvailable(value))
      return;
    required.insert(value);
    if (auto variable = dyn_cast<BlockArgument>(value))
      return requireVariable(variable);
    Operation *op = value.getDefiningOp();
    if (!isView(op) &&
        priceOperands(op, kMaxRecomputedDepth) >= estimateBytes(value))
      return saved.push_back(value);
    recomputed.insert(op);
    for (Value operand : op->getOperands())
      require(operand);
  }

  Block *forward;
  DenseSet<Operation *> invariants;
  DenseSet<Value> required;
};
} // namespace

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Scalars share an element of a list, which costs far more than one of them.
static constexpr size_t kMaxPackedScalars = 64;

namespace {
/// The values that one list keeps of each trip: one, or scalars of one type.
struct Record {
  Expr pack(ExprBuilder &b) const {
    Exprs all;
    for (Value value : values)
      all.push_back(b.wrap(value));
    return toListElement(all.size() == 1 ? all.front()
                                         : b.stack(all, all.front().dtype()));
  }

  Exprs unpack(Expr element) const {
    element = fromListElement(element, getElementTypeOrSelf(values.front()));
    return values.size() == 1 ? Exprs{element} : element.elements();
  }

  SmallVector<Value> values;
};
} // namespace

static SmallVector<Record> groupIntoRecords(ArrayRef<Value> saved) {
  SmallVector<Record> records;
  DenseMap<Type, size_t> open;
  for (Value value : saved) {
    if (isList(value.getType()) || getRank(value) > 0) {
      records.push_back({{value}});
      continue;
    }
    auto found = open.find(value.getType());
    if (found != open.end() &&
        records[found->second].values.size() < kMaxPackedScalars) {
      records[found->second].values.push_back(value);
      continue;
    }
    open[value.getType()] = records.size();
    records.push_back({{value}});
  }
  return records;
}

/// `b` inserts at the start of the backward block.
static void saveTrips(Reversal reversal, const Plan &plan, ExprBuilder &b,
                      IRMapping &restored) {
  auto loop = cast<WhileOp>(reversal.forward->getParentOp());
  SmallVector<Record> records = groupIntoRecords(plan.saved);
  ExprBuilder forward(loop);
  SmallVector<Value> inits{forward.index(0)};
  for (size_t count = records.size(); count > 0; --count)
    inits.push_back(createList(forward.index(0)));
  loop = appendVariables(loop, inits);
  ValueRange kept = loop.getResults().take_back(inits.size());
  reversal.backward->getParentOp()->setOperand(0, kept.front());

  forward.ops.setInsertionPoint(loop.getYieldOp());
  MutableArrayRef<OpOperand> next =
      loop.getYieldOp()->getOpOperands().take_back(inits.size());
  Expr count = forward.wrap(next.front().get());
  next.front().set(count + 1);
  Expr trip = b.wrap(reversal.backward->getArgument(0)) - 1;
  for (auto [record, growing, whole] :
       llvm::zip_equal(records, next.drop_front(), kept.drop_front())) {
    Value element = record.pack(forward);
    growing.set(forward.create<ListWriteOp>(growing.get(), count, element,
                                            /*grow=*/true));
    restored.map(record.values, record.unpack(b.create<ListReadOp>(
                                    element.getType(), whole, trip,
                                    ValueRange(), DenseI64ArrayAttr())));
  }

  for (BlockArgument counter : plan.counters) {
    Expr start = b.wrap(loop.getInits()[counter.getArgNumber()]);
    restored.map(counter,
                 Value(start + trip.cast(start.dtype()) * *matchStep(counter)));
  }
  for (DimOp size : plan.prefixes) {
    auto variable = cast<BlockArgument>(Value(size.getInput()));
    Expr last = b.wrap(loop.getResult(variable.getArgNumber()));
    restored.map(variable,
                 Value(last.sliceAlong(size.getAxis(), b.index(0),
                                       b.wrap(restored.lookup(Value(size))))));
  }
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

/// The type in which `value` leaves its branch. It lets the other branches give
/// something that costs nothing.
static Type getPassedType(Value value) {
  constexpr int64_t fewElements = 16;
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape() || type.getNumElements() <= fewElements)
    return value.getType();
  Shape shape(type.getShape());
  shape.front() = ShapedType::kDynamic;
  return type.clone(shape);
}

static Value createFiller(ExprBuilder &b, Type type) {
  if (isList(type))
    return createList(b.index(0), type);
  Exprs sizes;
  for (int64_t size : cast<ShapedType>(type).getShape())
    sizes.push_back(b.index(ShapedType::isDynamic(size) ? 0 : size));
  return b.scalar(b.ops.getF32FloatAttr(0))
      .cast(getElementTypeOrSelf(type))
      .broadcastTo(sizes);
}

static void saveBranch(Reversal reversal, const Plan &plan, ExprBuilder &b,
                       IRMapping &restored) {
  auto types = llvm::map_to_vector(plan.saved, getPassedType);
  Operation *conditional =
      appendResults(reversal.forward->getParentOp(), types);
  for (YieldOp yield : getYields(conditional)) {
    ExprBuilder end(yield);
    for (auto [value, type] : llvm::zip_equal(plan.saved, types))
      appendYielded(yield->getBlock(), yield->getBlock() == reversal.forward
                                           ? value
                                           : createFiller(end, type));
  }
  for (auto [value, result] : llvm::zip_equal(
           plan.saved, conditional->getResults().take_back(types.size())))
    restored.map(value, isList(value.getType())
                            ? Value(result)
                            : b.create<EnsureShapeOp>(value.getType(), result));
}

void supplyForwardValues(Reversal reversal) {
  eraseUnused(*reversal.backward);
  SmallVector<Value> taken =
      getValuesTaken(reversal.forward, reversal.backward);
  Plan plan(reversal);
  ExprBuilder b(&reversal.backward->front());
  b.ops.setLoc(reversal.forward->getParentOp()->getLoc());
  IRMapping restored;
  bool isLoop = isa<WhileOp>(reversal.forward->getParentOp());
  (isLoop ? saveTrips : saveBranch)(reversal, plan, b, restored);
  for (Operation &op : *reversal.forward)
    if (plan.recomputed.contains(&op))
      b.ops.clone(op, restored);
  for (Value value : taken)
    replaceUsesWithin(reversal.backward, value, restored.lookup(value));
}

} // namespace mlir::graft::tg
