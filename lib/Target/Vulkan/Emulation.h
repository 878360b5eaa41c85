// Rewrites a shader so that it does without a type.

#ifndef GRAFT_LIB_TARGET_VULKAN_EMULATION_H
#define GRAFT_LIB_TARGET_VULKAN_EMULATION_H

#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::graft::vulkan {

/// Replaces each value of one type with its *parts*, integers of another type
/// that hold its bits, lowest first. A value of any other type is its own part.
/// This class takes care of the ops that only move values.
class Emulation {
public:
  virtual ~Emulation() = default;

  LogicalResult run(gpu::GPUFuncOp shader);

protected:
  Emulation(Type emulated, IntegerType part);

  /// The parts of all the results of `op`, which takes or gives the type.
  virtual FailureOr<Values> compute(Operation *op) = 0;
  /// By default, a buffer holds each element's parts side by side.
  virtual Values load(Value buffer, Int offset);
  virtual void store(ValueRange element, Value buffer, Int offset);

  Values getParts(ValueRange values) const;
  bool isWritten(Value buffer) const { return written.contains(buffer); }
  static LogicalResult refuse(Operation *op);

  Type emulated;
  IntegerType part;
  ScalarBuilder b;

private:
  unsigned countParts(Type type) const;
  SmallVector<Type> getPartTypes(TypeRange types) const;
  void replace(ValueRange values, ValueRange replacements);
  FailureOr<Values> rewrite(Operation *op);
  Values rebuildControlFlow(Operation *op);

  DenseMap<Value, Values> parts;
  DenseSet<Value> written;
  /// The blocks whose leading arguments are replaced, and how many they are.
  SmallVector<std::pair<Block *, unsigned>> oldArguments;
};

/// As the bits of an int64, which only moves and converts to and from float32.
LogicalResult emulateFloat64(gpu::GPUFuncOp shader, Type type);
/// As the low bits of a word, and packed into the words of a buffer.
LogicalResult emulateSmallInteger(gpu::GPUFuncOp shader, Type type);
/// As a pair of words.
LogicalResult emulateInt64(gpu::GPUFuncOp shader, Type type);

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_EMULATION_H
