// What the rules that turn typed ops into nodes are written with.

#ifndef GRAFT_LIB_TENSORFLOW_TONODES_EMITTER_H
#define GRAFT_LIB_TENSORFLOW_TONODES_EMITTER_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

using Attrs = ArrayRef<NamedAttribute>;

/// TensorFlow's kernels broadcast at most this many axes.
inline constexpr int64_t kMaxBroadcastRank = 5;

/// TensorFlow's dtype for a tensor or a list of `type`.
Type getDType(Type type);

/// What `type` says of a tensor's shape. A list is a scalar.
tg::ShapeAttr getShapeOf(Type type);

/// Builds nodes among typed ops. Until the graph is written they have ranked
/// results, and no names unless they need particular ones.
class Emitter : public ExprBuilder {
public:
  using ExprBuilder::ExprBuilder;

  /// The attributes that give types and counts follow from the inputs and
  /// `results`.
  tg::NodeOp nodeOp(StringRef opType, ArrayRef<Value> inputs, TypeRange results,
                    Attrs attrs = {});
  Expr node(StringRef opType, ArrayRef<Value> inputs, Type result,
            Attrs attrs = {}) {
    return wrap(nodeOp(opType, inputs, result, attrs).getResult(0));
  }
  /// A node whose result has the type of its first input.
  Expr map(StringRef opType, ArrayRef<Value> inputs) {
    return node(opType, inputs, inputs.front().getType());
  }

  /// A vector of i64 `scalars`.
  Expr vector(ArrayRef<Expr> scalars);
  Expr vector(ArrayRef<int64_t> numbers);
  Exprs wrapAll(ValueRange values);
  Exprs wrapAll(ArrayRef<OpFoldResult> sizes);
};

inline Expr toInt32(Expr x) { return x.cast(x.builder().ops.getI32Type()); }

/// The type of `result`, but with the elements of `x`.
inline RankedTensorType withDTypeOf(Expr x, Value result) {
  return tg::getTensorType(result).clone(x.dtype());
}

/// As bytes if `x` is of bools, which few of TensorFlow's kernels take.
inline Expr toNumbers(Expr x) {
  return x.dtype().isInteger(1) ? x.cast(x.builder().ops.getI8Type()) : x;
}

/// For each kind of typed op, a formula of nodes and of simpler typed ops.
class ExportRules {
public:
  using Rule = std::function<Exprs(Operation *, Emitter &)>;

  /// `rule` takes an `Op` and an Emitter, and gives an Expr or Exprs.
  template <typename Op, typename Formula>
  void add(Formula rule) {
    rules[TypeID::get<Op>()] = [rule](Operation *op, Emitter &b) {
      return Exprs{rule(cast<Op>(op), b)};
    };
  }

  template <typename Op, typename Result>
  void add(Result (*rule)(Op, Emitter &)) {
    add<Op, decltype(rule)>(rule);
  }

  /// Empty if there is none.
  Rule find(Operation *op) const {
    return rules.lookup(op->getName().getTypeID());
  }

private:
  DenseMap<TypeID, Rule> rules;
};

void addElementwiseExports(ExportRules &rules);
void addIndexingExports(ExportRules &rules);
void addLinearAlgebraExports(ExportRules &rules);
void addRandomExports(ExportRules &rules);
void addReductionExports(ExportRules &rules);
void addSearchExports(ExportRules &rules);
void addShapeExports(ExportRules &rules);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TONODES_EMITTER_H
