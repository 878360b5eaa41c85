// What TensorFlow's registry says about each of its ops, and a node's
// attributes read with those defaults applied.

#ifndef GRAFT_TENSORFLOW_OPTABLE_H
#define GRAFT_TENSORFLOW_OPTABLE_H

#include "graft/Dialect/TG/IR/NodeOps.h"

#include <optional>

namespace mlir::graft::tf {

/// More results than this on one node are refused.
inline constexpr int64_t kMaxResults = 1 << 16;

/// The tensors that one node takes or gives.
struct Ports {
  SmallVector<Type> elementTypes;
  /// Each named argument, which may stand for any number of tensors, and the
  /// index of its first.
  SmallVector<std::pair<StringRef, unsigned>> arguments;
};

/// One op of TensorFlow's registry.
struct OpSignature {
  /// Null for a custom op.
  static const OpSignature *find(StringRef opType);

  /// The attribute `name` of `attrs`, or else its default, or else null.
  Attribute getAttr(DictionaryAttr attrs, StringRef name) const;

  /// The inputs or outputs of a node with the attributes `attrs`. A type that
  /// they leave open is `!tg.unknown`. Nothing if they leave a count open.
  std::optional<Ports> getInputs(DictionaryAttr attrs) const;
  std::optional<Ports> getOutputs(DictionaryAttr attrs) const;

  /// Each attribute's name and kind, such as "int" or "list(type)".
  SmallVector<std::pair<StringRef, StringRef>> getAttributeKinds() const;

  const char *name;
  const char *inputs;
  const char *outputs;
  const char *defaults;
  /// Whether running the op twice differs from running it once.
  bool isStateful;
  const char *attributes;
};

/// Whether `op`, which may be null, is a node of the type `opType` or of its
/// twin for reference variables, as RefEnter is to Enter.
bool isNode(Operation *op, StringRef opType);
bool isAnyNode(Operation *op, ArrayRef<StringRef> opTypes);

/// The node's attribute `name`, or else TensorFlow's default, or else null.
Attribute getAttr(tg::NodeOp node, StringRef name);

/// These give nothing, or null, if the attribute is missing and has no default,
/// or is of another kind.
std::optional<int64_t> getIntAttr(tg::NodeOp node, StringRef name);
std::optional<float> getFloatAttr(tg::NodeOp node, StringRef name);
std::optional<bool> getBoolAttr(tg::NodeOp node, StringRef name);
std::optional<StringRef> getStringAttr(tg::NodeOp node, StringRef name);
std::optional<SmallVector<int64_t>> getIntListAttr(tg::NodeOp node,
                                                   StringRef name);
std::optional<SmallVector<float>> getFloatListAttr(tg::NodeOp node,
                                                   StringRef name);
Type getTypeAttr(tg::NodeOp node, StringRef name);
tg::ShapeAttr getShapeAttr(tg::NodeOp node, StringRef name);
ElementsAttr getTensorAttr(tg::NodeOp node, StringRef name);

/// What the Const node `op` holds. Null if `op` is null or another op.
ElementsAttr getConstValue(Operation *op);

/// Whether a While's `output_shapes` are its invariants. When tf.gradients
/// rewrites a loop, it puts the shapes of the body's results there, which the
/// initial values need not fit. Only the body's name tells of it.
bool declaresInvariants(tg::NodeOp loop);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_OPTABLE_H
