// Reasoning about partly known shapes. An unknown size is ShapedType::kDynamic.

#ifndef GRAFT_DIALECT_TG_IR_SHAPES_H
#define GRAFT_DIALECT_TG_IR_SHAPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::graft::tg {

using Shape = SmallVector<int64_t>;

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

inline ArrayRef<int64_t> getShape(Value value) {
  return getTensorType(value).getShape();
}

inline int64_t getRank(Value value) { return getTensorType(value).getRank(); }

/// Whether `type` is a signed integer. Those are signless, and so is a bool.
inline bool isSigned(Type type) {
  return type.isSignlessInteger() && !type.isInteger(1);
}

/// A tensor type in which each negative size counts as unknown.
RankedTensorType getTypeWithSizes(ArrayRef<int64_t> sizes, Type elementType);

/// A shape as users write it: "[2, ?]".
std::string formatShape(ArrayRef<int64_t> shape);

/// The same for a tensor type, whose rank may be unknown.
std::string formatShape(Type type);

/// Whether two sizes may be equal at run time.
inline bool mayBeEqual(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}

/// Whether some tensor or list has both types.
bool areCompatible(Type lhs, Type rhs);

/// All that either of two compatible types says.
Type meetTypes(Type lhs, Type rhs);

/// What both types say. They have the same element type.
Type joinTypes(Type lhs, Type rhs);

/// The sum of two sizes, unknown if either is or if it overflows.
int64_t addSizes(int64_t lhs, int64_t rhs);

/// The product of `sizes`, unknown if one is or if it overflows.
int64_t multiplySizes(ArrayRef<int64_t> sizes);

/// Whether two shapes may broadcast at run time.
bool mayBroadcast(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);

/// The shape that two shapes broadcast to, if they do.
Shape broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_SHAPES_H
