#ifndef GRAFT_LIB_TARGET_VULKAN_EVALUATOR_H
#define GRAFT_LIB_TARGET_VULKAN_EVALUATOR_H

#include "Shader.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::vulkan {

/// A kernel's value at each of the quad of points that an invocation works on.
struct Lanes {
  Lanes() = default;
  Lanes(Value value) : values{value} {}
  explicit Lanes(Values values) : values(std::move(values)) {}
  /// Consecutive indices from a multiple of a quad.
  static Lanes buildRun(ScalarBuilder &b, Value first);

  bool isUniform() const { return values.size() == 1; }
  Value operator[](size_t lane) const { return values[isUniform() ? 0 : lane]; }
  /// One value for each of `count` lanes.
  Values spread(size_t count = quad) const {
    return isUniform() ? Values(count, values.front()) : values;
  }

  Values values;
  bool isRun = false;
};

/// Whether `index` is known to be a multiple of a quad.
bool isAligned(Value index);

/// Whether a box of these extents divides into quads along its last axis.
inline bool dividesIntoQuads(ValueRange extents) {
  return !extents.empty() && isAligned(extents.back());
}

/// Emits a kernel's values into a shader, on demand and once each. Arithmetic
/// stays scalar, as it is on GPUs, but what the lanes share is computed once,
/// and a run of elements is loaded at once.
///
/// What it has emitted it uses again, so take a copy to enter a loop or branch.
class Evaluator {
public:
  Evaluator(Shader &shader, kernel::GenerateOp kernel)
      : shader(shader), b(shader.getBuilder()), kernel(kernel) {}

  void bind(Value value, Lanes lanes) { known[value] = std::move(lanes); }
  /// Binds `indices` to the point at `offset` within `extents`. A point past
  /// the end stands for the last, so that loads stay in bounds.
  void bindPoint(ValueRange indices, ValueRange extents, Value offset);
  /// The same for a quad of points, from an offset that is aligned.
  void bindQuad(ValueRange indices, ValueRange extents, Value offset);

  Lanes evaluate(Value value);
  /// Evaluates, and returns, all that `op` and its regions take from outside.
  Values evaluateInputs(Operation *op);
  void emit(Operation *op);

private:
  Operation *emitLane(Operation *op, ValueRange inputs, size_t lane);
  std::optional<Lanes> followRun(Operation *op);
  std::optional<Lanes> loadRun(kernel::LoadOp load);
  void emitSharedBranch(scf::IfOp branch);

  Shader &shader;
  ScalarBuilder &b;
  kernel::GenerateOp kernel;
  DenseMap<Value, Lanes> known;
};

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_EVALUATOR_H
