#include "InferLists.h"

#include "RuleProbe.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

/// The type that an `element_shape` input stands for.
static TensorType readShape(const TensorFacts &sizes, Type element) {
  if (!sizes.type.hasStaticShape() || sizes.type.getRank() != 1 || !sizes.value)
    return UnrankedTensorType::get(element);
  auto shape = llvm::map_to_vector(getIntegers(sizes), [](IntegerAttr size) {
    return size ? size.getValue().getSExtValue() : -1;
  });
  return tg::getTypeWithSizes(shape, element);
}

/// All that the node and its list declare of the elements, or null.
static TensorType getElementType(tg::NodeOp node,
                                 ArrayRef<TensorFacts> inputs) {
  TensorType known = inputs.empty() ? nullptr : inputs.front().contents;
  Type element = getTypeAttr(node, "element_dtype");
  if (!element)
    element = getTypeAttr(node, "dtype");
  if (!element || !TensorType::isValidElementType(element))
    return known;
  TensorType declared = UnrankedTensorType::get(element);
  if (tg::ShapeAttr shape = getShapeAttr(node, "element_shape"))
    declared = shape.withElementType(element);
  std::optional<Ports> ports =
      OpSignature::find(node.getOpType())->getInputs(node.getNodeAttrs());
  for (auto [name, index] : ports->arguments)
    if (name == "element_shape")
      declared = readShape(inputs[index], element);
  return known && tg::areCompatible(known, declared)
             ? cast<TensorType>(tg::meetTypes(known, declared))
             : declared;
}

/// How many elements a Stack or a Gather takes.
static int64_t countElements(tg::NodeOp node, ArrayRef<TensorFacts> inputs) {
  if (std::optional<int64_t> count = getIntAttr(node, "num_elements"))
    return *count;
  TensorType indices = inputs[1].type;
  return indices.hasRank() && indices.getRank() == 1 ? indices.getDimSize(0)
                                                     : -1;
}

void inferListNode(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                   MutableArrayRef<TensorFacts> outputs) {
  StringRef action = node.getOpType();
  if (!action.consume_front("TensorList") &&
      !action.consume_front("TensorArray") && action != "EmptyTensorList")
    return;
  TensorType element = getElementType(node, inputs);
  std::optional<Ports> ports =
      OpSignature::find(node.getOpType())->getOutputs(node.getNodeAttrs());
  for (auto [name, index] : ports->arguments) {
    TensorFacts &output = outputs[index];
    auto setShape = [&](ArrayRef<int64_t> sizes) {
      output.type = tg::getTypeWithSizes(sizes, output.type.getElementType());
    };
    if (name.ends_with("handle")) {
      output.contents = element;
      if (isa<tg::VariantType>(output.type.getElementType()))
        setShape({});
      else
        setShape(2);
    } else if (name.starts_with("flow") || name == "length" || name == "size") {
      setShape({});
    } else if (name == "lengths") {
      setShape(-1);
    } else if (element && element.hasRank() && name != "element_shape") {
      tg::Shape shape(element.getShape());
      if (action.starts_with("Stack") || action.starts_with("Gather"))
        shape.insert(shape.begin(), countElements(node, inputs));
      else if (action.starts_with("Concat") && !shape.empty())
        shape.front() = -1;
      setShape(shape);
    }
  }
}

} // namespace mlir::graft::tf
