#include "graft/TensorFlow/Export.h"

#include "BodyExporter.h"
#include "LibraryExporter.h"
#include "graft/TensorFlow/ToNodes/Passes.h"
#include "graft/TensorFlow/Variables.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/PassManager.h"

#include <google/protobuf/text_format.h>

namespace mlir::graft::tf {
namespace {

/// Adds to an exported graph the nodes that give its variables their values.
class RestoreBuilder {
public:
  RestoreBuilder(tg::GraphOp graph, const AttributeExporter &attributes,
                 pb::Graph &proto);

  LogicalResult restore(tg::NodeOp variable, ElementsAttr value);

private:
  pb::Node &addNode(std::string name, StringRef opType);
  bool setAttr(pb::Node &node, StringRef key, Attribute value);

  const AttributeExporter &attributes;
  pb::Graph &proto;
  llvm::StringMap<pb::Node *> nodes;
  /// For each variable, the Const that an earlier export made for it.
  DenseMap<StringRef, tg::NodeOp> constants;
  /// The value of each Const, by its name.
  DenseMap<StringRef, Attribute> values;
};

} // namespace

RestoreBuilder::RestoreBuilder(tg::GraphOp graph,
                               const AttributeExporter &attributes,
                               pb::Graph &proto)
    : attributes(attributes), proto(proto) {
  for (pb::Node &node : *proto.mutable_node())
    nodes[node.name()] = &node;
  for (auto node : graph.getOps<tg::NodeOp>())
    if (node.getOpType() == "Const")
      values[node.getNodeName()] = node.getNodeAttrs().get("value");
  for (Assignment &assignment : findRestoredConstants(graph))
    constants[getVariableName(assignment.variable)] =
        assignment.source.getDefiningOp<tg::NodeOp>();
}

pb::Node &RestoreBuilder::addNode(std::string name, StringRef opType) {
  while (nodes.contains(name))
    name += '_';
  pb::Node &node = *proto.add_node();
  node.set_name(name);
  node.set_op(opType.str());
  nodes[name] = &node;
  return node;
}

bool RestoreBuilder::setAttr(pb::Node &node, StringRef key, Attribute value) {
  auto old = llvm::find_if(*node.mutable_attr(), [&](pb::NamedAttr &entry) {
    return entry.key() == key;
  });
  pb::NamedAttr &entry = old == node.attr().end() ? *node.add_attr() : *old;
  entry.Clear();
  entry.set_key(key.str());
  return attributes.exportValue(value, *entry.mutable_value());
}

LogicalResult RestoreBuilder::restore(tg::NodeOp variable, ElementsAttr value) {
  std::string name = variable.getNodeName().str();
  tg::NodeOp old = constants.lookup(getVariableName(variable));
  if (old && old.getNodeAttrs().get("value") == value)
    return success();
  std::string source =
      old ? old.getNodeName().str() : name + kSavedValueSuffix.str();
  pb::Node &constant = old || values.lookup(source) == value
                           ? *nodes[source]
                           : addNode(source, "Const");
  auto dtype = TypeAttr::get(value.getElementType());
  if (!setAttr(constant, "dtype", dtype) || !setAttr(constant, "value", value))
    return emitError(variable.getLoc())
           << "the saved value is no tensor that TensorFlow has";
  if (old)
    return success();

  bool isResource = variable.getOpType() == "VarHandleOp";
  pb::Node &assign = addNode(name + "/restore_saved_value",
                             isResource ? "AssignVariableOp" : "Assign");
  assign.add_input(name);
  assign.add_input(constant.name());
  setAttr(assign, isResource ? "dtype" : "T", dtype);
  if (!isResource)
    setAttr(assign, "validate_shape",
            BoolAttr::get(variable.getContext(), false));
  pb::Node *all = nodes.lookup(kRestoreNode);
  (all ? *all : addNode(kRestoreNode.str(), "NoOp"))
      .add_input("^" + assign.name());
  return success();
}

static LogicalResult exportSavedValues(tg::GraphOp graph,
                                       const AttributeExporter &attributes,
                                       pb::Graph &proto) {
  std::optional<RestoreBuilder> builder;
  DenseSet<StringRef> seen;
  for (auto node : graph.getOps<tg::NodeOp>()) {
    Attribute saved = node->getDiscardableAttr(kSavedAttr);
    if (!saved || !isVariable(node) ||
        !seen.insert(getVariableName(node)).second)
      continue;
    if (auto reason = dyn_cast<StringAttr>(saved))
      emitWarning(node.getLoc())
          << "the variable is exported without a value, since "
          << reason.getValue();
    auto value = dyn_cast<ElementsAttr>(saved);
    if (!value)
      continue;
    if (!builder)
      builder.emplace(graph, attributes, proto);
    if (failed(builder->restore(node, value)))
      return failure();
  }
  return success();
}

static void warnOfSignature(tg::SignatureOp signature) {
  InFlightDiagnostic diag = emitWarning(signature.getLoc())
                            << "a GraphDef has no signatures; in place of '"
                            << signature.getKey() << "', name the tensors";
  llvm::ListSeparator separator(",");
  for (DictionaryAttr ports : {signature.getInputs(), signature.getOutputs()})
    for (NamedAttribute port : ports)
      diag << StringRef(separator) << " '"
           << cast<StringAttr>(port.getValue()).getValue() << "' for "
           << port.getName().getValue();
}

static LogicalResult readResidue(tg::GraphOp graph, pb::Graph &proto) {
  if (!graph.getResidue())
    return success();
  auto residue = dyn_cast<DenseResourceElementsAttr>(graph.getResidueAttr());
  if (residue && residue.getRawHandle().getBlob() &&
      proto.ParseFromArray(residue.getData().data(),
                           static_cast<int>(residue.getData().size())))
    return success();
  return emitError(graph.getLoc())
         << "the graph's residue is missing or damaged; import the graph "
            "again, or remove `residue` to export it without";
}

static LogicalResult exportGraph(tg::GraphOp graph, pb::Graph &proto) {
  if (failed(readResidue(graph, proto)))
    return failure();
  if (auto producer = static_cast<int32_t>(graph.getProducer());
      producer != proto.versions().producer())
    proto.mutable_versions()->set_producer(producer);

  ModuleOp module = graph.getParentOp();
  AttributeExporter attributes(graph.getContext());
  if ((proto.has_library() || !module.getOps<tg::FunctionOp>().empty()) &&
      failed(exportLibrary(module, attributes, *proto.mutable_library())))
    return failure();
  NodeList residue;
  residue.Swap(proto.mutable_node());
  if (failed(BodyExporter(*graph.getBody(), residue, attributes, {})
                 .exportNodes(*proto.mutable_node())))
    return failure();
  llvm::for_each(module.getOps<tg::SignatureOp>(), warnOfSignature);
  return exportSavedValues(graph, attributes, proto);
}

static LogicalResult write(pb::Graph &proto, GraphDefFormat format,
                           Location location, raw_ostream &stream) {
  size_t size = proto.ByteSizeLong();
  if (size > std::numeric_limits<int>::max())
    return emitError(location)
           << "the graph takes " << size
           << " bytes, and a GraphDef holds 2 GiB; export a part of it";
  if (format == GraphDefFormat::Binary) {
    stream << proto.SerializeAsString();
    return success();
  }
  proto.DiscardUnknownFields();
  if (proto.ByteSizeLong() != size)
    return emitError(location)
           << "the graph has fields that are newer than Graft, and text needs "
              "their names; export it as binary";
  std::string text;
  google::protobuf::TextFormat::PrintToString(proto, &text);
  stream << text;
  return success();
}

LogicalResult exportGraphDef(ModuleOp module, raw_ostream &stream,
                             GraphDefFormat format) {
  OwningOpRef<ModuleOp> copy;
  if (!module.getOps<func::FuncOp>().empty()) {
    module = *(copy = module.clone());
    PassManager passes(module.getContext());
    passes.addPass(createToNodesPass());
    if (failed(passes.run(module)))
      return failure();
  }
  auto graphs = module.getOps<tg::GraphOp>();
  if (!llvm::hasSingleElement(graphs))
    return emitError(module.getLoc())
           << "a GraphDef is made from one tg.graph, and this module has "
           << llvm::range_size(graphs);
  pb::Graph proto;
  if (failed(exportGraph(*graphs.begin(), proto)))
    return failure();
  return write(proto, format, module.getLoc(), stream);
}

} // namespace mlir::graft::tf
