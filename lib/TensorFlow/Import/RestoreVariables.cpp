// A variable's name need not be its key in the checkpoint. The graph's own
// restore op knows the keys, and the slices of a partitioned variable, so names
// serve only where there is no such op.

#include "RestoreVariables.h"

#include "AttributeImporter.h"
#include "Checkpoint.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::tf {
namespace {

/// Where in a checkpoint a variable is.
struct Source {
  std::string key;
  std::string slice;
};

} // namespace

/// Element `index` of a constant vector of strings.
static std::optional<StringRef> getString(Value strings, unsigned index) {
  auto node = strings.getDefiningOp<tg::NodeOp>();
  auto constant = dyn_cast_if_present<DenseStringElementsAttr>(
      node ? getAttr(node, "value") : nullptr);
  if (!constant || index >= constant.size())
    return std::nullopt;
  return constant.getRawStringData()[constant.isSplat() ? 0 : index];
}

static std::optional<Source> matchRestore(Value value) {
  auto node = value ? value.getDefiningOp<tg::NodeOp>() : nullptr;
  if (!node || node.getOpType() != "RestoreV2" || node.getInputs().size() != 3)
    return std::nullopt;
  unsigned index = cast<OpResult>(value).getResultNumber();
  std::optional<StringRef> key = getString(node.getInputs()[1], index);
  std::optional<StringRef> slice = getString(node.getInputs()[2], index);
  if (!key || !slice)
    return std::nullopt;
  return Source{key->str(), slice->str()};
}

static FailureOr<SmallVector<Assignment>>
findLoadingAssignments(tg::GraphOp graph, ArrayRef<tg::NodeOp> roots) {
  if (auto assignments = findAssignments(graph.getParentOp(), roots))
    return std::move(*assignments);
  return emitError(graph.getLoc())
         << "the calls that may load the variables expand to over "
         << kMaxInlinedNodes << " nodes; use a loop for repeated work";
}

/// The source of each variable, by its name.
static FailureOr<llvm::StringMap<Source>>
findSources(tg::GraphOp graph, tg::NodeOp restoreOp, Checkpoint &checkpoint) {
  auto nodes = llvm::to_vector(graph.getOps<tg::NodeOp>());
  llvm::StringMap<Source> sources;
  auto assignments =
      findLoadingAssignments(graph, restoreOp ? ArrayRef(restoreOp) : nodes);
  if (failed(assignments))
    return failure();
  for (Assignment &assignment : *assignments)
    if (std::optional<Source> source = matchRestore(assignment.source);
        source && (restoreOp || checkpoint.find(source->key)))
      sources.try_emplace(getVariableName(assignment.variable), *source);
  if (restoreOp && !sources.empty())
    return sources;

  FailureOr<llvm::StringMap<std::string>> keys = checkpoint.readKeysByName();
  if (failed(keys))
    return failure();
  for (tg::NodeOp node : llvm::make_filter_range(nodes, isVariable)) {
    StringRef name = getVariableName(node);
    // A graph may have several savers, such as one for moving averages.
    if (checkpoint.find(name))
      sources[name] = {name.str(), ""};
    else
      sources.try_emplace(
          name, Source{keys->contains(name) ? keys->at(name) : name.str(), ""});
  }
  return sources;
}

/// The variable's value, or why it has none. Null after an error.
static Attribute restore(tg::NodeOp variable, const Source &source,
                         Checkpoint &checkpoint) {
  auto explain = [&](const Twine &reason) {
    return StringAttr::get(variable.getContext(), "the checkpoint '" +
                                                      checkpoint.getPrefix() +
                                                      "' " + reason);
  };
  const pb::BundleEntry *entry = checkpoint.find(source.key);
  if (!entry)
    return explain("has no tensor '" + source.key + "'");
  Type element = importDataType(entry->dtype(), variable.getContext());
  if (getElementBytes(element) == 0)
    return explain("holds no numbers in '" + source.key + "'");
  ElementsAttr value = checkpoint.read(source.key, source.slice);
  if (!value)
    return {};
  if (Type declared = getDeclaredType(variable);
      declared && !tg::areCompatible(value.getType(), declared)) {
    std::string reason;
    llvm::raw_string_ostream(reason) << "has a " << value.getType() << " in '"
                                     << source.key << "' for this " << declared;
    return explain(reason);
  }
  return value;
}

LogicalResult restoreVariables(tg::GraphOp graph, const Loading &loading) {
  SmallVector<tg::NodeOp> variables =
      llvm::filter_to_vector(graph.getOps<tg::NodeOp>(), isVariable);
  llvm::StringMap<Attribute> values;
  if (!loading.checkpoint.empty() && !variables.empty()) {
    Checkpoint checkpoint(loading.checkpoint, graph.getContext());
    if (failed(checkpoint.readIndex()))
      return failure();
    auto sources = findSources(graph, loading.restoreOp, checkpoint);
    if (failed(sources))
      return failure();
    for (tg::NodeOp variable : variables) {
      auto source = sources->find(getVariableName(variable));
      if (source == sources->end() || values.contains(source->first()))
        continue;
      if (!(values[source->first()] =
                restore(variable, source->second, checkpoint)))
        return failure();
    }
  }

  if (loading.mainOp) {
    auto assignments = findLoadingAssignments(graph, loading.mainOp);
    if (failed(assignments))
      return failure();
    DenseSet<StringRef> assigned;
    for (auto [node, variable, source] : *assignments) {
      StringRef name = getVariableName(variable);
      Attribute value = source && assigned.insert(name).second
                            ? evaluateConstant(source)
                            : nullptr;
      values[name] =
          value ? value
                : StringAttr::get(graph.getContext(),
                                  "loading the model computes one in node '" +
                                      node.getNodeName() + "'");
    }
  }

  for (tg::NodeOp variable : variables)
    if (Attribute value = values.lookup(getVariableName(variable)))
      variable->setDiscardableAttr(kSavedAttr, value);
  return success();
}

} // namespace mlir::graft::tf
