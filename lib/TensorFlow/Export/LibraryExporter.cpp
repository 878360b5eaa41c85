// A function's residue has its whole signature as it was. Arguments and results
// are found in it by name, so they may have been added, removed or moved.

#include "LibraryExporter.h"

#include "../Import/AttributeImporter.h"
#include "BodyExporter.h"
#include "graft/TensorFlow/OpTable.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::graft::tf {

using Argument = pb::Signature::Argument;
using Arguments = google::protobuf::RepeatedPtrField<Argument>;

template <typename Entry, typename Predicate>
static void eraseIf(google::protobuf::RepeatedPtrField<Entry> &entries,
                    Predicate isStale) {
  entries.erase(std::remove_if(entries.begin(), entries.end(), isStale),
                entries.end());
}

/// Whether an argument as the file had it fits a tensor of `dtype`, which is
/// invalid if it is unknown.
static bool fits(const Argument &original, pb::DataType dtype) {
  return dtype == pb::DT_INVALID || original.type() == pb::DT_INVALID ||
         original.type() == dtype || original.type() + kRefOffset == dtype;
}

/// Replaces `arguments` with a function's arguments or results, of `types` and
/// with `attrs`. A new one gets a name that is not `taken`. Gives the old
/// position of each, or -1.
static FailureOr<SmallVector<int>>
exportArguments(tg::FunctionOp function, TypeRange types, ArrayAttr attrs,
                StringRef stem, llvm::StringSet<> taken,
                const AttributeExporter &attributes, Arguments &arguments) {
  Arguments originals;
  originals.Swap(&arguments);
  llvm::StringMap<int> positions;
  for (auto [index, original] : llvm::enumerate(originals)) {
    positions[original.name()] = static_cast<int>(index);
    taken.insert(original.name());
  }

  SmallVector<int> origins;
  for (auto [index, type] : llvm::enumerate(types)) {
    auto given = attrs ? cast<DictionaryAttr>(attrs[index])
                             .getAs<StringAttr>(tg::kNameAttr)
                       : nullptr;
    std::string name = given ? given.str() : stem.str() + std::to_string(index);
    pb::DataType dtype = attributes.exportType(getElementTypeOrSelf(type));
    Argument &argument = *arguments.Add();
    if (auto position = positions.find(name); position != positions.end()) {
      int origin = position->second;
      positions.erase(position);
      if (fits(originals[origin], dtype)) {
        argument = originals[origin];
        origins.push_back(origin);
        continue;
      }
    } else {
      std::ranges::replace(name, ':', '_');
      while (!taken.insert(name).second)
        name += '_';
    }
    if (dtype == pb::DT_INVALID)
      return emitError(function.getLoc())
             << "in function '" << function.getName() << "', '" << name
             << "' is a " << type << "; give it a type that TensorFlow has";
    argument.set_name(name);
    argument.set_type(dtype > kRefOffset ? pb::DataType(dtype - kRefOffset)
                                         : dtype);
    origins.push_back(-1);
  }
  return origins;
}

/// Moves what `proto` says of arguments by their positions to where they are
/// now. `origins` has their old positions, of which there were `oldCount`.
static void renumberArguments(ArrayRef<int> origins, int oldCount,
                              pb::Function &proto) {
  if (llvm::equal(origins, llvm::seq(oldCount)))
    return;
  auto renumber = [&](auto &entries) {
    for (auto &entry : entries)
      entry.set_key(llvm::find(origins, static_cast<int>(entry.key())) -
                    origins.begin());
    eraseIf(entries,
            [&](auto &entry) { return entry.key() == origins.size(); });
  };
  renumber(*proto.mutable_arg_attr());
  renumber(*proto.mutable_resource_arg_unique_id());
  for (pb::NamedAttr &attr : *proto.mutable_attr()) {
    if (attr.key() != "_input_shapes")
      continue;
    pb::Attr::List shapes;
    for (int origin : origins)
      if (origin >= 0 && origin < attr.value().list().shape_size())
        *shapes.add_shape() = attr.value().list().shape(origin);
      else
        shapes.add_shape()->set_unknown_rank(true);
    *attr.mutable_value()->mutable_list() = std::move(shapes);
  }
}

static LogicalResult exportSignature(tg::FunctionOp function,
                                     const AttributeExporter &attributes,
                                     pb::Function &proto) {
  pb::Signature &signature = *proto.mutable_signature();
  llvm::StringSet<> nodeNames;
  for (auto node : function.getOps<tg::NodeOp>())
    nodeNames.insert(node.getNodeName());
  int oldCount = signature.input_arg_size();
  auto origins = exportArguments(
      function, function.getArgumentTypes(), function.getArgAttrsAttr(), "arg",
      std::move(nodeNames), attributes, *signature.mutable_input_arg());
  if (failed(origins))
    return failure();
  renumberArguments(*origins, oldCount, proto);
  return exportArguments(function, function.getResultTypes(),
                         function.getResAttrsAttr(), "result", {}, attributes,
                         *signature.mutable_output_arg());
}

static LogicalResult exportResults(ValueRange results, BodyExporter &body,
                                   pb::Function &proto) {
  llvm::StringMap<std::string> originals;
  for (const pb::Function::Result &entry : proto.ret())
    originals[entry.key()] = entry.value();
  proto.clear_ret();
  for (auto [argument, result] :
       llvm::zip_equal(proto.signature().output_arg(), results)) {
    FailureOr<std::string> source = originals.lookup(argument.name());
    if (!body.areSpellingsOf(StringRef(*source), result))
      source = body.spell(result);
    if (failed(source))
      return failure();
    pb::Function::Result &entry = *proto.add_ret();
    entry.set_key(argument.name());
    entry.set_value(*source);
  }
  return success();
}

static void exportControlResults(ValueRange edges, BodyExporter &body,
                                 pb::Function &proto) {
  SmallVector<std::string> originals;
  for (const pb::Function::Result &entry : proto.control_ret())
    originals.push_back("^" + entry.value());
  if (body.areSpellingsOf(llvm::to_vector_of<StringRef>(originals), edges))
    return;
  proto.clear_control_ret();
  proto.mutable_signature()->clear_control_output();
  for (Value edge : SetVector<Value>(edges.begin(), edges.end())) {
    std::string name = edge.getDefiningOp<tg::NodeOp>().getNodeName().str();
    pb::Function::Result &entry = *proto.add_control_ret();
    entry.set_key(name);
    entry.set_value(name);
    proto.mutable_signature()->add_control_output(name);
  }
}

static LogicalResult exportBody(tg::FunctionOp function,
                                AttributeExporter &attributes,
                                const Signatures &library,
                                pb::Function &proto) {
  NodeList residue;
  residue.Swap(proto.mutable_node_def());
  BodyExporter body(function.getRegion().front(), residue, attributes, library,
                    &proto.signature());
  auto end = cast<tg::ReturnOp>(function.getRegion().front().back());
  if (failed(body.exportNodes(*proto.mutable_node_def())) ||
      failed(exportResults(end.getInputs(), body, proto)))
    return failure();
  exportControlResults(end.getEdges().drop_front(end.getInputs().size()), body,
                       proto);
  // The stateful nodes of a function that the file did not call stateful are in
  // its residue, so any other is new.
  for (auto node : function.getOps<tg::NodeOp>())
    if (const OpSignature *op = OpSignature::find(node.getOpType());
        op && op->isStateful && !body.findResidue(node))
      proto.mutable_signature()->set_is_stateful(true);
  return success();
}

LogicalResult exportLibrary(ModuleOp module, AttributeExporter &attributes,
                            pb::Library &library) {
  llvm::StringMap<tg::FunctionOp> functions;
  for (auto function : module.getOps<tg::FunctionOp>())
    functions[function.getName()] = function;

  llvm::StringSet<> listed, erased;
  eraseIf(*library.mutable_function(), [&](const pb::Function &proto) {
    StringRef name = proto.signature().name();
    (functions.contains(name) ? listed : erased).insert(name);
    return erased.contains(name);
  });
  eraseIf(*library.mutable_gradient(), [&](const auto &entry) {
    return erased.contains(entry.function_name()) ||
           erased.contains(entry.gradient_func());
  });
  eraseIf(*library.mutable_registered_gradients(), [&](const auto &entry) {
    return erased.contains(entry.gradient_func());
  });
  for (auto function : module.getOps<tg::FunctionOp>())
    if (!listed.contains(function.getName()))
      library.add_function()->mutable_signature()->set_name(
          function.getName().str());

  // A body needs the names of its callees' results.
  Signatures signatures;
  for (pb::Function &proto : *library.mutable_function()) {
    std::string name = proto.signature().name();
    if (failed(exportSignature(functions[name], attributes, proto)))
      return failure();
    signatures[name] = proto.signature();
  }
  // A function that the file repeats has a true residue only the first time.
  llvm::StringMap<const pb::Function *> exported;
  for (pb::Function &proto : *library.mutable_function()) {
    auto [first, isNew] = exported.insert({proto.signature().name(), &proto});
    if (!isNew)
      proto = *first->second;
    else if (failed(exportBody(functions[first->first()], attributes,
                               signatures, proto)))
      return failure();
  }
  return success();
}

} // namespace mlir::graft::tf
