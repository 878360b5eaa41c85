#include "graft/Compiler/Describe.h"

#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace mlir::graft {
namespace {

class Describer {
public:
  Describer(tg::GraphOp graph, raw_ostream &output)
      : graph(graph), module(graph.getParentOp()), library(module),
        output(output) {
    for (auto node : graph.getOps<tg::NodeOp>())
      nodes[node.getNodeName()] = node;
  }

  void printSignature(tg::SignatureOp signature);
  LogicalResult printLikelyPorts();
  void printVariables();
  void printLoops();
  void printOps();

private:
  OpResult findTensor(Attribute name) const;
  std::string describe(OpResult tensor, tg::ShapeAttr stated = nullptr) const;
  SetVector<Operation *> findNeeded(ArrayRef<Operation *> roots,
                                    ArrayRef<Value> fed);
  void printUnsupported(ArrayRef<Operation *> needed);
  void printLines(ArrayRef<std::string> lines, StringRef label = "");

  bool isSupported(StringRef opType) const {
    return tf::canLegalize(opType) || tf::isRemovedBeforeLegalizing(opType) ||
           library.lookup(opType);
  }

  tg::GraphOp graph;
  ModuleOp module;
  SymbolTable library;
  raw_ostream &output;
  DenseMap<StringRef, tg::NodeOp> nodes;
};

} // namespace

/// The name that TensorFlow's users know the type by.
static std::string describeElements(Type element) {
  if (auto reference = dyn_cast<tg::RefType>(element))
    element = reference.getElementType();
  if (tf::isNumeric(element))
    return getNumPyName(element);
  std::string text = llvm::formatv("{0}", element);
  return StringRef(text).rsplit('.').second.str();
}

static std::string describeType(TensorType type) {
  return describeElements(type.getElementType()) +
         (type.hasRank() ? tg::formatShape(type.getShape()) : "");
}

/// Null if the graph lacks it.
OpResult Describer::findTensor(Attribute name) const {
  auto [nodeName, index] = tf::splitTensorName(cast<StringAttr>(name));
  tg::NodeOp node = nodes.lookup(nodeName);
  return node && index < node.getOutputs().size() ? node->getResult(index)
                                                  : nullptr;
}

std::string Describer::describe(OpResult tensor, tg::ShapeAttr stated) const {
  if (!tensor)
    return "not in the graph";
  tg::ShapeAttr shape = tf::getDeclaredShape(graph, tensor);
  if (stated && !shape.getRanked())
    shape = stated;
  return describeType(shape.withElementType(getElementTypeOrSelf(tensor)));
}

/// The nodes that `roots` depend on, in the graph and in its functions.
SetVector<Operation *> Describer::findNeeded(ArrayRef<Operation *> roots,
                                             ArrayRef<Value> fed) {
  SetVector<Operation *> needed(roots.begin(), roots.end());
  auto call = [&](StringRef name) {
    if (auto function = library.lookup<tg::FunctionOp>(name))
      needed.insert(function.getBody()->getTerminator());
  };
  for (size_t i = 0; i < needed.size(); ++i) {
    for (Value edge : needed[i]->getOperands())
      if (edge.getDefiningOp() && !llvm::is_contained(fed, edge))
        needed.insert(edge.getDefiningOp());
    if (auto node = dyn_cast<tg::NodeOp>(needed[i])) {
      call(node.getOpType());
      node.getNodeAttrs().walk(
          [&](FlatSymbolRefAttr callee) { call(callee.getValue()); });
    }
  }
  return needed;
}

/// A training graph has hundreds of loose ends, which would bury the rest.
void Describer::printLines(ArrayRef<std::string> lines, StringRef label) {
  constexpr size_t kMaxLines = 20;
  for (const std::string &line : lines.take_front(kMaxLines))
    output << "  " << label << line << '\n';
  if (lines.size() > kMaxLines)
    output << "  " << label << "and " << lines.size() - kMaxLines << " more\n";
}

void Describer::printUnsupported(ArrayRef<Operation *> needed) {
  std::map<StringRef, StringRef> examples;
  for (Operation *op : needed)
    if (auto node = dyn_cast<tg::NodeOp>(op);
        node && !isSupported(node.getOpType()))
      examples.try_emplace(node.getOpType(), node.getNodeName());
  for (auto [opType, node] : examples)
    output << "  needs the unsupported op " << opType << ", as in node '"
           << node << "'\n";
}

void Describer::printSignature(tg::SignatureOp signature) {
  output << "signature " << signature.getKey() << '\n';
  auto printPort = [&](StringRef label, NamedAttribute port) {
    OpResult tensor = findTensor(port.getValue());
    DictionaryAttr shapes =
        label == "input " ? signature.getShapesAttr() : nullptr;
    output << "  " << label << ' ' << port.getName().getValue() << ": "
           << describe(tensor, shapes
                                   ? shapes.getAs<tg::ShapeAttr>(port.getName())
                                   : nullptr)
           << " (" << cast<StringAttr>(port.getValue()).getValue() << ")\n";
    return tensor;
  };
  SmallVector<Value> fed;
  for (NamedAttribute port : signature.getInputs())
    fed.push_back(printPort("input ", port));
  SmallVector<Operation *> roots;
  for (NamedAttribute port : signature.getOutputs())
    if (OpResult tensor = printPort("output", port);
        tensor && !llvm::is_contained(fed, tensor))
      roots.push_back(tensor.getOwner());
  if (ArrayAttr names = signature.getRunsAttr())
    for (StringRef name : names.getAsValueRange<StringAttr>())
      if (tg::NodeOp node = nodes.lookup(name))
        roots.push_back(node);
  printUnsupported(findNeeded(roots, fed).getArrayRef());
}

LogicalResult Describer::printLikelyPorts() {
  FailureOr<SmallVector<OpResult>> outputs = tf::findLikelyOutputs(graph);
  if (failed(outputs))
    return failure();
  auto describePort = [&](OpResult tensor) {
    return tf::getTensorName(tensor) + ": " + describe(tensor);
  };
  SetVector<Operation *> needed = findNeeded(
      llvm::map_to_vector(*outputs,
                          [](OpResult tensor) { return tensor.getOwner(); }),
      {});
  SmallVector<std::string> inputs;
  for (auto node : graph.getOps<tg::NodeOp>()) {
    bool hasDefault = node.getOpType() == "PlaceholderWithDefault";
    if (!needed.contains(node) || node.getOutputs().empty() ||
        !(hasDefault || tf::isPlaceholder(node)))
      continue;
    OpResult tensor = node->getResult(0);
    inputs.push_back(describePort(tensor) +
                     (tf::getDeclaredShape(graph, tensor).getRanked()
                          ? ""
                          : " of unknown rank") +
                     (hasDefault ? ", which has a default" : ""));
  }
  output << "likely inputs and outputs\n";
  printLines(inputs, "input  ");
  printLines(llvm::map_to_vector(*outputs, describePort), "output ");
  printUnsupported(needed.getArrayRef());
  return success();
}

void Describer::printVariables() {
  int64_t count = 0, saved = 0, elements = 0;
  for (tg::NodeOp node :
       llvm::make_filter_range(graph.getOps<tg::NodeOp>(), tf::isVariable)) {
    ++count;
    if (auto value = node->getAttrOfType<ElementsAttr>(tf::kSavedAttr)) {
      ++saved;
      elements += value.getNumElements();
    }
  }
  if (count > 0)
    output << "variables: " << count << ", of which " << saved
           << " are saved, with " << elements << " elements\n";
}

void Describer::printLoops() {
  llvm::MapVector<std::string, int64_t, std::map<std::string, unsigned>> loops;
  module.walk([&](tg::NodeOp node) {
    std::string place;
    if (auto function = dyn_cast<tg::FunctionOp>(node->getParentOp()))
      place = (" in function " + function.getName()).str();
    StringRef opType = node.getOpType();
    if (opType == "While" || opType == "StatelessWhile") {
      loops[node.getNodeName().str() + place] = std::ssize(node.getInputs());
    } else if (opType == "Enter" || opType == "RefEnter") {
      StringRef frame = tf::getStringAttr(node, "frame_name").value_or("");
      frame.consume_back("/while_context");
      loops[frame.str() + place] +=
          tf::getBoolAttr(node, "is_constant") != true;
    }
  });
  output << "loops: " << loops.size() << '\n';
  printLines(llvm::map_to_vector(loops, [](const auto &loop) {
    return llvm::formatv("{0}, with {1} variable{2}", loop.first, loop.second,
                         loop.second == 1 ? "" : "s")
        .str();
  }));
}

void Describer::printOps() {
  std::map<StringRef, int64_t> counts;
  int64_t total = 0;
  module.walk([&](tg::NodeOp node) {
    ++counts[node.getOpType()];
    ++total;
  });
  output << "nodes: " << total << ", with those of "
         << llvm::range_size(module.getOps<tg::FunctionOp>()) << " functions\n";
  SmallVector<std::pair<StringRef, int64_t>> sorted(counts.begin(),
                                                    counts.end());
  llvm::sort(sorted, [](auto lhs, auto rhs) {
    return std::tie(rhs.second, lhs.first) < std::tie(lhs.second, rhs.first);
  });
  for (auto [opType, count] : sorted)
    output << llvm::formatv("{0,8} {1}{2}\n", count, opType,
                            isSupported(opType) ? "" : " (unsupported)");
}

LogicalResult describeModel(ModuleOp module, raw_ostream &output) {
  auto graphs = module.getOps<tg::GraphOp>();
  if (graphs.empty())
    return emitError(module.getLoc())
           << "this file has no tg.graph, and --describe is for graphs";
  Describer describer(*graphs.begin(), output);
  for (auto signature : module.getOps<tg::SignatureOp>())
    describer.printSignature(signature);
  if (module.getOps<tg::SignatureOp>().empty() &&
      failed(describer.printLikelyPorts()))
    return failure();
  describer.printVariables();
  describer.printLoops();
  describer.printOps();
  return success();
}

} // namespace mlir::graft
