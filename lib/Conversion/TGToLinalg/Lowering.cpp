#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {

RankedTensorType getSignlessType(Type type) {
  if (tg::isList(type))
    return RankedTensorType::get({}, kernel::ListType::get(type.getContext()));
  auto tensor = cast<RankedTensorType>(type);
  if (auto integer = dyn_cast<IntegerType>(tensor.getElementType()))
    return tensor.clone(
        IntegerType::get(type.getContext(), integer.getWidth()));
  return tensor;
}

std::string formatShape(size_t rank) {
  return "[" + llvm::join(SmallVector<StringRef>(rank, "{}"), ", ") + "]";
}

Lowering::Lowering(Operation *op, int64_t maxElements)
    : ScalarBuilder(op), maxElements(maxElements) {
  addAssertLowerings(*this);
  addControlFlowLowerings(*this);
  addElementwiseLowerings(*this);
  addFactorizationLowerings(*this);
  addIndexingLowerings(*this);
  addLinearAlgebraLowerings(*this);
  addListLowerings(*this);
  addRandomLowerings(*this);
  addReductionLowerings(*this);
  addScatterLowerings(*this);
  addSearchLowerings(*this);
  addShapeLowerings(*this);
  addSuppressionLowerings(*this);
}

LogicalResult Lowering::lowerBlock(Block &block) {
  Location outer = getLoc();
  for (Operation &op : block.without_terminator()) {
    auto rule = rules.find(op.getName().getTypeID());
    if (rule == rules.end())
      return mlir::emitError(op.getLoc())
             << "cannot compile '" << op.getName()
             << "': only typed tg ops can be lowered";
    setLoc(op.getLoc());
    if (failed(rule->second(&op, *this)))
      return failure();
  }
  setLoc(outer);
  return success();
}

Tensor Lowering::measure(Value value) {
  Tensor tensor{value, {}};
  for (auto [axis, size] : llvm::enumerate(tensor.type().getShape()))
    tensor.sizes.push_back(
        ShapedType::isStatic(size)
            ? Value(index(size))
            : tensor::DimOp::create(*this, value, static_cast<int64_t>(axis)));
  return tensor;
}

Tensor Lowering::conform(const Tensor &tensor, Type type) {
  RankedTensorType wanted = getSignlessType(type);
  Values sizes = tensor.sizes;
  Int fits = boolean(true);
  SmallVector<std::string> expected;
  for (auto [size, required] : llvm::zip_equal(sizes, wanted.getShape())) {
    bool isStatic = ShapedType::isStatic(required);
    expected.push_back(isStatic ? std::to_string(required) : "?");
    if (!isStatic)
      continue;
    fits = fits & (*this)(size).equals(required);
    size = index(required);
  }
  check(fits,
        "the shape " + formatShape(sizes.size()) + " does not fit [" +
            llvm::join(expected, ", ") + "]",
        tensor.sizes);
  if (tensor.type() == wanted)
    return {tensor.value, sizes};

  // Where the check is sure to fail, a direct cast would not verify.
  Value value = tensor.value;
  if (failed(verifyCompatibleShape(tensor.type(), wanted)))
    value = tensor::CastOp::create(
        *this,
        wanted.clone(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic)),
        value);
  return {tensor::CastOp::create(*this, wanted, value), sizes};
}

void Lowering::setResult(Operation *op, const Tensor &tensor) {
  set(op->getResult(0), conform(tensor, op->getResult(0).getType()));
}

void Lowering::define(Operation *op, ValueRange sizes, ElementFunction body) {
  Type element = getSignlessType(op->getResult(0).getType()).getElementType();
  setResult(op, generate(element, sizes, body));
}

Values Lowering::getSizes(ArrayRef<OpFoldResult> sources) {
  Values sizes;
  for (OpFoldResult source : sources) {
    if (auto constant = dyn_cast<Attribute>(source)) {
      sizes.push_back(index(cast<IntegerAttr>(constant).getInt()));
      continue;
    }
    Tensor holder = get(cast<Value>(source));
    Value &size = knownSizes[holder.value];
    if (!size) {
      // There, it dominates every later use of the same size.
      InsertionGuard guard(*this);
      setInsertionPointAfterValue(holder.value);
      size = toIndex(read(holder, {}));
    }
    sizes.push_back(size);
  }
  return sizes;
}

void Lowering::setSize(Value source, Value size) {
  Value holder = tensor::FromElementsOp::create(*this, source.getType(),
                                                Value(toI64(size)));
  set(source, {holder, {}});
  knownSizes[holder] = size;
}

void Lowering::forgetSizesWithin(Operation *op) {
  op->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      knownSizes.erase(argument);
  });
  op->walk([&](Operation *nested) {
    for (Value result : nested->getResults()) {
      knownSizes.erase(result);
      absorbedSizes.erase(result);
    }
  });
}

Value Lowering::read(const Tensor &tensor, ValueRange indices) {
  auto op = tensor::ExtractOp::create(*this, tensor.value, indices);
  sizesRead[op] = tensor.sizes;
  return op;
}

Values Lowering::broadcastIndices(ValueRange from, ValueRange indices,
                                  ValueRange sizes) {
  Values result;
  for (auto [own, position, size] :
       llvm::zip_equal(from, indices.take_back(from.size()),
                       sizes.take_back(from.size()))) {
    if (std::optional<int64_t> known = getConstant(own))
      result.push_back(*known == 1 ? Value(index(0)) : position);
    else
      result.push_back(select((*this)(own).equals(size), position, index(0)));
  }
  return result;
}

Value Lowering::readBroadcast(const Tensor &tensor, ValueRange indices,
                              ValueRange sizes) {
  return read(tensor, broadcastIndices(tensor.sizes, indices, sizes));
}

Value Lowering::broadcastSize(Value left, Value right, Int &compatible) {
  auto absorbs = [&](Value size, Value other) {
    return isSameSize(size, other) || getConstant(other) == 1 ||
           llvm::is_contained(absorbedSizes.lookup(size), other);
  };
  if (absorbs(left, right))
    return left;
  if (absorbs(right, left))
    return right;

  Int one = index(1);
  compatible = compatible & ((*this)(left).equals(right) | one.equals(left) |
                             one.equals(right));
  if (getConstant(left) || getConstant(right))
    return getConstant(left) ? left : right;
  Value size = select(one.equals(left), right, left);
  SmallVector<Value, 2> absorbed{left, right};
  absorbed.append(absorbedSizes.lookup(left));
  absorbed.append(absorbedSizes.lookup(right));
  // Forgetting costs only a check, and keeps long chains linear.
  constexpr size_t maxRemembered = 16;
  absorbed.truncate(std::min(absorbed.size(), maxRemembered));
  absorbedSizes[size] = absorbed;
  return size;
}

Values Lowering::broadcastSizes(ValueRange lhs, ValueRange rhs) {
  Values sizes = lhs.size() > rhs.size() ? lhs : rhs;
  Int compatible = boolean(true);
  for (auto [size, left, right] :
       llvm::zip(llvm::reverse(sizes), llvm::reverse(lhs), llvm::reverse(rhs)))
    size = broadcastSize(left, right, compatible);
  check(compatible,
        "the shapes " + formatShape(lhs.size()) + " and " +
            formatShape(rhs.size()) + " do not broadcast",
        llvm::to_vector(llvm::concat<Value>(lhs, rhs)));
  if (!llvm::equal(sizes, lhs, isSameSize) &&
      !llvm::equal(sizes, rhs, isSameSize))
    checkSizes(sizes);
  return sizes;
}

Tensor Lowering::require(const Tensor &tensor, ValueRange sizes,
                         StringRef name) {
  Int fits = boolean(true);
  for (auto [size, wanted] : llvm::zip_equal(tensor.sizes, sizes))
    fits = fits & (*this)(size).equals(wanted);
  std::string shape = formatShape(sizes.size());
  check(fits,
        "the " + name + " must have the shape " + shape + ", not " + shape,
        llvm::to_vector(llvm::concat<Value>(sizes, ValueRange(tensor.sizes))));
  return reshape(tensor, sizes);
}

void Lowering::checkSizes(ValueRange sizes) {
  Int valid = boolean(true), overflows = boolean(false), count = index(1);
  for (Value size : sizes) {
    valid = valid & ((*this)(size) >= 0);
    Values product;
    createOrFold<arith::MulUIExtendedOp>(product, toI64(count), toI64(size));
    overflows =
        overflows | (*this)(product[1]).differs(0) | ((*this)(product[0]) < 0);
    count = count * size;
  }
  std::string shape = "the shape " + formatShape(sizes.size());
  check(valid, shape + " has a negative size", sizes);
  check(overflows.equals(0) & (count <= maxElements),
        shape + " has too many elements for the target", sizes);
}

} // namespace mlir::graft
