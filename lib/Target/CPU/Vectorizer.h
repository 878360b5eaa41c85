#ifndef GRAFT_LIB_TARGET_CPU_VECTORIZER_H
#define GRAFT_LIB_TARGET_CPU_VECTORIZER_H

#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::cpu {

/// A kernel's scalar across the lanes of a vector: one scalar for all of them,
/// an index `value + lane * stride`, or a vector. Keeping indices in the middle
/// form is what turns loads into plain vector loads rather than gathers.
struct Lanes {
  Value value;
  Value stride = {};

  bool isVector() const { return isa<VectorType>(value.getType()); }
  bool isUniform() const { return !stride && !isVector(); }
};

/// What all the code for one kernel shares.
struct KernelFrame {
  ScalarBuilder &b;
  kernel::GenerateOp kernel;
  kernel::IndexAnalysis analysis;
  int64_t laneCount;
  /// From host values to the function's own. Arrays become pointers.
  IRMapping captures;
  /// Where the elements go.
  Value output;

  Values getExtents(ValueRange extents) const {
    return llvm::map_to_vector(extents,
                               [&](Value v) { return captures.lookup(v); });
  }
  VectorType getVectorType(Type element) const {
    return VectorType::get(laneCount, element);
  }
  Value splat(Value scalar) const;
  /// The first `count` lanes, or null if that is sure to be all of them.
  Value buildMask(Value count) const;
  /// Covers [begin, end) of a row of `length` elements with vectors. `body`
  /// gets the first position and the mask of each.
  void forEachVector(Int begin, Int end, Int length,
                     function_ref<void(Value, Value)> body) const;
};

/// Emits a kernel's values on demand, for one binding of its indices. A scope
/// sees what its parents have emitted, so make a child for each region.
class Vectorizer {
public:
  explicit Vectorizer(KernelFrame &frame) : frame(frame), b(frame.b) {}

  Vectorizer nest();

  void bind(Value source, Lanes lanes) { emitted[source] = lanes; }
  void bindUniform(ValueRange sources, ValueRange scalars);
  /// Spreads `index` over the lanes from `first` on. At least one lane of
  /// `activeLanes` must be set; null means all.
  void bindLanes(Value index, Value first, Value activeLanes);

  Lanes get(Value source);
  Value getVector(Value source) { return toVector(get(source)); }

  /// Combines the vector `total` with the term of `reduce` in the active lanes.
  Value accumulate(kernel::ReduceOp reduce, Value total);

  /// Gives the scalar that `reduce` has in each of `points`, with the vectors
  /// along the reduction's own last axis.
  static Values reduceAlongLanes(ArrayRef<Vectorizer *> points,
                                 kernel::ReduceOp reduce);

  /// The address of the first lane's element.
  Value getAddressRead(kernel::LoadOp load);
  Value getResultAddress();

  /// Stores the kernel's element, or the active lanes of them.
  void storeResult();
  /// Loads or stores the active lanes.
  Value load(Value address, Type element);
  void store(Value vector, Value address);

private:
  Lanes emit(Operation *op);
  std::optional<Lanes> emitStrided(Operation *op, ArrayRef<Lanes> operands);
  Lanes emitLoad(kernel::LoadOp load);
  Lanes emitBranch(OpResult result);
  Value emitRow(kernel::RowOp row);

  Lanes getOffset(ValueRange indices, ValueRange sizes);
  Value gather(Value data, Type element, Value offsets);
  Value toVector(Lanes lanes);

  KernelFrame &frame;
  ScalarBuilder &b;
  Vectorizer *parent = nullptr;
  DenseMap<Value, Lanes> emitted;
  Value laneIndex;
  Value mask;
};

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_VECTORIZER_H
