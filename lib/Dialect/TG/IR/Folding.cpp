#include "Folding.h"

#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft::tg {

/// Enough for the per-channel constants of a wide network.
static constexpr int64_t kMaxFoldedElements = 4096;

bool isSmallEnoughToFold(ArrayRef<int64_t> shape) {
  int64_t count = multiplySizes(shape);
  return ShapedType::isStatic(count) && count <= kMaxFoldedElements;
}

void forEachIndex(ArrayRef<int64_t> shape, function_ref<void(Index)> visit) {
  Shape index(shape.size(), 0);
  for (int64_t left = multiplySizes(shape); left > 0; --left) {
    visit(index);
    for (auto [position, size] : llvm::reverse(llvm::zip_equal(index, shape))) {
      if (++position < size)
        break;
      position = 0;
    }
  }
}

/// A dense copy of a small resource, or null.
static DenseElementsAttr load(DenseResourceElementsAttr resource) {
  ShapedType type = resource.getType();
  bool isSplat = false;
  // Dense attributes pack their bools, and resources do not.
  if (!isSmallEnoughToFold(type.getShape()) ||
      type.getElementType().isInteger(1) ||
      !DenseElementsAttr::isValidRawBuffer(type, resource.getData(), isSplat))
    return {};
  return DenseElementsAttr::getFromRawBuffer(type, resource.getData());
}

std::optional<Elements> Elements::read(Attribute constant) {
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(constant))
    constant = load(resource);
  auto dense = dyn_cast_if_present<DenseElementsAttr>(constant);
  if (!dense || !dense.getElementType().isIntOrFloat() ||
      !(dense.isSplat() || isSmallEnoughToFold(dense.getType().getShape())))
    return std::nullopt;
  return Elements(dense);
}

std::optional<SmallVector<Elements, 3>>
Elements::readAll(ArrayRef<Attribute> constants) {
  if (llvm::is_contained(constants, Attribute()))
    return std::nullopt;
  SmallVector<Elements, 3> all;
  for (Attribute constant : constants) {
    std::optional elements = read(constant);
    if (!elements)
      return std::nullopt;
    all.push_back(*elements);
  }
  return all;
}

APInt Elements::operator[](Index index) const {
  int64_t offset = 0;
  if (!isSplat())
    for (auto [size, position] :
         llvm::zip_equal(getShape(), index.take_back(getShape().size())))
      offset = offset * size + (size == 1 ? 0 : position);
  if (isa<FloatType>(values.getElementType()))
    return (*(values.value_begin<APFloat>() + offset)).bitcastToAPInt();
  return *(values.value_begin<APInt>() + offset);
}

Attribute generateConstant(RankedTensorType type, bool isSplat,
                           function_ref<std::optional<APInt>(Index)> element) {
  int64_t count = multiplySizes(type.getShape());
  if (!type.hasStaticShape() || ShapedType::isDynamic(count) ||
      (!isSplat && count > kMaxFoldedElements))
    return {};
  SmallVector<APInt> bits;
  bool isComplete = true;
  Shape ones(type.getRank(), 1);
  forEachIndex(isSplat && count > 0 ? ArrayRef(ones) : type.getShape(),
               [&](Index index) {
                 if (std::optional<APInt> value = element(index))
                   bits.push_back(*value);
                 else
                   isComplete = false;
               });
  if (!isComplete)
    return {};
  auto real = dyn_cast<FloatType>(type.getElementType());
  if (!real)
    return DenseElementsAttr::get(type, bits);
  return DenseElementsAttr::get(
      type, llvm::map_to_vector(bits, [&](const APInt &value) {
        return APFloat(real.getFloatSemantics(), value);
      }));
}

std::optional<Shape>
absorbConstants(ArrayRef<int64_t> fixed, MutableOperandRange values,
                function_ref<bool(ArrayRef<int64_t>)> accept) {
  Shape absorbed(fixed);
  SmallVector<Value> kept;
  unsigned next = 0;
  for (int64_t &entry : absorbed) {
    if (ShapedType::isStatic(entry))
      continue;
    Value value = values[next++].get();
    entry = getConstantIntValue(value).value_or(ShapedType::kDynamic);
    if (ShapedType::isDynamic(entry))
      kept.push_back(value);
  }
  if (kept.size() == values.size() || (accept && !accept(absorbed)))
    return std::nullopt;
  values.assign(kept);
  return absorbed;
}

bool areSizesOf(ArrayRef<int64_t> sizes, RankedTensorType type) {
  return llvm::equal(sizes, type.getShape(), [](int64_t size, int64_t known) {
    return ShapedType::isDynamic(size) ||
           (size >= 0 && mayBeEqual(size, known));
  });
}

bool areSizesOf(ArrayRef<OpFoldResult> sizes, Value tensor) {
  return llvm::equal(sizes, llvm::seq(getRank(tensor)),
                     [&](OpFoldResult size, int64_t axis) {
                       return isSizeOf(size, tensor, axis);
                     });
}

} // namespace mlir::graft::tg
