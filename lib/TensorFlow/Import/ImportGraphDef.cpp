// Import removes from the protobuf whatever it has put into ops. What is left
// at the end is the graph's residue, in which nodes are found by name.

#include "ImportGraphDef.h"

#include "AttributeImporter.h"
#include "GraphFile.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringMap.h"

#include <deque>
#include <google/protobuf/util/message_differencer.h>

namespace mlir::graft::tf {
namespace {

using NodeList = google::protobuf::RepeatedPtrField<pb::Node>;
using Library = llvm::StringMap<const pb::Function *>;

struct PendingNode;

/// Where an input comes from: a node's output or control result, or else a
/// function's argument.
struct Edge {
  static constexpr unsigned kControl = ~0U;

  PendingNode *node;
  unsigned index;
};

/// A node's op cannot be built until all its users are known, since they decide
/// whether it has a control result, and for a custom op how many outputs.
struct PendingNode {
  PendingNode(pb::Node *proto, Location location, DictionaryAttr attrs)
      : proto(proto), location(location), attrs(attrs) {}

  pb::Node *proto;
  Location location;
  DictionaryAttr attrs;
  NamedAttrList opaque;
  /// Nothing for a custom op.
  std::optional<Ports> ports;
  unsigned outputCount = 0;
  /// The outputs of a custom op in a function, numbered as they first appear.
  llvm::StringMap<unsigned> outputsByName;
  bool isAwaited = false;
  SmallVector<Edge> inputs;
  tg::NodeOp op;
};

/// What the bodies of one file have asked for so far, which has limits.
struct Totals {
  int64_t nodes = 0;
  int64_t outputs = 0;
  int64_t filledBytes = 0;
};

/// Imports the nodes of the graph, or of one function.
class BodyImporter {
public:
  BodyImporter(const Library &library, Totals &totals, Location file,
               const pb::Function *function = nullptr)
      : library(library), totals(totals), file(file),
        context(file.getContext()), function(function) {}

  /// Fills `body`, which has the function's arguments if there is one.
  LogicalResult import(NodeList &nodes, Block *body);

private:
  LogicalResult declare(pb::Node &proto);
  LogicalResult countOutputs(const PendingNode &node);
  LogicalResult resolveInputs(PendingNode &node);
  LogicalResult resolveResults();
  LogicalResult resolve(StringRef input, Location user,
                        SmallVectorImpl<Edge> &edges);
  LogicalResult resolveOutput(PendingNode &source, StringRef port,
                              SmallVectorImpl<Edge> &edges);
  LogicalResult resolveNamedOutput(PendingNode &source, StringRef port,
                                   SmallVectorImpl<Edge> &edges);
  void build(Block *body);
  InFlightDiagnostic emitBodyError(Location location);

  const Library &library;
  Totals &totals;
  Location file;
  MLIRContext *context;
  const pb::Function *function;

  llvm::StringMap<unsigned> arguments;
  std::deque<PendingNode> pending;
  llvm::StringMap<PendingNode *> nodesByName;
  SmallVector<Edge> results;
  /// Whether the inputs just resolved can be spelled again from their edges.
  bool isUsualSpelling = true;
};

} // namespace

/// The element type of a function's argument or result, for a caller with the
/// attributes `attrs`.
static Type getElementType(const pb::Signature::Argument &argument,
                           DictionaryAttr attrs) {
  if (auto type = attrs.getAs<TypeAttr>(argument.type_attr()))
    return type.getValue();
  return importDataType(argument.type(), attrs.getContext());
}

static std::optional<Ports> findOutputs(StringRef opType, DictionaryAttr attrs,
                                        const Library &library) {
  const pb::Function *callee = library.lookup(opType);
  if (!callee) {
    const OpSignature *op = OpSignature::find(opType);
    return op ? op->getOutputs(attrs) : std::nullopt;
  }
  Ports ports;
  for (const auto &result : callee->signature().output_arg()) {
    ports.arguments.emplace_back(result.name(), ports.elementTypes.size());
    ports.elementTypes.push_back(getElementType(result, attrs));
  }
  return ports;
}

InFlightDiagnostic BodyImporter::emitBodyError(Location location) {
  InFlightDiagnostic diag = emitError(location);
  if (function)
    diag << "in function '" << function->signature().name() << "', ";
  return diag;
}

LogicalResult BodyImporter::declare(pb::Node &proto) {
  if (proto.name().empty())
    return emitBodyError(file) << "node number " << pending.size() + 1
                               << " has no name; give it one";
  Location location = NameLoc::get(StringAttr::get(context, proto.name()));
  if (proto.op().empty())
    return emitBodyError(location) << "the node has no op; give it one";
  if (nodesByName.contains(proto.name()))
    return emitBodyError(location)
           << "two nodes have this name; rename one of them";
  NamedAttrList opaque;
  DictionaryAttr attrs =
      takeAttributes(proto, location, opaque, totals.filledBytes);
  if (!attrs)
    return failure();

  PendingNode &node = pending.emplace_back(&proto, location, attrs);
  node.opaque = std::move(opaque);
  node.ports = findOutputs(proto.op(), attrs, library);
  if (node.ports)
    node.outputCount = node.ports->elementTypes.size();
  nodesByName[proto.name()] = &node;
  return countOutputs(node);
}

LogicalResult BodyImporter::countOutputs(const PendingNode &node) {
  if ((totals.outputs += node.outputCount) <= kMaxOutputs)
    return success();
  return emitBodyError(node.location)
         << "the nodes up to here have more outputs than the limit of "
         << kMaxOutputs << "; export a part of the graph";
}

/// In a graph, `port` is an output's number, and may be left out for 0.
LogicalResult BodyImporter::resolveOutput(PendingNode &source, StringRef port,
                                          SmallVectorImpl<Edge> &edges) {
  unsigned index = 0;
  if (!port.empty() && port.getAsInteger(10, index))
    return failure();
  isUsualSpelling &= !port.starts_with("0");
  if (!source.ports && index < kMaxResults)
    source.outputCount = std::max(source.outputCount, index + 1);
  edges.push_back({&source, index});
  return success(index < source.outputCount);
}

/// In a function, `port` is `argument:k`, or `argument` for all its tensors.
LogicalResult BodyImporter::resolveNamedOutput(PendingNode &source,
                                               StringRef port,
                                               SmallVectorImpl<Edge> &edges) {
  auto [name, position] = port.split(':');
  if (!source.ports) {
    isUsualSpelling = false;
    auto entry = source.outputsByName.insert({port, source.outputCount}).first;
    source.outputCount = source.outputsByName.size();
    edges.push_back({&source, entry->second});
    return success();
  }

  ArrayRef<std::pair<StringRef, unsigned>> outputs = source.ports->arguments;
  outputs =
      outputs.drop_until([&](auto output) { return output.first == name; });
  if (outputs.empty())
    return failure();
  unsigned begin = outputs[0].second;
  unsigned end = outputs.size() > 1 ? outputs[1].second : source.outputCount;
  if (position.empty()) {
    isUsualSpelling = false;
    for (unsigned index : llvm::seq(begin, end))
      edges.push_back({&source, index});
    return success();
  }
  unsigned offset = 0;
  if (position.getAsInteger(10, offset) || offset >= end - begin)
    return failure();
  edges.push_back({&source, begin + offset});
  return success();
}

LogicalResult BodyImporter::resolve(StringRef input, Location user,
                                    SmallVectorImpl<Edge> &edges) {
  StringRef rest = input;
  bool isControl = rest.consume_front("^");
  auto [name, port] = rest.split(':');
  PendingNode *source = nodesByName.lookup(name);
  auto argument = arguments.find(name);
  if (argument != arguments.end() &&
      (!source || (!isControl && port.empty()))) {
    // An argument is there from the start, so waiting for it means nothing.
    isUsualSpelling &= !isControl && port.empty();
    if (!isControl)
      edges.push_back({nullptr, argument->second});
    return success();
  }
  if (!source)
    return emitBodyError(user)
           << "input '" << input << "' comes from a node '" << name
           << "' that is not in the graph; if the file was cut short or "
              "edited, "
              "export it again";

  if (isControl) {
    isUsualSpelling &= port.empty();
    source->isAwaited = true;
    edges.push_back({source, Edge::kControl});
    return success();
  }
  if (!edges.empty() && edges.back().index == Edge::kControl)
    return emitBodyError(user) << "input '" << input
                               << "' follows a control input; list those last";
  if (succeeded(function ? resolveNamedOutput(*source, port, edges)
                         : resolveOutput(*source, port, edges)))
    return success();
  return emitBodyError(user) << "input '" << input << "' is not among the "
                             << source->outputCount << " outputs of the "
                             << source->proto->op() << " node '" << name << "'";
}

LogicalResult BodyImporter::resolveInputs(PendingNode &node) {
  isUsualSpelling = true;
  for (const std::string &input : node.proto->input())
    if (failed(resolve(input, node.location, node.inputs)))
      return failure();
  if (isUsualSpelling)
    node.proto->clear_input();
  return success();
}

LogicalResult BodyImporter::resolveResults() {
  llvm::StringMap<StringRef> returned;
  for (const pb::Function::Result &result : function->ret())
    returned[result.key()] = result.value();
  for (const auto &result : function->signature().output_arg()) {
    size_t expected = results.size() + 1;
    StringRef source = returned.lookup(result.name());
    if (!source.empty() && failed(resolve(source, file, results)))
      return failure();
    if (results.size() != expected || results.back().index == Edge::kControl)
      return emitBodyError(file) << "the result '" << result.name()
                                 << "' needs one tensor as its entry in `ret`";
  }
  for (const pb::Function::Result &result : function->control_ret())
    if (failed(resolve("^" + result.value(), file, results)))
      return failure();
  return success();
}

static SmallVector<Type> getResultTypes(const PendingNode &node) {
  MLIRContext *context = node.attrs.getContext();
  SmallVector<Type> types;
  if (node.ports) {
    types = node.ports->elementTypes;
  } else {
    // A custom op that nothing uses is there for its output.
    unsigned count = std::max(node.outputCount, node.isAwaited ? 0U : 1U);
    types.assign(count, tg::UnknownType::get(context));
  }
  for (Type &type : types)
    type = UnrankedTensorType::get(type);
  if (node.isAwaited)
    types.push_back(tg::ControlType::get(context));
  return types;
}

static SmallVector<Value> getValues(ArrayRef<Edge> edges, Block *body) {
  return llvm::map_to_vector(edges, [&](Edge edge) -> Value {
    if (!edge.node)
      return body->getArgument(edge.index);
    return edge.index == Edge::kControl ? edge.node->op.getControlOutput()
                                        : edge.node->op.getResult(edge.index);
  });
}

void BodyImporter::build(Block *body) {
  auto builder = OpBuilder::atBlockEnd(body);
  for (PendingNode &node : pending) {
    const pb::Node &proto = *node.proto;
    StringAttr device;
    if (!proto.device().empty())
      device = builder.getStringAttr(proto.device());
    node.op = tg::NodeOp::create(builder, node.location, getResultTypes(node),
                                 ValueRange(), proto.op(), proto.name(),
                                 node.attrs, device);
    if (!node.opaque.empty())
      node.op->setDiscardableAttr(kOpaqueAttr,
                                  node.opaque.getDictionary(context));
    SmallVector<StringRef> names(node.outputsByName.size());
    for (const auto &output : node.outputsByName)
      names[output.second] = output.first();
    if (!names.empty())
      node.op->setDiscardableAttr(kOutputNamesAttr,
                                  builder.getStrArrayAttr(names));
  }
  for (PendingNode &node : pending)
    node.op->setOperands(getValues(node.inputs, body));
  if (function)
    tg::ReturnOp::create(builder, file, getValues(results, body));
}

/// Leaves the nodes that have more to say than their ops do. So do stateful
/// ones in a function that claims to be pure, which export would correct.
static void reduceToResidue(NodeList &nodes, bool claimsPurity) {
  NodeList residue;
  for (pb::Node &node : nodes) {
    const OpSignature *op =
        claimsPurity ? OpSignature::find(node.op()) : nullptr;
    node.clear_device();
    if (node.input_size() > 0 || node.attr_size() > 0 ||
        node.has_experimental_debug_info() || node.has_experimental_type() ||
        hasUnknownFields(node) || (op && op->isStateful))
      residue.Add(std::move(node));
  }
  nodes.Swap(&residue);
}

LogicalResult BodyImporter::import(NodeList &nodes, Block *body) {
  if ((totals.nodes += nodes.size()) > kMaxNodes)
    return emitError(file) << "the file has more nodes than the limit of "
                           << kMaxNodes << "; export a part of the graph";
  if (function)
    for (auto [index, argument] :
         llvm::enumerate(function->signature().input_arg()))
      arguments[argument.name()] = index;
  for (pb::Node &node : nodes)
    if (failed(declare(node)))
      return failure();
  for (PendingNode &node : pending)
    if (failed(resolveInputs(node)))
      return failure();
  if (function && failed(resolveResults()))
    return failure();
  // Only now have the users of custom ops said how many outputs those have.
  for (PendingNode &node : pending)
    if (!node.ports && failed(countOutputs(node)))
      return failure();
  build(body);
  reduceToResidue(nodes, function && !function->signature().is_stateful());
  return success();
}

static LogicalResult importFunction(pb::Function &proto, const Library &library,
                                    Totals &totals, OpBuilder &builder,
                                    Location file) {
  const pb::Signature &signature = proto.signature();
  auto function = tg::FunctionOp::create(builder, file, signature.name(),
                                         builder.getFunctionType({}, {}));
  Block *body = &function.getRegion().emplaceBlock();
  for (const auto &argument : signature.input_arg())
    body->addArgument(UnrankedTensorType::get(getElementType(
                          argument, builder.getDictionaryAttr({}))),
                      NameLoc::get(builder.getStringAttr(argument.name())));
  if (failed(BodyImporter(library, totals, file, &proto)
                 .import(*proto.mutable_node_def(), body)))
    return failure();

  OperandRange results = cast<tg::ReturnOp>(body->back()).getInputs();
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), results.getTypes()));
  auto getNames = [&](const auto &arguments) {
    return llvm::map_to_vector(arguments, [&](const auto &argument) {
      return builder.getDictionaryAttr(builder.getNamedAttr(
          tg::kNameAttr, builder.getStringAttr(argument.name())));
    });
  };
  function.setAllArgAttrs(getNames(signature.input_arg()));
  function.setAllResultAttrs(getNames(signature.output_arg()));
  return success();
}

static LogicalResult indexLibrary(const pb::Library &proto, Location file,
                                  Library &library) {
  for (const pb::Function &function : proto.function()) {
    const std::string &name = function.signature().name();
    if (name.empty())
      return emitError(file) << "a library function has no name; give it one";
    // TensorFlow accepts a function that is repeated exactly.
    auto [first, isNew] = library.insert({name, &function});
    if (!isNew && !google::protobuf::util::MessageDifferencer::Equals(
                      *first->second, function))
      return emitError(file) << "two different functions are named '" << name
                             << "'; rename one of them";
  }
  return success();
}

OwningOpRef<ModuleOp> importGraph(pb::Graph &proto, Location location) {
  location.getContext()->loadDialect<tg::TGDialect>();
  Library library;
  if (failed(indexLibrary(proto.library(), location, library)))
    return nullptr;

  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto graph = tg::GraphOp::create(builder, location,
                                   proto.versions().producer(), nullptr);
  Totals totals;
  if (failed(BodyImporter(library, totals, location)
                 .import(*proto.mutable_node(),
                         &graph.getRegion().emplaceBlock())))
    return nullptr;
  for (auto [node, variable, source] : findRestoredConstants(graph))
    variable->setDiscardableAttr(kSavedAttr, evaluateConstant(source));
  if (proto.has_library())
    for (pb::Function &function : *proto.mutable_library()->mutable_function())
      if (library.lookup(function.signature().name()) == &function &&
          failed(importFunction(function, library, totals, builder, location)))
        return nullptr;

  if (std::string residue = proto.SerializeAsString(); !residue.empty()) {
    auto type = RankedTensorType::get(std::ssize(residue), builder.getI8Type());
    graph.setResidueAttr(createResource(type, "residue", residue));
  }
  return module;
}

OwningOpRef<ModuleOp> importGraphDef(llvm::MemoryBufferRef file,
                                     MLIRContext *context) {
  Location location =
      FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
  pb::SavedModel model;
  FailureOr<FileKind> kind = parseModelFile(file, context, model);
  if (failed(kind))
    return nullptr;
  if (*kind == FileKind::GraphDef)
    return importGraph(*model.mutable_meta_graphs(0)->mutable_graph_def(),
                       location);
  emitError(location) << "the file is a " << getName(*kind)
                      << ", not a GraphDef; use --import-saved-model";
  return nullptr;
}

} // namespace mlir::graft::tf
