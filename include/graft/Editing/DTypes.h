// Element types by TensorFlow's names, and the types of tensors in messages.

#ifndef GRAFT_EDITING_DTYPES_H
#define GRAFT_EDITING_DTYPES_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::graft::edit {

/// Such as "float32", "string", "qint8" or "int32_ref".
std::string getDTypeName(Type element);

/// Null if no type has this name.
Type parseDType(StringRef name, MLIRContext *context);

/// `element`, read through a reference.
Type getBaseType(Type element);

/// Whether two elements are the same but for references, or one is unknown.
bool areCompatibleDTypes(Type lhs, Type rhs);

/// Whether one tensor or list could have both types, but for references.
bool areCompatibleTypes(Type lhs, Type rhs);

/// As in "float32[2, ?]".
std::string describeType(Type type);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_DTYPES_H
