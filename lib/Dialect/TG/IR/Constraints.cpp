#include "Constraints.h"

#include "graft/Dialect/TG/IR/Shapes.h"

namespace mlir::graft::tg {

static bool isNegative(int64_t size) {
  return size < 0 && ShapedType::isStatic(size);
}

LogicalResult verifyAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitError() << "axis " << axis << " is out of range for rank "
                         << rank << "; use an axis in [0, " << rank << ")";
}

LogicalResult verifyShape(Operation *op, StringRef name, Value tensor,
                          ArrayRef<int64_t> shape) {
  if (llvm::equal(getShape(tensor), shape, mayBeEqual))
    return success();
  return op->emitError() << "the " << name << " must have the shape "
                         << formatShape(shape) << ", not "
                         << formatShape(getShape(tensor));
}

LogicalResult verifyReduction(Operation *op, Reduction kind, Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  if (isExtremum(kind) ? isa<ComplexType>(element) : element.isInteger(1))
    return op->emitError() << "cannot take the " << stringifyEnum(kind)
                           << " of elements of type " << element;
  return success();
}

static LogicalResult verifyCount(Operation *op, StringRef name, size_t count,
                                 ArrayRef<int64_t> list) {
  if (list.size() == count)
    return success();
  return op->emitError() << "expected " << count << " " << name << " but got "
                         << formatShape(list);
}

LogicalResult verifyMixedList(Operation *op, StringRef name, size_t count,
                              ArrayRef<int64_t> fixed, ValueRange values) {
  size_t gaps = llvm::count_if(fixed, ShapedType::isDynamic);
  if (gaps != values.size())
    return op->emitError() << "the " << name << " " << formatShape(fixed)
                           << " need " << gaps << " operands but have "
                           << values.size();
  return verifyCount(op, name, count, fixed);
}

LogicalResult verifySizeList(Operation *op, StringRef name, size_t count,
                             ArrayRef<int64_t> fixed, ValueRange values) {
  if (llvm::any_of(fixed, isNegative))
    return op->emitError() << "the " << name << " " << formatShape(fixed)
                           << " must not be negative";
  return verifyMixedList(op, name, count, fixed, values);
}

LogicalResult verifyPositiveList(Operation *op, StringRef name, size_t count,
                                 ArrayRef<int64_t> list) {
  if (llvm::any_of(list, [](int64_t entry) { return entry <= 0; }))
    return op->emitError() << "the " << name << " " << formatShape(list)
                           << " must be positive";
  return verifyCount(op, name, count, list);
}

int64_t countWindows(int64_t size, int64_t window, int64_t stride,
                     int64_t dilation) {
  int64_t reach = multiplySizes({addSizes(window, -1), dilation});
  if (ShapedType::isDynamic(reach) || stride <= 0)
    return ShapedType::kDynamic;
  int64_t room = addSizes(addSizes(size, -reach), stride - 1);
  return ShapedType::isDynamic(room) ? room : room / stride;
}

LogicalResult verifyWindowFits(Operation *op, int64_t size, int64_t window,
                               int64_t stride, int64_t dilation) {
  if (!isNegative(countWindows(size, window, stride, dilation)))
    return success();
  return op->emitError() << "a window that spans "
                         << (window - 1) * dilation + 1
                         << " elements does not fit an axis of size " << size;
}

} // namespace mlir::graft::tg
