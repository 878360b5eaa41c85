// How elements lie in memory, for constants and buffers alike.

#ifndef GRAFT_SUPPORT_STORAGE_H
#define GRAFT_SUPPORT_STORAGE_H

#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::graft {

/// Whether `type` is float16 or bfloat16, which are stored but not computed in.
inline bool isNarrowFloat(Type type) { return type.isF16() || type.isBF16(); }

/// The type that holds `element` in memory: a bool takes a byte.
Type getStorageType(Type element);

int64_t getStorageBytes(Type element);

/// The row-major bytes of a dense or dense_resource constant. `scratch` backs
/// the result where the attribute holds another layout.
ArrayRef<char> getStoredBytes(ElementsAttr constant,
                              SmallVectorImpl<char> &scratch);

} // namespace mlir::graft

#endif // GRAFT_SUPPORT_STORAGE_H
