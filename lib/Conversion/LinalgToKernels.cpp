#include "graft/Conversion/Passes.h"
#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IR/EntryAttrs.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft {

#define GEN_PASS_DEF_LINALGTOKERNELSPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

using kernel::ArrayType;
using kernel::Combiner;

/// A tensor taken apart.
struct View {
  Value array;
  Values sizes;
};

bool isTensor(Type type) { return isa<RankedTensorType>(type); }

ArrayType getArrayType(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return ArrayType::get(tensor.hasStaticShape() ? tensor.getNumElements()
                                                : ShapedType::kDynamic,
                        tensor.getElementType());
}

/// The types that stand for `types`, whose scalars come before their tensors:
/// the scalars, then all arrays, then all sizes.
SmallVector<Type> flattenTypes(TypeRange types) {
  SmallVector<Type> flat = llvm::map_to_vector(types, [](Type type) -> Type {
    return isTensor(type) ? getArrayType(type) : type;
  });
  for (Type type : llvm::make_filter_range(types, isTensor))
    flat.append(cast<ShapedType>(type).getRank(),
                IndexType::get(type.getContext()));
  return flat;
}

std::optional<Combiner> matchCombiner(Operation *op) {
  using namespace arith;
  if (isa<AddFOp, AddIOp>(op))
    return Combiner::add;
  if (isa<MulFOp, MulIOp>(op))
    return Combiner::mul;
  if (isa<MinimumFOp, MinSIOp>(op))
    return Combiner::min;
  if (isa<MaximumFOp, MaxSIOp>(op))
    return Combiner::max;
  bool isBool = op->getResult(0).getType().isInteger(1);
  if (isa<MinUIOp>(op) || (isBool && isa<AndIOp>(op)))
    return Combiner::umin;
  if (isa<MaxUIOp>(op) || (isBool && isa<OrIOp>(op)))
    return Combiner::umax;
  return std::nullopt;
}

/// Copies a function's body, turning what is on tensors into kernels.
class Converter {
public:
  explicit Converter(func::FuncOp function) : b(function) {}

  LogicalResult convertRegion(Region &source, Region &target) {
    OpBuilder::InsertionGuard guard(b);
    Block &block = source.front();
    SmallVector<Type> types = flattenTypes(block.getArgumentTypes());
    Block *copy =
        b.createBlock(&target, target.end(), types,
                      SmallVector<Location>(types.size(), b.getLoc()));
    unflatten(block.getArguments(), copy->getArguments());
    for (Operation &op : block)
      convert(&op);
    return failure(refused);
  }

private:
  Value getScalar(Value source) const { return scalars.lookup(source); }

  Values getScalars(ValueRange sources) const {
    return llvm::map_to_vector(sources, [&](Value v) { return getScalar(v); });
  }

  Values flatten(ValueRange tensors) {
    Values flat;
    for (Value tensor : tensors) {
      Value array = views.at(tensor).array;
      ArrayType type = getArrayType(tensor.getType());
      flat.push_back(array.getType() == type
                         ? array
                         : kernel::CastOp::create(b, type, array));
    }
    for (Value tensor : tensors)
      llvm::append_range(flat, views.at(tensor).sizes);
    return flat;
  }

  void unflatten(ValueRange sources, ValueRange flat) {
    ValueRange sizes = flat.drop_front(sources.size());
    for (auto [source, value] : llvm::zip(sources, flat)) {
      if (!isTensor(source.getType())) {
        scalars.map(source, value);
        continue;
      }
      int64_t rank = cast<ShapedType>(source.getType()).getRank();
      set(source, value, sizes.take_front(rank));
      sizes = sizes.drop_front(rank);
    }
  }

  /// Records what `tensor` became. Its type overrides `sizes` where static.
  void set(Value tensor, Value array, Values sizes) {
    views[tensor] = {array, withStaticSizes(tensor, std::move(sizes))};
  }

  Values withStaticSizes(Value tensor, Values sizes = {}) {
    ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
    sizes.resize(shape.size());
    for (auto [size, known] : llvm::zip_equal(sizes, shape))
      if (ShapedType::isStatic(known))
        size = b.index(known);
    return sizes;
  }

  Value load(Value tensor, ValueRange indices) {
    const View &view = views.at(tensor);
    return kernel::LoadOp::create(b, view.array, indices, view.sizes);
  }

  void define(Value tensor, const Values &sizes, kernel::BodyBuilder body) {
    set(tensor,
        kernel::buildGenerate(b, getArrayType(tensor.getType()), sizes, body)
            .getResult(),
        sizes);
  }

  void refuse(Operation *op, const Twine &reason) {
    if (!refused)
      op->emitOpError(reason);
    refused = true;
  }

  void convert(Operation *op) {
    if (refused)
      return;
    b.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<arith::ConstantOp, linalg::IndexOp, tensor::CastOp, tensor::DimOp,
              tensor::EmptyOp, tensor::ExtractOp, tensor::FromElementsOp,
              tensor::ReshapeOp, kernel::RoutineOp, kernel::UseListOp,
              linalg::LinalgOp>([&](auto typed) { convertOp(typed); })
        .Default([&](Operation *) { convertOther(op); });
  }

  /// Handles control flow on tensors, and all ops on scalars.
  void convertOther(Operation *op) {
    Values operands, tensors;
    for (Value operand : op->getOperands()) {
      if (isTensor(operand.getType()))
        tensors.push_back(operand);
      else
        operands.push_back(getScalar(operand));
    }
    bool givesTensors = llvm::any_of(op->getResultTypes(), isTensor);
    if ((givesTensors || !tensors.empty()) &&
        !isa<scf::SCFDialect, func::FuncDialect>(op->getDialect()))
      return refuse(op, "has no form as a kernel");
    llvm::append_range(operands, flatten(tensors));

    OperationState state(op->getLoc(), op->getName(), operands,
                         flattenTypes(op->getResultTypes()), op->getAttrs());
    for (Region &region : op->getRegions()) {
      Region *copy = state.addRegion();
      if (!region.empty())
        (void)convertRegion(region, *copy);
    }
    unflatten(op->getResults(), b.OpBuilder::create(state)->getResults());
  }

  void convertOp(arith::ConstantOp op) {
    auto elements = dyn_cast<ElementsAttr>(op.getValue());
    if (!elements)
      return convertOther(op);
    Values sizes = withStaticSizes(op);
    if (auto splat = dyn_cast<SplatElementsAttr>(elements))
      return define(op, sizes, [&](ValueRange) {
        return arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
      });
    set(op, kernel::ConstantOp::create(b, getArrayType(op.getType()), elements),
        sizes);
  }

  void convertOp(kernel::UseListOp op) {
    auto call = kernel::UseListOp::create(
        b, flattenTypes(op.getResultTypes()), op.getOperationKind(),
        llvm::map_to_vector(op.getBuffers(),
                            [&](Value v) { return views.at(v).array; }),
        getScalars(op.getWords()));
    unflatten(op.getResults(), call.getResults());
  }

  void convertOp(linalg::IndexOp op) {
    scalars.map(op.getResult(), loopIndices[op.getDim()]);
  }

  void convertOp(tensor::CastOp op) {
    View view = views.at(op.getSource());
    set(op, view.array, view.sizes);
  }

  void convertOp(tensor::DimOp op) {
    std::optional<int64_t> axis = op.getConstantIndex();
    if (!axis)
      return refuse(op, "needs a constant axis");
    scalars.map(op.getResult(), views.at(op.getSource()).sizes[*axis]);
  }

  void convertOp(tensor::EmptyOp op) {
    Values sizes = withStaticSizes(op);
    for (auto [axis, size] : llvm::enumerate(sizes))
      if (!size)
        size = getScalar(op.getDynamicSize(axis));
    define(op, sizes,
           [&](ValueRange) { return b.zero(op.getType().getElementType()); });
  }

  void convertOp(tensor::ExtractOp op) {
    scalars.map(op.getResult(),
                load(op.getTensor(), getScalars(op.getIndices())));
  }

  void convertOp(tensor::FromElementsOp op) {
    // A list of indices is the shape for a reshape, which reads it directly.
    Type element = op.getType().getElementType();
    if (!element.isIndex())
      set(op,
          kernel::buildFromElements(b, element, getScalars(op.getElements())),
          {});
  }

  void convertOp(tensor::ReshapeOp op) {
    auto shape = op.getShape().getDefiningOp<tensor::FromElementsOp>();
    if (!shape)
      return refuse(op, "needs its shape from tensor.from_elements");
    set(op, views.at(op.getSource()).array, getScalars(shape.getElements()));
  }

  void convertOp(kernel::RoutineOp op) {
    Values counts = getScalars(op.getCounts());
    auto routine = kernel::RoutineOp::create(
        b,
        llvm::map_to_vector(op.getResultTypes(),
                            [](Type t) -> Type { return getArrayType(t); }),
        getScalars(op.getExtents()), getScalar(op.getCost()), counts,
        llvm::map_to_vector(op.getInits(),
                            [&](Value init) { return views.at(init).array; }),
        op.getHost());
    for (auto [tensor, array, count] :
         llvm::zip_equal(op.getResults(), routine.getResults(), counts))
      set(tensor, array, {count});

    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&routine.getRegion());
    for (Value argument : op.getBody()->getArguments())
      scalars.map(argument, body->addArgument(argument.getType(), b.getLoc()));
    for (Operation &nested : *op.getBody())
      convert(&nested);
  }

  /// The extent of each loop of `op`, from its output where that has the axis.
  Values getExtents(linalg::LinalgOp op) {
    Values extents(op.getNumLoops());
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isTensor(operand.get().getType()))
        continue;
      for (auto [result, size] :
           llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                           views.at(operand.get()).sizes))
        if (auto loop = dyn_cast<AffineDimExpr>(result))
          extents[loop.getPosition()] = size;
    }
    return extents;
  }

  /// Copies the body of `op` for one point of its loops, but for `skipped`.
  void convertBody(linalg::LinalgOp op, Values indices, Operation *skipped) {
    loopIndices = std::move(indices);
    for (OpOperand &operand : op->getOpOperands()) {
      Value argument = op.getMatchingBlockArgument(&operand);
      if (argument.use_empty() || (skipped && op.isDpsInit(&operand)))
        continue;
      if (!isTensor(operand.get().getType())) {
        scalars.map(argument, getScalar(operand.get()));
        continue;
      }
      Values at;
      for (AffineExpr result : op.getMatchingIndexingMap(&operand).getResults())
        at.push_back(
            affine::expandAffineExpr(b, b.getLoc(), result, loopIndices, {}));
      scalars.map(argument, load(operand.get(), at));
    }
    for (Operation &nested : op.getBlock()->without_terminator())
      if (&nested != skipped)
        convert(&nested);
  }

  void convertOp(linalg::LinalgOp op) {
    Values extents = getExtents(op);
    if (op.getNumDpsInits() == 0) {
      kernel::buildGenerate(b, {}, extents, [&](ValueRange indices) {
        convertBody(op, indices, nullptr);
        return Value();
      });
      return;
    }
    AffineMap output = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
    if (op.getNumDpsInits() > 1 ||
        output != b.getMultiDimIdentityMap(extents.size())
                      .getSliceMap(0, op.getNumParallelLoops()))
      return refuse(op, "needs one output whose axes are its first loops");
    Value yielded = op.getBlock()->getTerminator()->getOperand(0);
    Value previous = op.getRegionOutputArgs().front();
    if (!previous.use_empty())
      return convertReduction(op, extents, previous, yielded);
    define(op->getResult(0), extents, [&](ValueRange indices) {
      convertBody(op, indices, nullptr);
      return scalars.lookupOrNull(yielded);
    });
  }

  void convertReduction(linalg::LinalgOp op, ValueRange extents, Value previous,
                        Value yielded) {
    Operation *combine = yielded.getDefiningOp();
    std::optional<Combiner> combiner =
        combine ? matchCombiner(combine) : std::nullopt;
    if (!combiner || !previous.hasOneUse() || *previous.user_begin() != combine)
      return refuse(op, "needs to combine its output with one term");
    Value term =
        combine->getOperand(combine->getOperand(0) == previous ? 1 : 0);

    Value start = op.getDpsInits()[0];
    auto fill = start.getDefiningOp<linalg::FillOp>();
    TypedAttr filler;
    bool startsAtIdentity =
        fill && matchPattern(fill.value(), m_Constant(&filler)) &&
        filler == kernel::getIdentity(*combiner, term.getType());

    unsigned rank = op.getNumParallelLoops();
    define(op->getResult(0), extents.take_front(rank), [&](ValueRange indices) {
      Value total = kernel::buildReduce(
          b, *combiner, term.getType(), extents.drop_front(rank),
          [&](ValueRange reduced) {
            convertBody(op,
                        llvm::to_vector(llvm::concat<Value>(indices, reduced)),
                        combine);
            return scalars.lookupOrNull(term);
          });
      return startsAtIdentity ? total
                              : kernel::buildCombine(
                                    b, *combiner, load(start, indices), total);
    });
  }

  ScalarBuilder b;
  IRMapping scalars;
  DenseMap<Value, View> views;
  /// The indices of the linalg op whose body is being copied.
  Values loopIndices;
  bool refused = false;
};

/// Marks, among the values that stand for `ports`, the size of the last axis
/// that each complex one was given. Callers know nothing of it.
BitVector findPairSizes(TypeRange ports) {
  BitVector marks(ports.size());
  for (Type port : ports) {
    auto tensor = cast<ShapedType>(port);
    marks.resize(marks.size() + tensor.getRank());
    if (isa<ComplexType>(tensor.getElementType()))
      marks.push_back(true);
  }
  return marks;
}

struct LinalgToKernels : impl::LinalgToKernelsPassBase<LinalgToKernels> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    Region body;
    if (failed(Converter(function).convertRegion(function.getBody(), body)))
      return signalPassFailure();
    function.getBody().takeBody(body);
    Block &entry = function.front();
    if (auto signature = function->getAttrOfType<TypeAttr>(signatureAttrName)) {
      auto ports = cast<FunctionType>(signature.getValue());
      entry.eraseArguments(findPairSizes(ports.getInputs()));
      entry.back().eraseOperands(findPairSizes(ports.getResults()));
    }
    function.setType(FunctionType::get(&getContext(), entry.getArgumentTypes(),
                                       entry.back().getOperandTypes()));
  }
};

} // namespace
} // namespace mlir::graft
