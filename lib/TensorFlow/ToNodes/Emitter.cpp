#include "Emitter.h"

#include "graft/TensorFlow/OpTable.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

Type getDType(Type type) {
  return tg::isList(type) ? tg::VariantType::get(type.getContext())
                          : getElementTypeOrSelf(type);
}

tg::ShapeAttr getShapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tg::ShapeAttr::get(type.getContext(), !isa<UnrankedTensorType>(type),
                            tensor ? tensor.getShape() : ArrayRef<int64_t>());
}

/// Sets the attributes that the table's `arguments` name, so that they stand
/// for `types`. Any that are left over belong to the argument with a count.
static void bindAttributes(StringRef arguments, TypeRange types, Builder &b,
                           NamedAttrList &attrs) {
  SmallVector<StringRef> all;
  arguments.split(all, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  int64_t spare = std::ssize(types) - std::ssize(all);
  for (StringRef argument : all) {
    StringRef spelling = argument.split(':').second;
    int64_t count = 1;
    if (auto [countName, rest] = spelling.split('*'); !rest.empty()) {
      count += spare;
      attrs.set(countName, b.getI64IntegerAttr(count));
      spelling = rest;
    }
    if (types.empty())
      return;
    if (spelling.consume_front("$") && !attrs.get(spelling))
      attrs.set(spelling, TypeAttr::get(getDType(types.front())));
    types = types.drop_front(count);
  }
}

tg::NodeOp Emitter::nodeOp(StringRef opType, ArrayRef<Value> inputs,
                           TypeRange results, Attrs given) {
  const OpSignature &op = *OpSignature::find(opType);
  NamedAttrList attrs(given);
  bindAttributes(op.inputs, ValueRange(inputs).getTypes(), ops, attrs);
  bindAttributes(op.outputs, results, ops, attrs);
  return tg::NodeOp::create(ops, results, inputs, opType, "",
                            attrs.getDictionary(ops.getContext()), nullptr);
}

Expr Emitter::vector(ArrayRef<Expr> scalars) {
  SmallVector<int64_t> numbers;
  for (Expr scalar : scalars) {
    if (!scalar.constant())
      return node("Pack", SmallVector<Value>(scalars),
                  RankedTensorType::get(std::ssize(scalars), scalar.dtype()));
    numbers.push_back(*scalar.constant());
  }
  return vector(numbers);
}

Expr Emitter::vector(ArrayRef<int64_t> numbers) {
  return wrap(tg::ConstantOp::create(ops, ops.getI64TensorAttr(numbers)));
}

Exprs Emitter::wrapAll(ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value each) { return wrap(each); });
}

Exprs Emitter::wrapAll(ArrayRef<OpFoldResult> sizes) {
  return llvm::map_to_vector<4>(sizes, [&](OpFoldResult size) {
    auto value = dyn_cast<Value>(size);
    return value ? wrap(value) : index(*getConstantIntValue(size));
  });
}

} // namespace mlir::graft::tf
