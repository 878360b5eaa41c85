#include "graft/Dialect/TG/IR/Sizes.h"

#include "Folding.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tg {

Value matchSize(Value value) {
  if (auto narrowing = value.getDefiningOp<CastOp>();
      narrowing && getElementTypeOrSelf(value).isSignlessInteger(32))
    value = narrowing.getInput();
  return value.getDefiningOp<DimOp>() ? value : Value();
}

bool isSizeOf(OpFoldResult size, Value tensor, int64_t axis) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant >= 0 && *constant == getShape(tensor)[axis];
  auto dim = cast<Value>(size).getDefiningOp<DimOp>();
  return dim && dim.getInput() == tensor && dim.getAxis() == axis;
}

bool areSameSize(Value lhs, Value rhs) {
  lhs = matchSize(lhs);
  rhs = matchSize(rhs);
  if (!lhs || !rhs)
    return false;
  auto dim = rhs.getDefiningOp<DimOp>();
  return isSizeOf(lhs, dim.getInput(), dim.getAxis());
}

static bool isKnownNonNegative(Value value, int depth) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant.isNonNegative();
  if (matchSize(value))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto holds = [&](Value x) { return isKnownNonNegative(x, depth - 1); };
  if (isa<MaxOp>(op))
    return llvm::any_of(op->getOperands(), holds);
  return isa<MinOp, DivOp, FloorDivOp>(op) &&
         llvm::all_of(op->getOperands(), holds);
}

bool isKnownNonNegative(Value value) {
  return isSigned(getElementTypeOrSelf(value)) &&
         isKnownNonNegative(value, /*depth=*/3);
}

OpFoldResult matchIota(Value vector) {
  Type element = getElementTypeOrSelf(vector);
  if (!element.isSignlessInteger(32) && !element.isSignlessInteger(64))
    return {};
  if (DenseIntElementsAttr constant;
      matchPattern(vector, m_Constant(&constant)))
    return llvm::equal(constant, llvm::seq<uint64_t>(constant.size()))
               ? Builder(vector.getContext()).getI64IntegerAttr(constant.size())
               : OpFoldResult();
  if (auto iota = vector.getDefiningOp<IotaOp>())
    return iota.getMixedSizes().front();
  // As in TensorFlow, a count that a graph holds as i32 must fit.
  auto conversion = vector.getDefiningOp<CastOp>();
  return conversion ? matchIota(conversion.getInput()) : OpFoldResult();
}

static bool hasStaticShape(Value value) {
  return getTensorType(value).hasStaticShape();
}

/// The op that lays its operands end to end to make `tensor`, or null.
static Operation *getAssembler(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto concat = dyn_cast_if_present<ConcatOp>(op);
  auto reshape = dyn_cast_if_present<ReshapeOp>(op);
  if (!(concat && concat.getAxis() == 0) &&
      !(reshape && reshape.getSizes().empty()))
    return nullptr;
  return llvm::all_of(op->getOperands(), hasStaticShape) ? op : nullptr;
}

Value extractElement(OpBuilder &builder, Location location, Value tensor,
                     int64_t offset) {
  while (getRank(tensor) > 0) {
    Operation *assembler = getAssembler(tensor);
    if (!assembler)
      break;
    for (Value part : assembler->getOperands()) {
      tensor = part;
      int64_t count = getTensorType(part).getNumElements();
      if (offset < count)
        break;
      offset -= count;
    }
  }
  if (getRank(tensor) == 0)
    return tensor;
  Shape ones(getRank(tensor), 1);
  Shape starts = delinearize(offset, computeStrides(getShape(tensor)));
  Value element = builder.createOrFold<SliceOp>(location, tensor, ValueRange(),
                                                ValueRange(), ValueRange(),
                                                starts, ones, ones);
  return builder.createOrFold<ReshapeOp>(location, element,
                                         ArrayRef<OpFoldResult>());
}

//===----------------------------------------------------------------------===//
// Patterns that compute on vectors of sizes element by element
//===----------------------------------------------------------------------===//

/// Enough for the paddings of a tensor of rank 8.
static constexpr int64_t kMaxVectorElements = 16;

static bool isShortVector(Value value) {
  int64_t count = multiplySizes(getShape(value));
  return getElementTypeOrSelf(value).isInteger() && count > 0 &&
         count <= kMaxVectorElements;
}

/// Whether `value` was assembled from parts, of which one is a size or, beside
/// others, a constant. Taking other vectors apart would reveal nothing.
static bool holdsKnownElements(Value value) {
  if (!isShortVector(value) || getRank(value) == 0)
    return false;
  SmallVector<Operation *> pending = {getAssembler(value)};
  while (!pending.empty()) {
    Operation *assembler = pending.pop_back_val();
    if (!assembler)
      continue;
    for (Value part : assembler->getOperands()) {
      if (matchSize(part) || matchPattern(part, m_Constant()))
        return true;
      if (isShortVector(part))
        pending.push_back(getAssembler(part));
    }
  }
  return false;
}

/// Replaces `op` by the tensor of the scalars that `element` gives.
static LogicalResult assemble(PatternRewriter &rewriter, Operation *op,
                              function_ref<Value(Index)> element) {
  RankedTensorType type = getTensorType(op->getResult(0));
  auto reshape = [&](Value value, ArrayRef<int64_t> shape) {
    return rewriter.createOrFold<ReshapeOp>(op->getLoc(), value, ValueRange(),
                                            shape);
  };
  SmallVector<Value> parts;
  forEachIndex(type.getShape(), [&](Index index) {
    parts.push_back(reshape(element(index), {1}));
  });
  Value all = rewriter.createOrFold<ConcatOp>(op->getLoc(), parts, 0);
  rewriter.replaceOp(op, reshape(all, type.getShape()));
  return success();
}

/// The element of `tensor` at `index`, after broadcasting.
static Value extractAt(OpBuilder &builder, Location location, Value tensor,
                       Index index) {
  int64_t offset = 0;
  for (auto [size, position] :
       llvm::zip_equal(getShape(tensor), index.take_back(getRank(tensor))))
    offset = offset * size + (size == 1 ? 0 : position);
  return extractElement(builder, location, tensor, offset);
}

static LogicalResult splitSlice(SliceOp op, PatternRewriter &rewriter) {
  if (!holdsKnownElements(op.getInput()) || !isShortVector(op) ||
      !op.isStaticallyInBounds())
    return failure();
  return assemble(rewriter, op, [&](Index index) {
    Shape source(index);
    for (auto [position, start, stride] :
         llvm::zip_equal(source, op.getStaticStarts(), op.getStaticStrides()))
      position = start + position * stride;
    return extractAt(rewriter, op.getLoc(), op.getInput(), source);
  });
}

static LogicalResult splitGather(GatherOp op, PatternRewriter &rewriter) {
  DenseIntElementsAttr indices;
  if (getRank(op.getInput()) != 1 || !holdsKnownElements(op.getInput()) ||
      !isShortVector(op) ||
      !matchPattern(op.getIndices(), m_Constant(&indices)))
    return failure();
  auto isInBounds = [&](const APInt &index) {
    return index.ult(getShape(op.getInput()).front());
  };
  if (!llvm::all_of(indices, isInBounds))
    return failure();
  auto next = indices.begin();
  return assemble(rewriter, op, [&](Index) {
    return extractElement(rewriter, op.getLoc(), op.getInput(),
                          (*next++).getSExtValue());
  });
}

static LogicalResult splitProduct(ReduceOp op, PatternRewriter &rewriter) {
  Value input = op.getInput();
  if (op.getKind() != Reduction::prod || op.getType().getRank() != 0 ||
      !holdsKnownElements(input))
    return failure();
  Value product = extractElement(rewriter, op.getLoc(), input, 0);
  for (int64_t offset :
       llvm::seq<int64_t>(1, getTensorType(input).getNumElements()))
    product = rewriter.createOrFold<MulOp>(
        op.getLoc(), product,
        extractElement(rewriter, op.getLoc(), input, offset));
  rewriter.replaceOp(op, product);
  return success();
}

namespace {
struct SplitElementwise : OpTraitRewritePattern<ElementwiseTrait> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isShortVector(op->getResult(0)) ||
        !llvm::all_of(op->getOperands(), isShortVector) ||
        llvm::none_of(op->getOperands(), holdsKnownElements))
      return failure();
    return assemble(rewriter, op, [&](Index index) {
      auto scalars = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return extractAt(rewriter, op->getLoc(), operand, index);
      });
      Operation *scalarOp = rewriter.clone(*op);
      scalarOp->setOperands(scalars);
      Value result = scalarOp->getResult(0);
      result.setType(RankedTensorType::get({}, getElementTypeOrSelf(result)));
      return result;
    });
  }
};
} // namespace

void TGDialect::getCanonicalizationPatterns(RewritePatternSet &results) const {
  results.add(splitSlice).add(splitGather).add(splitProduct);
  results.add<SplitElementwise>(getContext());
}

} // namespace mlir::graft::tg
