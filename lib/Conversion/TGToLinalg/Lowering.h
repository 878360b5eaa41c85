// What each op's lowering works with. A lowering checks its operands, works out
// its result's sizes, and gives one element as a function of the indices.

#ifndef GRAFT_LIB_CONVERSION_TGTOLINALG_LOWERING_H
#define GRAFT_LIB_CONVERSION_TGTOLINALG_LOWERING_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Kernels/Builders.h"
#include "graft/Support/ScalarBuilder.h"

#include <functional>

namespace mlir::graft {

/// A lowered tensor. Its sizes are kept beside it, since which of them are the
/// same value is what rules out broadcasts.
struct Tensor {
  Value value;
  Values sizes;

  size_t rank() const { return sizes.size(); }
  RankedTensorType type() const {
    return cast<RankedTensorType>(value.getType());
  }
  Type elementType() const { return type().getElementType(); }
};

/// `type` without the signedness that `arith` does not have. A list becomes a
/// tensor with one `!kernel.list`.
RankedTensorType getSignlessType(Type type);

/// Message text with a place for each of `rank` sizes, such as "[{}, {}]".
std::string formatShape(size_t rank);

class Lowering : public ScalarBuilder {
public:
  /// No tensor may have more than `maxElements`.
  Lowering(Operation *op, int64_t maxElements);

  /// Lowers all but the terminator of `block` at the insertion point.
  LogicalResult lowerBlock(Block &block);

  template <typename Op>
  void add(LogicalResult (*rule)(Op, Lowering &)) {
    rules[TypeID::get<Op>()] = [rule](Operation *op, Lowering &lowering) {
      return rule(cast<Op>(op), lowering);
    };
  }
  template <typename Op>
  void add(void (*rule)(Op, Lowering &)) {
    rules[TypeID::get<Op>()] = [rule](Operation *op, Lowering &lowering) {
      rule(cast<Op>(op), lowering);
      return success();
    };
  }

  Tensor get(Value source) const { return tensors.at(source); }
  void set(Value source, Tensor tensor) { tensors[source] = std::move(tensor); }
  /// Wraps a lowered value about whose sizes nothing more is known.
  Tensor measure(Value value);
  /// Gives `tensor` the shape of `type`, checking what is not known to fit.
  Tensor conform(const Tensor &tensor, Type type);

  /// Reads constants and `tensor<i64>` values as indices.
  Values getSizes(ArrayRef<OpFoldResult> sources);
  /// Records that the `tensor<i64>` value `source` holds `size`.
  void setSize(Value source, Value size);
  /// Prepares for erasing `op`, which was lowered on a guess.
  void forgetSizesWithin(Operation *op);

  Value read(const Tensor &tensor, ValueRange indices);
  /// The sizes of the tensor behind an op that `read` made.
  Values getSizesRead(Operation *read) const { return sizesRead.at(read); }
  /// Reads `tensor` as if broadcast to `sizes`, aligning the last axes.
  Value readBroadcast(const Tensor &tensor, ValueRange indices,
                      ValueRange sizes);
  /// The indices for that read, for an operand with the sizes `from`.
  Values broadcastIndices(ValueRange from, ValueRange indices,
                          ValueRange sizes);
  /// The sizes that `lhs` and `rhs` broadcast to, checking that they do.
  Values broadcastSizes(ValueRange lhs, ValueRange rhs);

  void check(Value condition, const Twine &message, ValueRange values = {}) {
    kernel::buildCheck(*this, condition, message, values);
  }
  /// `tensor`, checked to have `sizes`. `name` says what it is to the op.
  Tensor require(const Tensor &tensor, ValueRange sizes, StringRef name);
  /// Checks the sizes of a tensor that may be far larger than its operands.
  void checkSizes(ValueRange sizes);
  /// Runs `body`, which makes checks, on each element of `tensor`.
  void checkElements(const Tensor &tensor, function_ref<void(Value)> body);

  using ElementFunction = function_ref<Value(ValueRange indices)>;
  using TermFunction =
      function_ref<Value(ValueRange indices, ValueRange reduced)>;

  Tensor generate(Type element, ValueRange sizes, ElementFunction body);
  Tensor reduce(kernel::Combiner combiner, Type element, ValueRange sizes,
                ValueRange reducedSizes, TermFunction body);
  Tensor reshape(const Tensor &tensor, ValueRange sizes);

  /// Makes `tensor` the lowered form of the result of `op`.
  void setResult(Operation *op, const Tensor &tensor);
  /// Defines the result of `op` element by element.
  void define(Operation *op, ValueRange sizes, ElementFunction body);

  /// Whether the target gains from Winograd's algorithm.
  bool allowsWinograd = false;
  /// Whether the target needs thousands of short invocations to keep it busy.
  bool isForGPU = false;
  /// The loop results and axes whose sizes were found to change. An inner loop
  /// is lowered again for each guess about an outer one, and starts from these.
  DenseSet<std::pair<Value, size_t>> changingSizes;

private:
  Value buildEmpty(Type element, ValueRange sizes);
  Value broadcastSize(Value left, Value right, Int &compatible);

  int64_t maxElements;

  DenseMap<TypeID, std::function<LogicalResult(Operation *, Lowering &)>> rules;
  DenseMap<Value, Tensor> tensors;
  /// The index in each lowered `tensor<i64>` that has served as a size.
  DenseMap<Value, Value> knownSizes;
  DenseMap<Operation *, Values> sizesRead;
  /// For each size made by broadcasting, the sizes known to broadcast to it.
  DenseMap<Value, SmallVector<Value, 2>> absorbedSizes;
};

/// The number of windows along an axis, checking that it is not negative.
Value countWindows(Lowering &b, Value size, Value window, int64_t stride,
                   int64_t dilation);

/// The result of `op`, which has `sizes`, by Winograd's algorithm if that pays.
std::optional<Tensor> convolveByWinograd(Lowering &b, tg::ConvOp op,
                                         ValueRange sizes);

/// One element of `tg.philox`, from one element of each of its operands.
Value buildPhilox(ScalarBuilder &b, ValueRange operands);

/// What `kind` means for the elements of the `tg` value `source`.
kernel::Combiner getCombiner(tg::Reduction kind, Value source);

void addAssertLowerings(Lowering &lowering);
void addControlFlowLowerings(Lowering &lowering);
void addElementwiseLowerings(Lowering &lowering);
void addFactorizationLowerings(Lowering &lowering);
void addIndexingLowerings(Lowering &lowering);
void addLinearAlgebraLowerings(Lowering &lowering);
void addListLowerings(Lowering &lowering);
void addRandomLowerings(Lowering &lowering);
void addReductionLowerings(Lowering &lowering);
void addScatterLowerings(Lowering &lowering);
void addSearchLowerings(Lowering &lowering);
void addShapeLowerings(Lowering &lowering);
void addSuppressionLowerings(Lowering &lowering);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_TGTOLINALG_LOWERING_H
