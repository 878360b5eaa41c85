// Access to host memory through LLVM pointers, for host code and CPU kernels.

#ifndef GRAFT_TARGET_HOST_MEMORY_H
#define GRAFT_TARGET_HOST_MEMORY_H

#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft {

Type getPointerType(Builder &b);

/// The address of element `offset` of an array of `element`. The offset is an
/// index, or a vector of them for a vector of addresses.
Value getAddress(ScalarBuilder &b, Value data, Type element, Value offset);

/// Converts scalars or vectors to and from the form that they have in memory.
Value toStorage(ScalarBuilder &b, Value value);
Value fromStorage(ScalarBuilder &b, Value stored, Type element);

Value loadElement(ScalarBuilder &b, Value data, Type element, Value offset);
void storeElement(ScalarBuilder &b, Value value, Value data, Value offset);

/// Room for `count` values of `type` in the enclosing function's frame, taken
/// once however often the insertion point runs.
Value allocateInFrame(ScalarBuilder &b, Type type, int64_t count);

} // namespace mlir::graft

#endif // GRAFT_TARGET_HOST_MEMORY_H
