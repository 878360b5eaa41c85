// What a rule for one TensorFlow op is given, and what it gives back.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_NODE_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_NODE_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::graft::tf {

class ListFamilies;

/// The node being rewritten. It has as many inputs as its op's signature says.
///
/// Each accessor refuses the node if it is not as asked, and then gives a
/// placeholder of the promised rank or length. Only those that return an
/// optional leave the caller to give up.
class Node : public ExprBuilder {
public:
  Node(tg::NodeOp op, ListFamilies &lists)
      : ExprBuilder(op), op(op), lists(lists) {}

  Expr operator[](unsigned input) { return wrap(op.getInputs()[input]); }
  Exprs inputs();
  Type resultType(unsigned result = 0);

  /// An input that must have the given rank.
  Expr ranked(unsigned input, int64_t rank);
  /// An input that must have the given rank or a higher one.
  Expr rankedAtLeast(unsigned input, int64_t rank);
  /// The elements, as i64, of integers that must have the given shape.
  Exprs integers(unsigned input, ArrayRef<int64_t> shape);
  /// The elements, as i64, of a vector whose length must be static.
  Exprs vector(unsigned input);
  /// Whether a scalar or vector of integers is known at compile time.
  bool isConstant(unsigned input);
  /// The elements of a scalar or vector that must be constant.
  SmallVector<int64_t> constants(unsigned input);

  /// `axis` in [0, rank), counted from the end if it is negative.
  std::optional<int64_t> normalizeAxis(int64_t axis, int64_t rank);
  /// The same for an input that must be one constant.
  std::optional<int64_t> axisInput(unsigned input, int64_t rank);
  /// The same for an input that lists distinct axes. They come back sorted.
  std::optional<SmallVector<int64_t>> axesInput(unsigned input, int64_t rank);

  /// Attributes, with TensorFlow's defaults.
  bool hasAttr(StringRef name);
  bool boolAttr(StringRef name);
  int64_t intAttr(StringRef name);
  double floatAttr(StringRef name);
  StringRef stringAttr(StringRef name);
  SmallVector<int64_t> intListAttr(StringRef name);
  SmallVector<float> floatListAttr(StringRef name);
  /// Whether `data_format` puts the channels on axis 1 rather than last.
  bool hasChannelsFirst();

  /// `tensor`, checked to have exactly the shape of `model`.
  Expr sameShape(Expr tensor, Expr model);
  /// An input, checked to have exactly `sizes`.
  Expr sized(unsigned input, ArrayRef<Expr> sizes);
  /// An input, checked to be a vector of one value for each position along
  /// `axis` of `model`, and shaped to broadcast with it.
  Expr perChannel(unsigned input, Expr model, int64_t axis);

  /// "input 'name'", as in the op's signature.
  std::string describeInput(unsigned input);

  tg::NodeOp op;
  ListFamilies &lists;

private:
  template <typename T>
  T require(const std::optional<T> &attribute, StringRef name, StringRef kind);
};

/// An f32 product that must round before it is added to anything, as a fused
/// multiply-add would not. Infinity becomes the largest number.
inline Expr keepRounding(Expr product) {
  return min(product, double{std::numeric_limits<float>::max()});
}

/// C's `round`, for numbers that are not negative.
inline Expr roundHalfUp(Expr x) {
  return select(x >= floor(x) + 0.5, ceil(x), floor(x));
}

/// `tg.abs` and `tg.sign`, for complex numbers too. Those keep their direction.
Expr magnitude(Expr z);
Expr sign(Expr z);

/// A value for each of the node's results. A rule may leave out trailing
/// results that it cannot compute, and the node is refused if they are used.
struct Outputs : Exprs {
  /// No results, or a node that was refused.
  Outputs() = default;
  Outputs(const InFlightDiagnostic &) {}
  Outputs(Expr only) : Exprs{only} {}
  Outputs(Exprs all) : Exprs(std::move(all)) {}
};

/// The rule for each supported op.
class RuleTable {
public:
  using Rule = std::function<Outputs(Node &)>;

  struct Family {
    StringRef title;
    SmallVector<StringRef> opTypes;
  };

  void add(StringRef opType, Rule rule);
  /// A formula over the first one or two inputs.
  void add(StringRef opType, Expr (*formula)(Expr));
  void add(StringRef opType, Expr (*formula)(Expr, Expr));

  /// Lists under `title` the ops that `addRules` adds.
  void addFamily(StringRef title, void (*addRules)(RuleTable &));

  /// Null if the op is not supported.
  const Rule *find(StringRef opType) const;
  ArrayRef<Family> getFamilies() const { return families; }

private:
  llvm::StringMap<Rule> rules;
  SmallVector<Family, 0> families;
};

void addCastRules(RuleTable &table);
void addAudioRules(RuleTable &table);
void addCheckRules(RuleTable &table);
void addColorRules(RuleTable &table);
void addComparisonRules(RuleTable &table);
void addComplexRules(RuleTable &table);
void addConvolutionRules(RuleTable &table);
void addDecompositionRules(RuleTable &table);
void addDiagonalRules(RuleTable &table);
void addElementwiseRules(RuleTable &table);
void addFourierRules(RuleTable &table);
void addGradientRules(RuleTable &table);
void addIndexingRules(RuleTable &table);
void addLinearAlgebraRules(RuleTable &table);
void addNormalizationRules(RuleTable &table);
void addOptimizerRules(RuleTable &table);
void addPoolingRules(RuleTable &table);
void addQuantizationRules(RuleTable &table);
void addRaggedRules(RuleTable &table);
void addRandomRules(RuleTable &table);
void addRearrangementRules(RuleTable &table);
void addRecurrentRules(RuleTable &table);
void addReductionRules(RuleTable &table);
void addResizeRules(RuleTable &table);
void addScatterRules(RuleTable &table);
void addSearchRules(RuleTable &table);
void addSegmentRules(RuleTable &table);
void addShapeRules(RuleTable &table);
void addSolveRules(RuleTable &table);
void addSparseRules(RuleTable &table);
void addSpecialRules(RuleTable &table);
void addSuppressionRules(RuleTable &table);
void addTensorArrayRules(RuleTable &table);
void addTensorListRules(RuleTable &table);
void addVariableRules(RuleTable &table);
void addWarpRules(RuleTable &table);

/// Among the rules of linear algebra.
Outputs einsum(Node &node);

/// The conjugate transpose of `matrices` if the attribute `flag` is set.
Expr adjointIf(Node &node, StringRef flag, Expr matrices);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_NODE_H
