// What the ops' folders share. A folder never hides a failure: an op that would
// fail at run time stays as it is.

#ifndef GRAFT_LIB_DIALECT_TG_IR_FOLDING_H
#define GRAFT_LIB_DIALECT_TG_IR_FOLDING_H

#include "graft/Dialect/TG/IR/Shapes.h"
#include "mlir/IR/OpDefinition.h"

#include <optional>

namespace mlir::graft::tg {

/// The position of one element.
using Index = ArrayRef<int64_t>;

/// MLIR never frees an attribute, so larger constants fold only as splats.
bool isSmallEnoughToFold(ArrayRef<int64_t> shape);

/// Visits the elements of a static shape in row-major order.
void forEachIndex(ArrayRef<int64_t> shape, function_ref<void(Index)> visit);

/// The bits of each element of a constant that is small, or a splat.
class Elements {
public:
  /// Nothing if `constant` is null, too large or complex.
  static std::optional<Elements> read(Attribute constant);
  static std::optional<SmallVector<Elements, 3>>
  readAll(ArrayRef<Attribute> constants);

  ArrayRef<int64_t> getShape() const { return values.getType().getShape(); }
  bool isSplat() const { return values.isSplat(); }

  /// `index` may be into any shape that the constant broadcasts to.
  APInt operator[](Index index) const;

private:
  explicit Elements(DenseElementsAttr values) : values(values) {}

  DenseElementsAttr values;
};

/// The constant whose elements have the bits that `element` gives. Null if the
/// type is dynamic or too large, or if `element` ever gives nothing.
Attribute generateConstant(RankedTensorType type, bool isSplat,
                           function_ref<std::optional<APInt>(Index)> element);

/// Removes the constants from the operands of a mixed list, and returns its new
/// static part. Does nothing if there are none, or if `accept` refuses.
std::optional<Shape>
absorbConstants(ArrayRef<int64_t> fixed, MutableOperandRange values,
                function_ref<bool(ArrayRef<int64_t>)> accept = nullptr);

/// Whether a tensor of `type` may have the partly known `sizes`.
bool areSizesOf(ArrayRef<int64_t> sizes, RankedTensorType type);

/// Whether `tensor` is known to have the mixed `sizes`.
bool areSizesOf(ArrayRef<OpFoldResult> sizes, Value tensor);

/// Folds a unary or binary op whose result has its operands' element type.
OpFoldResult foldArithmetic(Operation *op, ArrayRef<Attribute> constants);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_IR_FOLDING_H
