// Which float values cannot do with a narrow type, and why.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_FLOATNEEDS_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_FLOATNEEDS_H

#include "Retyping.h"

namespace mlir::graft::tg {

enum class Width : uint8_t {
  /// The type that was asked for.
  Any,
  /// At least float32.
  Wide,
  /// At least the type that it has, and float32.
  Exact,
  /// The same, and so does all that is computed from it without a bound.
  Huge,
};

struct Need {
  Width width = Width::Any;
  StringRef reason;
};

inline bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

/// Calls `visit` with each element of a constant of floats, or once for a
/// splat.
void forEachFloat(ElementsAttr constant, function_ref<void(APFloat)> visit);

class FloatNeeds {
public:
  /// `whyPinned` says why an op must keep its types, or gives "".
  FloatNeeds(func::FuncOp function, FloatType target,
             function_ref<StringRef(Operation *)> whyPinned);

  Need get(Value value) const { return needs.lookup(getVariable(value)); }

private:
  void raise(Value value, Need need);
  void seed(Operation *op);
  void seedConstant(ConstantOp op);
  void seedLoop(WhileOp loop);
  /// Widens `value` and what it comes from, through the ops that `follows`.
  void widenSources(Value value, Need need, bool (*follows)(Operation *));
  void propagate(Value value);

  FloatType target;
  DenseMap<Value, Need> needs;
  SmallVector<Value> changed;
  DenseSet<std::pair<Value, StringRef>> traced;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_FLOATNEEDS_H
