#ifndef GRAFT_LIB_TARGET_VULKAN_SHADER_H
#define GRAFT_LIB_TARGET_VULKAN_SHADER_H

#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::graft::vulkan {

/// The elements that one wide access moves: 128 bits of float32.
constexpr int64_t quad = 4;

/// The shader of one kernel or routine, while it is being built. Its body may
/// use the host's scalars and load from the host's arrays as if they were its
/// own, until `finish` turns them into arguments.
class Shader {
public:
  Shader(Operation *kernel, int64_t number);

  ScalarBuilder &getBuilder() { return b; }

  int64_t getWorkgroupSize() const { return workgroupSize; }
  void setWorkgroupSize(int64_t size) { workgroupSize = size; }
  bool hasSubgroups() const;

  /// This invocation's number within its workgroup.
  Int getThread();
  /// The workgroup's number. The runtime may add a few spare ones at the end.
  Int getGroup();

  /// Whether a quad of such elements moves in one access.
  bool movesQuads(Type element) const;
  /// `offset` is a multiple of a quad, here and in `storeQuad`. Bindings end at
  /// a whole quad, so the last one may reach past the array.
  Values loadQuad(Value array, Value offset);
  void storeQuad(Value offset, ValueRange elements);
  void store(Value offset, Value element);
  /// The memory of one of a routine's results.
  Value getMemory(OpResult result) { return getView(result, /*quads=*/false); }

  /// An array of 32-bit elements that the workgroup shares.
  Value share(Type element, int64_t count);
  void barrier();

  struct Interface {
    gpu::GPUModuleOp module;
    /// What the shader reads. The kernel's results are bound after them.
    Values arrays;
    Values words;
    int64_t sharedBytes;
  };
  /// Ends the body, and emits with `host` the words that it is given.
  Interface finish(ScalarBuilder &host);

private:
  Value getView(Value array, bool quads);
  Value addArgument(Type type);
  void lowerAccess(Operation *op);
  void recordFailure(kernel::CheckOp check);
  Values passScalars(ScalarBuilder &host, int64_t binding);

  Operation *kernel;
  int64_t number, workgroupSize = 0, sharedBytes = 0;
  ScalarBuilder b;
  gpu::GPUModuleOp module;
  gpu::GPUFuncOp function;
  /// An array may be seen both by elements and by quads, at one binding.
  llvm::MapVector<std::pair<Value, unsigned>, Value> views;
  DenseMap<Value, int64_t> bindings;
  Value errors;
};

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_SHADER_H
