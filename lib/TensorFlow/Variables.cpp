#include "graft/TensorFlow/Variables.h"

#include "graft/Support/Limits.h"
#include "graft/TensorFlow/OpTable.h"

#include <set>

namespace mlir::graft::tf {

bool isVariable(Operation *op) {
  auto node = dyn_cast_if_present<tg::NodeOp>(op);
  return node && node.getOutputs().size() == 1 &&
         llvm::is_contained({"VarHandleOp", "Variable", "VariableV2"},
                            node.getOpType());
}

bool isAnonymous(tg::NodeOp variable) {
  // TensorFlow reserves this name for the purpose.
  return getStringAttr(variable, "shared_name") ==
         "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
}

StringRef getVariableName(tg::NodeOp variable) {
  StringRef shared = getStringAttr(variable, "shared_name").value_or("");
  if (shared.empty() || isAnonymous(variable))
    return variable.getNodeName();
  StringRef container = getStringAttr(variable, "container").value_or("");
  return container.empty()
             ? shared
             : StringAttr::get(variable.getContext(), container + "/" + shared)
                   .getValue();
}

TensorType getDeclaredType(tg::NodeOp variable) {
  Type element = getTypeAttr(variable, "dtype");
  if (!element || !TensorType::isValidElementType(element))
    return {};
  tg::ShapeAttr shape = getShapeAttr(variable, "shape");
  // The oldest op has one spelling for a scalar and for any shape.
  if (!shape ||
      (variable.getOpType() == "Variable" && shape.getSizes().empty()))
    return UnrankedTensorType::get(element);
  return shape.withElementType(element);
}

bool isAssignment(tg::NodeOp node) {
  return (node.getOpType() == "Assign" ||
          node.getOpType() == "AssignVariableOp") &&
         node.getInputs().size() == 2;
}

bool updatesVariables(StringRef opType) {
  const OpSignature *op = OpSignature::find(opType);
  if (!op)
    return false;
  StringRef firstInput = StringRef(op->inputs).split(' ').first;
  if (!firstInput.ends_with(":&$T") && !firstInput.ends_with(":!tg.resource"))
    return false;
  opType.consume_front("Resource");
  return llvm::any_of(std::array{"Apply", "Assign", "CountUpTo", "Rng",
                                 "Scatter", "SparseApply", "Stateful",
                                 "StridedSliceAssign"},
                      [&](StringRef kind) { return opType.starts_with(kind); });
}

bool readsVariable(StringRef opType) {
  return llvm::is_contained(
      {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"},
      opType);
}

bool isInitializer(tg::NodeOp node, StringRef variable) {
  StringRef name = node.getNodeName();
  return isAssignment(node) && name.consume_back("/Assign") && name == variable;
}

/// Looks through Identity nodes, and from a function's arguments to the values
/// that its caller gave.
static Value findSource(Value value, ArrayRef<Value> arguments = {}) {
  // A graph may have cycles until it is scheduled.
  SmallPtrSet<Operation *, 4> seen;
  while (auto node = value.getDefiningOp<tg::NodeOp>()) {
    if (node.getOpType() != "Identity" || node.getInputs().size() != 1 ||
        !seen.insert(node).second)
      return value;
    value = node.getInputs().front();
  }
  unsigned index = cast<BlockArgument>(value).getArgNumber();
  return index < arguments.size() ? arguments[index] : value;
}

static SmallVector<tg::NodeOp> findAncestors(ArrayRef<tg::NodeOp> roots) {
  SetVector<tg::NodeOp, SmallVector<tg::NodeOp>> nodes(roots.begin(),
                                                       roots.end());
  for (size_t i = 0; i < nodes.size(); ++i)
    for (Value edge : nodes[i]->getOperands())
      if (auto source = edge.getDefiningOp<tg::NodeOp>())
        nodes.insert(source);
  return nodes.takeVector();
}

tg::FunctionOp findCallee(tg::NodeOp node, SymbolTable &library) {
  auto callee = node.getNodeAttrs().getAs<tg::FuncAttr>("f");
  return library.lookup<tg::FunctionOp>(
      callee && node.getOpType().ends_with("PartitionedCall")
          ? callee.getName().getAttr()
          : node.getOpTypeAttr());
}

std::optional<SmallVector<Assignment>>
findAssignments(ModuleOp module, ArrayRef<tg::NodeOp> roots) {
  struct Body {
    SmallVector<tg::NodeOp> nodes;
    SmallVector<Value> arguments;
  };
  SymbolTable library(module);
  std::vector<Body> pending{{findAncestors(roots), {}}};
  // Each function with its arguments, so that recursion ends.
  std::set<SmallVector<const void *>> calls;
  SmallVector<Assignment> assignments;
  size_t inlined = 0;
  while (!pending.empty()) {
    Body body = std::move(pending.back());
    pending.pop_back();
    auto trace = [&](Value value) { return findSource(value, body.arguments); };
    for (tg::NodeOp node : body.nodes) {
      OperandRange inputs = node.getInputs();
      if (tg::FunctionOp callee = findCallee(node, library)) {
        SmallVector<Value> arguments = llvm::map_to_vector(inputs, trace);
        SmallVector<const void *> call{callee.getOperation()};
        for (Value argument : arguments)
          call.push_back(argument.getAsOpaquePointer());
        if (!calls.insert(std::move(call)).second)
          continue;
        pending.push_back({llvm::to_vector(callee.getOps<tg::NodeOp>()),
                           std::move(arguments)});
        if ((inlined += pending.back().nodes.size()) > kMaxInlinedNodes)
          return std::nullopt;
      } else if (!inputs.empty() && updatesVariables(node.getOpType())) {
        auto variable = trace(inputs[0]).getDefiningOp<tg::NodeOp>();
        if (isVariable(variable))
          assignments.push_back(
              {node, variable,
               isAssignment(node) ? trace(inputs[1]) : Value()});
      }
    }
  }
  return assignments;
}

static ElementsAttr getConst(Value value) {
  ElementsAttr constant = getConstValue(findSource(value).getDefiningOp());
  return constant && !isa<DenseStringElementsAttr>(constant) ? constant
                                                             : nullptr;
}

SmallVector<Assignment> findRestoredConstants(tg::GraphOp graph) {
  for (auto node : graph.getOps<tg::NodeOp>())
    if (node.getNodeName() == kRestoreNode)
      return llvm::filter_to_vector(findAssignments(graph.getParentOp(), node)
                                        .value_or(SmallVector<Assignment>()),
                                    [](Assignment &each) {
                                      return each.source &&
                                             getConst(each.source);
                                    });
  return {};
}

ElementsAttr evaluateConstant(Value value) {
  auto fill = findSource(value).getDefiningOp<tg::NodeOp>();
  if (!fill || fill.getOpType() != "Fill" || fill.getInputs().size() != 2)
    return getConst(value);
  auto sizes =
      dyn_cast_if_present<DenseIntElementsAttr>(getConst(fill.getInputs()[0]));
  auto element =
      dyn_cast_if_present<SplatElementsAttr>(getConst(fill.getInputs()[1]));
  if (!sizes || !element || sizes.size() > kMaxRank)
    return {};
  SmallVector<int64_t> shape;
  int64_t bytes = sizeof(std::max_align_t);
  for (const APInt &size : sizes) {
    shape.push_back(size.getSExtValue());
    if (shape.back() < 0 ||
        llvm::MulOverflow(bytes, std::max<int64_t>(shape.back(), 1), bytes))
      return {};
  }
  return element.resizeSplat(element.getType().clone(shape));
}

} // namespace mlir::graft::tf
