#include "Calls.h"
#include "graft/Editing/DTypes.h"
#include "graft/Editing/Nodes.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::bridge {

using namespace edit;

static FailureOr<Operation *>
createOp(Editor *editor, Block *graph, StringRef opType, StringRef name,
         Values inputs, SmallVector<int64_t> argumentSizes, Ops controlInputs,
         Attribute attrs, StringRef device,
         std::optional<SmallVector<Type>> outputTypes, StringRef file,
         int64_t line) {
  FailureOr<tg::NodeOp> node = createNode(
      *editor, graph,
      {opType, name, std::move(inputs),
       llvm::to_vector_of<unsigned>(argumentSizes), std::move(controlInputs),
       cast<DictionaryAttr>(attrs), device, std::move(outputTypes),
       FileLineColLoc::get(editor->getContext(), file, line, 0)});
  if (failed(node))
    return failure();
  return node->getOperation();
}

static Datum getAttributeKinds(StringRef opType) {
  List kinds;
  if (const tf::OpSignature *op = tf::OpSignature::find(opType))
    for (auto [name, kind] : op->getAttributeKinds())
      kinds.push_back(encodeAll(name, kind));
  return {std::move(kinds)};
}

static Attribute getConstant(Editor *editor, Value tensor) {
  if (Attribute value = editor->getFacts(tensor).value;
      isa_and_present<ElementsAttr>(value))
    return value;
  auto node = tensor.getDefiningOp<tg::NodeOp>();
  return node.getOpType() == "Const" ? tf::getTensorAttr(node, "value")
                                     : tf::evaluateConstant(tensor);
}

static void addGraphQueries(Calls &calls) {
  calls.add("ops", getOps);
  calls.add("find_op", [](Editor *editor, Block *graph, StringRef name) {
    return editor->findOp(graph, name);
  });
  calls.add("suggest_names", suggestOps);
  calls.add("unique_name",
            [](Editor *editor, Block *graph, StringRef name, bool reserve) {
              return editor->makeUniqueName(graph, name, reserve);
            });
  calls.add("attribute_kinds", getAttributeKinds);
}

static void addOpQueries(Calls &calls) {
  calls.add("is_deleted", [](int64_t op) {
    return isDeleted(std::bit_cast<Operation *>(op));
  });
  calls.add("name", [](Operation *op) { return getName(op); });
  calls.add("type", getOpType);
  calls.add("device",
            [](tg::NodeOp node) { return node.getDevice().value_or(""); });
  calls.add("inputs", getInputs);
  calls.add("output_count",
            [](Operation *op) -> int64_t { return getOutputs(op).size(); });
  calls.add("control_inputs", getControlInputs);
  calls.add("control_outputs", getControlOutputs);
  calls.add("attr", [](tg::NodeOp node, StringRef name) {
    return tf::getAttr(node, name);
  });
  calls.add("attr_names", [](tg::NodeOp node) {
    return llvm::map_to_vector(node.getNodeAttrs(), [](NamedAttribute attr) {
      return attr.getName().getValue();
    });
  });
  calls.add("is_stateful", [](tg::NodeOp node) {
    const tf::OpSignature *op = tf::OpSignature::find(node.getOpType());
    return op && op->isStateful;
  });
}

static void addTensorQueries(Calls &calls) {
  calls.add("consumers", getConsumers);
  calls.add("dtype", [](Value tensor) {
    return getDTypeName(getElementTypeOrSelf(tensor));
  });
  calls.add("shape", [](Editor *editor, Value tensor) {
    return encodeShape(editor->getFacts(tensor).type);
  });
  calls.add("constant", getConstant);
  calls.add("is_in_frame", [](Editor *editor, Value tensor) {
    return editor->getOutputFrame(tensor.getDefiningOp()) != nullptr;
  });
}

static void addChanges(Calls &calls) {
  calls.add("begin", [](Editor *editor) { editor->begin(); });
  calls.add("commit", [](Editor *editor) { return editor->commit(); });
  calls.add("roll_back", [](Editor *editor) { editor->rollBack(); });
  calls.add("create_op", createOp);
  calls.add("erase", [](Editor *editor, Ops ops) {
    if (failed(checkMayDelete()))
      return failure();
    return editor->transact([&] { return editor->erase(ops); });
  });
  calls.add("set_attr", [](Editor *editor, tg::NodeOp node, StringRef name,
                           std::optional<Attribute> value) {
    return setAttr(*editor, node, name, value.value_or(nullptr));
  });
  calls.add("set_device", [](Editor *editor, tg::NodeOp node, StringRef name) {
    editor->setDevice(node, name);
  });
  calls.add("set_input",
            [](Editor *editor, tg::NodeOp node, int64_t index, Value tensor) {
              return editor->transact([&] {
                editor->setInput(node->getOpOperand(index), tensor);
                return success();
              });
            });
}

static void addFunctionCalls(Calls &calls) {
  calls.add("functions", [](Editor *editor) {
    List functions;
    for (auto function : editor->getModule().getOps<tg::FunctionOp>())
      functions.push_back(
          encodeAll(function.getName(), function.getOperation()));
    return Datum{std::move(functions)};
  });
  calls.add("create_function", [](Editor *editor, StringRef name) {
    tg::FunctionOp function = createFunction(*editor, name);
    return encodeAll(function.getName(), function.getOperation());
  });
  calls.add("erase_function", [](Editor *editor, tg::FunctionOp function) {
    return failure(failed(checkMayDelete()) ||
                   failed(eraseFunction(*editor, function)));
  });
  calls.add("arguments", getArguments);
  calls.add("add_argument",
            [](Editor *editor, tg::FunctionOp function, StringRef name,
               TensorType type) -> FailureOr<Value> {
              auto node = addArgument(*editor, function, name, type);
              if (failed(node))
                return failure();
              return Value(node->getResult(0));
            });
  calls.add("results", [](tg::FunctionOp function) {
    Operation *terminator = &function.getBody()->back();
    return encodeAll(getInputs(terminator), getControlInputs(terminator));
  });
  calls.add("set_results", [](Editor *editor, tg::FunctionOp function,
                              const Values &results, const Ops &effects) {
    return setResults(*editor, function, results, effects);
  });
}

void addGraphCalls(Calls &calls) {
  addGraphQueries(calls);
  addOpQueries(calls);
  addTensorQueries(calls);
  addChanges(calls);
  addFunctionCalls(calls);
}

} // namespace mlir::graft::bridge
