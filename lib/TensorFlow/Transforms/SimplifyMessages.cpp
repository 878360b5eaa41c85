#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_SIMPLIFYMESSAGESPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

static Value createText(OpBuilder &builder, Location location, StringRef text) {
  Type string = builder.getType<tg::StringType>();
  auto value = DenseElementsAttr::get(RankedTensorType::get({}, string), text);
  return createNode(builder, location, "Const", {}, string,
                    {{"dtype", TypeAttr::get(string)}, {"value", value}});
}

/// Adds `data` to `parts`, as the text and the tensors that it was made from.
static void addParts(OpBuilder &builder, Value data,
                     SmallVectorImpl<Value> &parts) {
  auto node = data.getDefiningOp<tg::NodeOp>();
  if (isNode(node, "AsString")) {
    llvm::append_range(parts, node.getInputs());
  } else if (isNode(node, "StringFormat")) {
    StringRef rest = getStringAttr(node, "template").value_or("");
    StringRef gap = getStringAttr(node, "placeholder").value_or("");
    for (Value input : node.getInputs()) {
      auto [before, after] = rest.split(gap);
      parts.append({createText(builder, node.getLoc(), before), input});
      rest = after;
    }
    parts.push_back(createText(builder, node.getLoc(), rest));
  } else {
    parts.push_back(data);
  }
}

static void unformatData(tg::NodeOp assertion) {
  OpBuilder builder(assertion);
  SmallVector<Value> inputs;
  for (Value input : assertion.getInputs())
    addParts(builder, input, inputs);
  if (llvm::equal(inputs, assertion.getInputs()) || inputs.empty())
    return;
  assertion->setOperands(inputs);
  NamedAttrList attrs(assertion.getNodeAttrs());
  attrs.set("T", builder.getTypeArrayAttr(llvm::map_to_vector(
                     llvm::drop_begin(inputs), getValueElementType)));
  assertion.setNodeAttrsAttr(attrs.getDictionary(builder.getContext()));
}

static void dropPrints(ArrayRef<tg::NodeOp> prints) {
  InFlightDiagnostic warning = emitWarning(prints.front()->getLoc())
                               << "compiled code prints nothing, so this node ";
  if (prints.size() > 1)
    warning << "and " << prints.size() - 1 << " more are dropped";
  else
    warning << "is dropped";
  for (tg::NodeOp node : prints) {
    if (node->getNumResults() == 0)
      node.erase();
    else
      replaceWithIdentity(node, node.getInputs().front());
  }
}

namespace {

struct SimplifyMessagesPass
    : impl::SimplifyMessagesPassBase<SimplifyMessagesPass> {
  void runOnOperation() override {
    SmallVector<tg::NodeOp> prints;
    getOperation().walk([&](tg::NodeOp node) {
      if (isNode(node, "Assert"))
        unformatData(node);
      else if ((isNode(node, "Print") || isNode(node, "PrintV2")) &&
               node->getNumOperands() > 0 && node->getNumResults() <= 1)
        prints.push_back(node);
    });
    if (!prints.empty())
      dropPrints(prints);
  }
};

} // namespace
} // namespace mlir::graft::tf
