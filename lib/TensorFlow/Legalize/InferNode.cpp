#include "graft/TensorFlow/Legalize/InferNode.h"

#include "InferLists.h"
#include "RuleProbe.h"
#include "Rules.h"
#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::graft::tf {

using Facts = SmallVector<TensorFacts, 1>;

/// Calls that nest deeper than this tell nothing.
static constexpr unsigned kMaxCallDepth = 64;

static Type readThroughRef(Type element) {
  auto ref = dyn_cast<tg::RefType>(element);
  return ref ? ref.getElementType() : element;
}

static Facts getUnknowns(ValueRange values) {
  return llvm::map_to_vector<1>(values, [](Value value) {
    return TensorFacts{cast<TensorType>(value.getType()), {}, {}};
  });
}

/// Takes over `source`, but for the element type, which the node decides.
static void pass(TensorFacts &output, const TensorFacts &source) {
  Type element = output.type.getElementType();
  output = source;
  output.type = source.type.cloneWith(std::nullopt, element);
  if (element != source.type.getElementType())
    output.value = nullptr;
}

static void passAll(Facts &outputs, ArrayRef<TensorFacts> sources) {
  for (auto [output, source] : llvm::zip(outputs, sources))
    pass(output, source);
}

static void setShape(TensorFacts &output, ArrayRef<int64_t> shape) {
  output.type = output.type.clone(shape);
}

/// Gives the outputs of unknown rank the shapes that an attribute lists.
static void fillShapes(Facts &outputs, Attribute attribute) {
  auto shapes = dyn_cast_if_present<ArrayAttr>(attribute);
  if (!shapes || shapes.size() != outputs.size())
    return;
  for (auto [output, entry] : llvm::zip_equal(outputs, shapes))
    if (auto shape = dyn_cast<tg::ShapeAttr>(entry);
        shape && !output.type.hasRank())
      output.type = shape.withElementType(output.type.getElementType());
}

//===----------------------------------------------------------------------===//
// Nodes without a rule
//===----------------------------------------------------------------------===//

/// Inputs, constants and variables. Says whether `node` is one.
static bool inferSource(tg::NodeOp node, Facts &outputs) {
  StringRef opType = node.getOpType();
  if (opType == "Const") {
    if (ElementsAttr constant = getTensorAttr(node, "value"))
      pass(outputs[0], getFacts(constant));
  } else if (opType == "VarHandleOp") {
    setShape(outputs[0], {});
    outputs[0].contents = getDeclaredType(node);
  } else if (isVariable(node)) {
    if (TensorType type = getDeclaredType(node))
      pass(outputs[0], {type, {}, {}});
  } else if (opType.starts_with("Placeholder") || opType == "FakeParam" ||
             opType == "TemporaryVariable") {
    tg::ShapeAttr shape = getShapeAttr(node, "shape");
    // Old graphs have one spelling for a scalar and for any shape.
    auto graph = dyn_cast_if_present<tg::GraphOp>(node->getParentOp());
    bool isOld = opType == "Placeholder" && graph && graph.getProducer() <= 21;
    if (shape && !(isOld && shape.getSizes().empty()))
      outputs[0].type = shape.withElementType(outputs[0].type.getElementType());
  } else {
    return false;
  }
  return true;
}

/// Nodes that only pass their inputs on. Says whether `node` is one.
static bool inferConduit(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                         Facts &outputs) {
  StringRef opType = node.getOpType();
  opType.consume_front("Ref");
  if (opType == "Merge") {
    TensorFacts joined;
    for (const TensorFacts &input : inputs)
      if (input.type)
        joined = joined.type ? joinFacts(joined, input) : input;
    if (joined.type)
      pass(outputs[0], joined);
    setShape(outputs[1], {});
  } else if (opType == "Switch" || opType == "_SwitchN") {
    for (TensorFacts &output : outputs)
      pass(output, inputs[0]);
  } else if (isIdentity(opType) ||
             llvm::is_contained({"DestroyTemporaryVariable", "Enter", "Exit",
                                 "LoopCond", "NextIteration", "Print"},
                                opType)) {
    passAll(outputs, inputs);
  } else {
    return false;
  }
  return true;
}

/// Why the inputs' dtypes are not those of the op's signature, or else empty.
static std::string findWrongDType(tg::NodeOp node, const Ports &ports,
                                  ArrayRef<TensorFacts> inputs) {
  for (auto [index, port, input] :
       llvm::enumerate(ports.elementTypes, inputs)) {
    if (!input.type)
      continue;
    Type wanted = readThroughRef(port);
    Type given = readThroughRef(input.type.getElementType());
    if (wanted != given && !isa<tg::UnknownType>(wanted) &&
        !isa<tg::UnknownType>(given))
      return llvm::formatv("input {0} of {1} must be of type {2} but is {3}",
                           index, node.getOpType(), wanted, given);
  }
  return {};
}

//===----------------------------------------------------------------------===//
// NodeInferrer
//===----------------------------------------------------------------------===//

class NodeInferrer::Impl {
public:
  explicit Impl(MLIRContext *context) : probe(context) {}

  Inference infer(tg::NodeOp node, ArrayRef<TensorFacts> inputs);

  /// The answers for functions, which hold only until the next edit.
  DenseMap<std::pair<Operation *, Attribute>, Inference> calls;

private:
  void inferOp(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
               Inference &inference);
  void inferByRule(tg::NodeOp node, const Ports &ports,
                   ArrayRef<TensorFacts> inputs, Inference &inference);
  void inferBranches(tg::NodeOp node, ArrayRef<Attribute> branches,
                     ArrayRef<TensorFacts> arguments, Facts &outputs);
  void inferLoop(tg::NodeOp node, ArrayRef<TensorFacts> inputs, Facts &outputs);
  /// Gives no outputs if `callee` names no function of such arguments.
  Inference call(tg::NodeOp node, Attribute callee,
                 ArrayRef<TensorFacts> arguments);
  Inference inferBody(tg::FunctionOp function, ArrayRef<TensorFacts> arguments);

  RuleProbe probe;
  unsigned depth = 0;
};

Inference NodeInferrer::Impl::inferBody(tg::FunctionOp function,
                                        ArrayRef<TensorFacts> arguments) {
  DenseMap<Value, TensorFacts> known;
  for (auto [argument, facts] : llvm::zip(function.getArguments(), arguments))
    known[argument] = facts;
  auto lookUp = [&](ValueRange values) {
    Facts facts = getUnknowns(values);
    for (auto [value, each] : llvm::zip_equal(values, facts))
      each = known.lookup_or(value, each);
    return facts;
  };

  // Depth first from the results. The back edge of a cycle stays unknown.
  ValueRange results =
      cast<tg::ReturnOp>(function.getRegion().front().getTerminator())
          .getInputs();
  SmallVector<std::pair<tg::NodeOp, bool>> pending;
  auto visit = [&](ValueRange values) {
    for (Value value : values)
      if (auto source = value.getDefiningOp<tg::NodeOp>())
        pending.emplace_back(source, false);
  };
  DenseSet<Operation *> entered;
  for (visit(results); !pending.empty();) {
    auto [node, isReady] = pending.pop_back_val();
    if (isReady) {
      Inference inference = infer(node, lookUp(node.getInputs()));
      if (!inference.error.empty())
        return {{},
                llvm::formatv("in function '{0}', node '{1}': {2}",
                              function.getName(), node.getNodeName(),
                              inference.error)};
      for (auto [output, facts] :
           llvm::zip_equal(node.getOutputs(), inference.outputs))
        known[output] = facts;
    } else if (entered.insert(node).second) {
      pending.emplace_back(node, true);
      visit(node.getInputs());
    }
  }
  return {lookUp(results), {}};
}

Inference NodeInferrer::Impl::call(tg::NodeOp node, Attribute callee,
                                   ArrayRef<TensorFacts> arguments) {
  if (auto reference = dyn_cast_if_present<tg::FuncAttr>(callee))
    callee = reference.getName().getAttr();
  auto name = dyn_cast_if_present<StringAttr>(callee);
  auto module = node->getParentOfType<ModuleOp>();
  auto function =
      name && module ? module.lookupSymbol<tg::FunctionOp>(name) : nullptr;
  if (!function || function.getNumArguments() != arguments.size() ||
      depth == kMaxCallDepth)
    return {};
  // A recursive call finds the empty entry.
  std::pair key(function.getOperation(), getKey(node.getContext(), arguments));
  if (calls.try_emplace(key).second) {
    llvm::SaveAndRestore nested(depth, depth + 1);
    Inference inference = inferBody(function, arguments);
    calls[key] = std::move(inference);
  }
  return calls[key];
}

/// A branch that does not fit is no error, since it may never be taken.
void NodeInferrer::Impl::inferBranches(tg::NodeOp node,
                                       ArrayRef<Attribute> branches,
                                       ArrayRef<TensorFacts> arguments,
                                       Facts &outputs) {
  Facts joined;
  for (Attribute branch : branches) {
    Facts results = call(node, branch, arguments).outputs;
    if (results.size() != outputs.size())
      return;
    if (joined.empty())
      joined = results;
    for (auto [all, one] : llvm::zip_equal(joined, results))
      all = joinFacts(all, one);
  }
  passAll(outputs, joined);
}

/// Takes the declared invariants, or else widens until the body keeps them.
void NodeInferrer::Impl::inferLoop(tg::NodeOp node,
                                   ArrayRef<TensorFacts> inputs,
                                   Facts &outputs) {
  if (declaresInvariants(node))
    fillShapes(outputs, getAttr(node, "output_shapes"));
  if (llvm::all_of(outputs, [](auto &each) { return each.type.hasRank(); })) {
    for (auto [output, input] : llvm::zip(outputs, inputs))
      output.contents = input.contents;
    return;
  }
  Facts variables(inputs), previous;
  while (variables != previous) {
    previous = variables;
    Facts next = call(node, getAttr(node, "body"), variables).outputs;
    if (next.size() != variables.size())
      return;
    for (auto [variable, each] : llvm::zip_equal(variables, next))
      variable = joinFacts(variable, each);
  }
  passAll(outputs, variables);
}

void NodeInferrer::Impl::inferByRule(tg::NodeOp node, const Ports &ports,
                                     ArrayRef<TensorFacts> inputs,
                                     Inference &inference) {
  // Floats stand in for strings, which many ops move about in the same way.
  bool hasStandIns = false, hasHandles = false;
  auto toNumbers = [&](Type element) -> Type {
    element = readThroughRef(element);
    hasHandles |= isa<tg::ResourceType, tg::VariantType>(element);
    if (isa<IntegerType, FloatType, ComplexType>(element))
      return element;
    hasStandIns = true;
    return Float32Type::get(node.getContext());
  };
  bool takesVariable =
      readsVariable(node.getOpType()) || node.getOpType().starts_with("Assign");
  Facts operands;
  for (auto [input, port] : llvm::zip_equal(inputs, ports.elementTypes)) {
    bool isRead = takesVariable && input.contents;
    TensorFacts facts = isRead ? TensorFacts{input.contents, {}, {}} : input;
    Type element = facts.type.getElementType();
    element = toNumbers(isa<tg::UnknownType>(element) ? port : element);
    operands.push_back({UnrankedTensorType::get(element), {}, {}});
    pass(operands.back(), facts);
  }
  auto elements = llvm::map_to_vector(inference.outputs, [&](auto &output) {
    return toNumbers(output.type.getElementType());
  });
  if (hasHandles)
    return inferListNode(node, inputs, inference.outputs);

  Inference probed = probe.run(node, operands, elements);
  passAll(inference.outputs, probed.outputs);
  if (!hasStandIns)
    inference.error = std::move(probed.error);
}

void NodeInferrer::Impl::inferOp(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                                 Inference &inference) {
  StringRef opType = node.getOpType();
  Facts &outputs = inference.outputs;
  auto inferCall = [&](Attribute callee) {
    Inference called = call(node, callee, inputs);
    passAll(outputs, called.outputs);
    inference.error = std::move(called.error);
  };
  const OpSignature *signature = OpSignature::find(opType);
  if (!signature)
    return inferCall(node.getOpTypeAttr());
  std::optional<Ports> ports = signature->getInputs(node.getNodeAttrs());
  std::optional<Ports> results = signature->getOutputs(node.getNodeAttrs());
  if (!ports || !results || results->elementTypes.size() != outputs.size())
    return;
  if (ports->elementTypes.size() != inputs.size())
    inference.error =
        llvm::formatv("{0} takes {1} input(s) but has {2}", opType,
                      ports->elementTypes.size(), inputs.size());
  else
    inference.error = findWrongDType(node, *ports, inputs);
  if (!inference.error.empty() || inferSource(node, outputs) ||
      inferConduit(node, inputs, outputs))
    return;

  StringRef kind = opType;
  kind.consume_front("Stateless");
  if (kind.ends_with("PartitionedCall")) {
    inferCall(getAttr(node, "f"));
  } else if (kind == "While") {
    inferLoop(node, inputs, outputs);
  } else if (kind == "If") {
    inferBranches(node,
                  {getAttr(node, "then_branch"), getAttr(node, "else_branch")},
                  inputs.drop_front(), outputs);
  } else if (kind == "Case") {
    if (auto all = dyn_cast_if_present<ArrayAttr>(getAttr(node, "branches")))
      inferBranches(node, all.getValue(), inputs.drop_front(), outputs);
  } else if (opType == "ReadVariableOp") {
    if (inputs[0].contents)
      pass(outputs[0], {inputs[0].contents, {}, {}});
  } else if (opType == kGradientsOp) {
    for (auto [output, x] :
         llvm::zip(outputs, inputs.take_back(outputs.size())))
      if (!isa<tg::ResourceType>(x.type.getElementType()) || x.contents)
        pass(output, {x.contents ? x.contents : x.type, {}, {}});
  } else if (opType == "VarIsInitializedOp" ||
             opType == "IsVariableInitialized" || opType == "CountUpTo") {
    setShape(outputs[0], {});
  } else if (opType == "Assign" &&
             getBoolAttr(node, "validate_shape") == false) {
    pass(outputs[0], inputs[1]);
  } else if (updatesVariables(opType) && !opType.starts_with("Assign")) {
    if (isa<tg::RefType>(ports->elementTypes[0]))
      passAll(outputs, inputs.take_front());
  } else if (opType.starts_with("CheckNumerics")) {
    // To fail on a value is the purpose of these and of Assert, and no misfit.
    passAll(outputs, inputs);
  } else if (getRules().find(opType) && opType != "Assert") {
    inferByRule(node, *ports, inputs, inference);
  }
}

Inference NodeInferrer::Impl::infer(tg::NodeOp node,
                                    ArrayRef<TensorFacts> inputs) {
  Inference inference{getUnknowns(node.getOutputs()), {}};
  for (TensorFacts &output : inference.outputs)
    output.type = UnrankedTensorType::get(output.type.getElementType());
  inferOp(node, inputs, inference);
  if (inference.error.empty())
    for (StringRef name : {"output_shapes", "_output_shapes"})
      fillShapes(inference.outputs, node.getNodeAttrs().get(name));
  return inference;
}

NodeInferrer::NodeInferrer(MLIRContext *context)
    : impl(std::make_unique<Impl>(context)) {}

NodeInferrer::~NodeInferrer() = default;

Inference NodeInferrer::infer(tg::NodeOp node, ArrayRef<TensorFacts> inputs) {
  impl->calls.clear();
  return impl->infer(node, inputs);
}

} // namespace mlir::graft::tf
