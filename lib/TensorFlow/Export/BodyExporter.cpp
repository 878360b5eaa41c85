// The ops say what a graph means. Its residue is used only where it says the
// same in other words, or something that no edit has made untrue.

#include "BodyExporter.h"

#include "../Import/AttributeImporter.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

BodyExporter::BodyExporter(Block &body, const NodeList &residue,
                           AttributeExporter &attributes,
                           const Signatures &library,
                           const pb::Signature *signature)
    : body(body), attributes(attributes), library(library),
      signature(signature) {
  for (const pb::Node &node : residue)
    residueByName[node.name()] = &node;
  for (auto node : body.getOps<tg::NodeOp>())
    nodesByName[node.getNodeName()] = node;
  for (BlockArgument argument : body.getArguments())
    argumentsByName[signature->input_arg(argument.getArgNumber()).name()] =
        argument;
}

const pb::Node *BodyExporter::findResidue(tg::NodeOp node) const {
  const pb::Node *residue = residueByName.lookup(node.getNodeName());
  return residue && residue->op() == node.getOpType() ? residue : nullptr;
}

/// In a function, an output is `argument:k`. Some or all may be unknown.
ArrayRef<std::string> BodyExporter::getOutputNames(tg::NodeOp node) {
  auto [entry, isNew] = outputNames.try_emplace(node);
  std::vector<std::string> &names = entry->second;
  if (!isNew)
    return names;
  if (auto callee = library.find(node.getOpType()); callee != library.end()) {
    for (const pb::Signature::Argument &result : callee->second.output_arg())
      names.push_back(result.name() + ":0");
    return names;
  }
  const OpSignature *op = OpSignature::find(node.getOpType());
  if (auto ports = op ? op->getOutputs(node.getNodeAttrs()) : std::nullopt) {
    names.resize(ports->elementTypes.size());
    for (auto [argument, first] : ports->arguments)
      for (size_t index = first; index < names.size(); ++index)
        names[index] = (argument + ":" + Twine(index - first)).str();
  } else if (auto noted = node->getAttrOfType<ArrayAttr>(kOutputNamesAttr);
             noted && llvm::all_of(noted, llvm::IsaPred<StringAttr>)) {
    llvm::append_range(names, llvm::map_range(noted.getAsRange<StringAttr>(),
                                              std::mem_fn(&StringAttr::str)));
  }
  return names;
}

FailureOr<std::string> BodyExporter::spell(Value edge) {
  if (auto argument = dyn_cast<BlockArgument>(edge))
    return signature->input_arg(argument.getArgNumber()).name();
  auto node = edge.getDefiningOp<tg::NodeOp>();
  std::string name = node.getNodeName().str();
  unsigned index = cast<OpResult>(edge).getResultNumber();
  if (isa<tg::ControlType>(edge.getType()))
    return "^" + name;
  if (!signature)
    return index == 0 ? name : name + ":" + std::to_string(index);
  if (ArrayRef<std::string> names = getOutputNames(node); index < names.size())
    return name + ":" + names[index];
  return emitError(node.getLoc())
         << "in function '" << signature->name() << "', output " << index
         << " of this " << node.getOpType()
         << " has no known name; list its outputs in the attribute "
         << kOutputNamesAttr << ", such as [\"y:0\"]";
}

LogicalResult BodyExporter::resolve(StringRef spelling,
                                    SmallVectorImpl<Value> &edges) {
  bool isControl = spelling.consume_front("^");
  auto [name, port] = spelling.split(':');
  tg::NodeOp node = nodesByName.lookup(name);
  if (Value argument = argumentsByName.lookup(name);
      argument && (!node || (!isControl && port.empty()))) {
    if (!isControl)
      edges.push_back(argument);
    return success();
  }
  if (!node)
    return failure();
  if (isControl) {
    edges.push_back(node.getControlOutput());
    return success();
  }
  if (signature) {
    for (auto [output, full] :
         llvm::zip(node.getOutputs(), getOutputNames(node)))
      if (full == port || StringRef(full).split(':').first == port)
        edges.push_back(output);
    return success();
  }
  unsigned index = 0;
  if ((!port.empty() && port.getAsInteger(10, index)) ||
      index >= node.getOutputs().size())
    return failure();
  edges.push_back(node.getResult(index));
  return success();
}

bool BodyExporter::areSpellingsOf(ArrayRef<StringRef> spellings,
                                  ValueRange edges) {
  SmallVector<Value> named;
  for (StringRef spelling : spellings)
    if (failed(resolve(spelling, named)))
      return false;
  return llvm::equal(named, edges);
}

LogicalResult BodyExporter::exportNode(tg::NodeOp node, pb::Node &proto) {
  const pb::Node *found = findResidue(node);
  const pb::Node &residue = found ? *found : pb::Node::default_instance();
  proto.set_name(node.getNodeName().str());
  proto.set_op(node.getOpType().str());
  proto.set_device(node.getDevice().value_or("").str());

  if (residue.input_size() > 0 &&
      areSpellingsOf(llvm::to_vector_of<StringRef>(residue.input()),
                     node.getEdges())) {
    *proto.mutable_input() = residue.input();
  } else {
    for (Value edge : node.getEdges()) {
      FailureOr<std::string> input = spell(edge);
      if (failed(input))
        return failure();
      proto.add_input(std::move(*input));
    }
  }

  FailureOr<bool> isUnchanged =
      attributes.exportAttributes(node, residue, proto);
  if (failed(isUnchanged))
    return failure();
  if (residue.has_experimental_type() && *isUnchanged)
    *proto.mutable_experimental_type() = residue.experimental_type();
  if (residue.has_experimental_debug_info())
    *proto.mutable_experimental_debug_info() =
        residue.experimental_debug_info();
  if (found && hasUnknownFields(residue))
    pb::Node::GetReflection()->MutableUnknownFields(&proto)->MergeFrom(
        pb::Node::GetReflection()->GetUnknownFields(residue));
  return success();
}

LogicalResult BodyExporter::exportNodes(NodeList &protos) {
  for (auto node : body.getOps<tg::NodeOp>())
    if (failed(exportNode(node, *protos.Add())))
      return failure();
  return success();
}

} // namespace mlir::graft::tf
