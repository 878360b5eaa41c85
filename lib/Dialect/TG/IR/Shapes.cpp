#include "graft/Dialect/TG/IR/Shapes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::graft::tg {

RankedTensorType getTypeWithSizes(ArrayRef<int64_t> sizes, Type elementType) {
  Shape shape = llvm::map_to_vector(sizes, [](int64_t size) {
    return size < 0 ? ShapedType::kDynamic : size;
  });
  return RankedTensorType::get(shape, elementType);
}

std::string formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_to_vector(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(sizes, ", ") + "]";
}

std::string formatShape(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked ? formatShape(ranked.getShape()) : "<unknown>";
}

bool areCompatible(Type lhs, Type rhs) {
  return getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs) &&
         succeeded(verifyCompatibleShape(lhs, rhs));
}

Type meetTypes(Type lhs, Type rhs) {
  auto left = dyn_cast<RankedTensorType>(lhs);
  auto right = dyn_cast<RankedTensorType>(rhs);
  if (!left || !right)
    return left ? lhs : rhs;
  Shape shape(left.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, right.getShape()))
    if (ShapedType::isDynamic(size))
      size = other;
  return left.clone(shape);
}

Type joinTypes(Type lhs, Type rhs) {
  if (lhs == rhs)
    return lhs;
  auto left = dyn_cast<RankedTensorType>(lhs);
  auto right = dyn_cast<RankedTensorType>(rhs);
  if (!left || !right || left.getRank() != right.getRank())
    return UnrankedTensorType::get(getElementTypeOrSelf(lhs));
  Shape shape(left.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, right.getShape()))
    if (size != other)
      size = ShapedType::kDynamic;
  return left.clone(shape);
}

int64_t addSizes(int64_t lhs, int64_t rhs) {
  if (ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs))
    return ShapedType::kDynamic;
  return llvm::checkedAdd(lhs, rhs).value_or(ShapedType::kDynamic);
}

int64_t multiplySizes(ArrayRef<int64_t> sizes) {
  if (llvm::is_contained(sizes, 0))
    return 0;
  int64_t product = 1;
  for (int64_t size : sizes)
    if (ShapedType::isDynamic(size) ||
        llvm::MulOverflow(product, size, product))
      return ShapedType::kDynamic;
  return product;
}

bool mayBroadcast(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  for (auto [left, right] : llvm::zip(llvm::reverse(lhs), llvm::reverse(rhs)))
    if (left != 1 && right != 1 && !mayBeEqual(left, right))
      return false;
  return true;
}

Shape broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  Shape shape(lhs);
  for (auto [size, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(rhs)))
    if (size == 1 || (ShapedType::isDynamic(size) && other != 1))
      size = other;
  return shape;
}

} // namespace mlir::graft::tg
