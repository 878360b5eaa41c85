// A model is a graph, with the signatures and saved variables that go with it.

#include "graft/TensorFlow/Import.h"

#include "Checkpoint.h"
#include "GraphFile.h"
#include "ImportGraphDef.h"
#include "RestoreVariables.h"
#include "graft/TensorFlow/Variables.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace mlir::graft::tf {
namespace fs = llvm::sys::fs;

/// A signature that is no way to call the model, but names its main op.
static constexpr StringRef kMainOpSignature = "__saved_model_init_op";

std::string findModelFile(StringRef path) {
  if (fs::exists(path) && !fs::is_directory(path))
    return path.str();
  for (StringRef name : {"saved_model.pb", "saved_model.pbtxt"}) {
    SmallString<128> file(path);
    llvm::sys::path::append(file, name);
    if (fs::exists(file))
      return std::string(file);
  }
  std::string prefix = findCheckpoint(path);
  return !prefix.empty() && fs::exists(prefix + ".meta") ? prefix + ".meta"
                                                         : path.str();
}

static pb::MetaGraph *chooseMetaGraph(pb::SavedModel &model,
                                      ArrayRef<std::string> tags,
                                      Location file) {
  if (tags.empty() && model.meta_graphs_size() == 1)
    return model.mutable_meta_graphs(0);
  std::set<std::string> wanted(tags.begin(), tags.end());
  if (wanted.empty())
    wanted = {"serve"};
  SmallVector<std::string> choices;
  for (pb::MetaGraph &graph : *model.mutable_meta_graphs()) {
    const auto &own = graph.meta_info_def().tags();
    if (wanted == std::set<std::string>(own.begin(), own.end()))
      return &graph;
    choices.push_back(llvm::join(own, ","));
  }
  emitError(file) << "no graph has the tags '" << llvm::join(wanted, ",")
                  << "'; give --tags one of '" << llvm::join(choices, "', '")
                  << "'";
  return nullptr;
}

namespace {

/// Adds to an imported graph what its MetaGraph says about it.
class MetaGraphImporter {
public:
  MetaGraphImporter(const pb::MetaGraph &proto, tg::GraphOp graph)
      : proto(proto), graph(graph), builder(graph.getContext()) {
    for (auto node : graph.getOps<tg::NodeOp>())
      nodes[node.getNodeName()] = node;
  }

  LogicalResult importSignatures();
  /// Leaves the checkpoint to the caller.
  Loading describeLoading() const;

private:
  /// The tensors of a signature's inputs or outputs, by key.
  struct Ports {
    NamedAttrList tensors, shapes;
    SmallVector<StringRef> nodes;
  };

  void addPort(const std::string &key, const pb::EntryPoint::Port &port,
               Ports &ports);
  tg::NodeOp findCall(StringRef signature);
  tg::NodeOp findNode(StringRef tensor) const {
    return nodes.lookup(tensor.split(':').first);
  }

  const pb::MetaGraph &proto;
  tg::GraphOp graph;
  OpBuilder builder;
  DenseMap<StringRef, tg::NodeOp> nodes;
};

} // namespace

/// A sparse or composite tensor is a port for each of its parts.
void MetaGraphImporter::addPort(const std::string &key,
                                const pb::EntryPoint::Port &port,
                                Ports &ports) {
  auto add = [&](const Twine &name, StringRef tensor) {
    ports.tensors.set(name.str(), builder.getStringAttr(tensor));
  };
  if (port.has_coo_sparse()) {
    add(key + "/indices", port.coo_sparse().indices_tensor_name());
    add(key + "/values", port.coo_sparse().values_tensor_name());
    add(key + "/dense_shape", port.coo_sparse().dense_shape_tensor_name());
    return;
  }
  for (auto [index, part] :
       llvm::enumerate(port.composite_tensor().components()))
    addPort(key + "/" + std::to_string(index), part, ports);
  if (port.name().empty())
    return;
  if (port.dtype() == pb::DT_INVALID && !StringRef(port.name()).contains(':')) {
    ports.nodes.push_back(port.name());
    return;
  }

  StringRef name = key.empty() ? port.name() : key;
  add(name, port.name());
  if (!port.has_tensor_shape() || port.tensor_shape().unknown_rank())
    return;
  SmallVector<int64_t> sizes;
  for (const pb::Shape::Dimension &dimension : port.tensor_shape().dim())
    sizes.push_back(dimension.size() < 0 ? ShapedType::kDynamic
                                         : dimension.size());
  ports.shapes.set(
      name, tg::ShapeAttr::get(graph.getContext(), /*ranked=*/true, sizes));
}

/// The node that calls a TensorFlow 2 signature's function, or null.
tg::NodeOp MetaGraphImporter::findCall(StringRef signature) {
  const auto &objects = proto.object_graph_def().nodes();
  int32_t id = 0;
  auto exists = [&] { return id >= 0 && id < objects.size(); };
  for (StringRef name : {StringRef("signatures"), signature}) {
    if (!exists())
      return nullptr;
    const auto &children = objects[id].children();
    auto child =
        llvm::find_if(children, [&](const pb::ObjectGraph::Child &each) {
          return each.local_name() == name;
        });
    id = child == children.end() ? -1 : child->node_id();
  }
  if (!exists())
    return nullptr;
  StringRef function =
      objects[id].bare_concrete_function().concrete_function_name();
  for (auto node : graph.getOps<tg::NodeOp>())
    if (auto callee = node.getNodeAttrs().getAs<tg::FuncAttr>("f");
        callee && callee.getName().getValue() == function)
      return node;
  return nullptr;
}

LogicalResult MetaGraphImporter::importSignatures() {
  std::map<StringRef, const pb::EntryPoint *> signatures;
  for (const pb::MetaGraph::NamedEntryPoint &entry : proto.signature_def())
    if (entry.key() != kMainOpSignature)
      signatures[entry.key()] = &entry.value();

  builder.setInsertionPointAfter(graph);
  for (auto [key, signature] : signatures) {
    if (key.empty())
      return emitError(graph.getLoc()) << "a signature has no key; give it one";
    Ports inputs, outputs;
    for (const pb::EntryPoint::NamedPort &port : signature->inputs())
      addPort(port.key(), port.value(), inputs);
    for (const pb::EntryPoint::NamedPort &port : signature->outputs())
      addPort(port.key(), port.value(), outputs);
    // No tensor leads to a function that only assigns variables.
    if (tg::NodeOp call = outputs.tensors.empty() ? findCall(key) : nullptr)
      outputs.nodes.push_back(call.getNodeName());
    tg::SignatureOp::create(
        builder, graph.getLoc(), key, builder.getDictionaryAttr(inputs.tensors),
        builder.getDictionaryAttr(outputs.tensors),
        inputs.shapes.empty() ? nullptr
                              : builder.getDictionaryAttr(inputs.shapes),
        outputs.nodes.empty() ? nullptr
                              : builder.getStrArrayAttr(outputs.nodes));
  }
  return success();
}

Loading MetaGraphImporter::describeLoading() const {
  Loading loading;
  loading.restoreOp = findNode(proto.saver_def().restore_op_name());
  for (const pb::MetaGraph::NamedCollection &entry : proto.collection_def())
    if (entry.key() == "saved_model_main_op" || entry.key() == "legacy_init_op")
      for (const std::string &name : entry.value().node_list().value())
        loading.mainOp = findNode(name);
  for (const pb::MetaGraph::NamedEntryPoint &entry : proto.signature_def())
    if (entry.key() == kMainOpSignature)
      for (const pb::EntryPoint::NamedPort &port : entry.value().outputs())
        loading.mainOp = findNode(port.value().name());
  return loading;
}

static FailureOr<std::string> chooseCheckpoint(FileLineColLoc file,
                                               FileKind kind,
                                               const ModelOptions &options,
                                               bool hasSaver) {
  StringRef path = file.getFilename();
  if (!options.checkpoint.empty()) {
    std::string prefix = findCheckpoint(options.checkpoint);
    if (!prefix.empty())
      return prefix;
    return emitError(
               FileLineColLoc::get(file.getContext(), options.checkpoint, 0, 0))
           << "there is no checkpoint here; give --checkpoint the part of its "
              "name before .index, and save one that has no such file again "
              "with TensorFlow 1.0 or later";
  }
  if (kind != FileKind::SavedModel)
    return path.empty() ? "" : findCheckpointBeside(path);
  SmallString<128> prefix(llvm::sys::path::parent_path(path));
  llvm::sys::path::append(prefix, "variables", "variables");
  return hasSaver || fs::exists(prefix + ".index") ? std::string(prefix) : "";
}

OwningOpRef<ModuleOp> importModel(llvm::MemoryBufferRef file,
                                  const ModelOptions &options,
                                  MLIRContext *context) {
  auto location =
      FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
  pb::SavedModel model;
  FailureOr<FileKind> kind = parseModelFile(file, context, model);
  pb::MetaGraph *proto =
      failed(kind) ? nullptr : chooseMetaGraph(model, options.tags, location);
  if (!proto)
    return nullptr;
  OwningOpRef<ModuleOp> module =
      importGraph(*proto->mutable_graph_def(), location);
  if (!module)
    return nullptr;

  auto graph = cast<tg::GraphOp>(module->getBody()->front());
  MetaGraphImporter importer(*proto, graph);
  Loading loading = importer.describeLoading();
  FailureOr<std::string> checkpoint =
      chooseCheckpoint(location, *kind, options, loading.restoreOp != nullptr);
  if (failed(checkpoint) || failed(importer.importSignatures()))
    return nullptr;
  // An exported graph holds its values, whatever checkpoint lies beside it.
  if (!options.checkpoint.empty() || kind != FileKind::GraphDef ||
      findRestoredConstants(graph).empty())
    loading.checkpoint = *checkpoint;
  if (failed(restoreVariables(graph, loading)))
    return nullptr;
  return module;
}

} // namespace mlir::graft::tf
