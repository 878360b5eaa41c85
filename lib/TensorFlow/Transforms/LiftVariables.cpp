#include "Threading.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "graft/TensorFlow/Variables.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_LIFTVARIABLESPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// A loop's condition can pass nothing on. So one that updates variables runs
/// before the loop and at the end of each trip instead, and its result becomes
/// a loop variable.
static void moveUpdatesOutOfCondition(tg::WhileOp loop) {
  WalkResult walk = loop.getCond().walk([](tg::NodeOp node) {
    return updatesVariables(node.getOpType()) ? WalkResult::interrupt()
                                              : WalkResult::advance();
  });
  if (!walk.wasInterrupted())
    return;
  auto appendTest = [&](OpBuilder builder, ValueRange values) {
    IRMapping copies;
    copies.map(loop.getCond().getArguments(), values);
    for (Operation &op : loop.getCondBlock()->without_terminator())
      builder.clone(op, copies);
    SmallVector<Value> all(values);
    all.push_back(copies.lookupOrDefault(loop.getConditionOp().getCondition()));
    return all;
  };

  OpBuilder builder(loop);
  SmallVector<Value> inits = appendTest(builder, loop.getInits());
  tg::YieldOp yield = loop.getYieldOp();
  yield->setOperands(appendTest(OpBuilder(yield), yield.getValues()));
  SmallVector<Type> types(loop.getResultTypes());
  types.push_back(UnrankedTensorType::get(getValueElementType(inits.back())));
  auto rotated = tg::WhileOp::create(builder, loop.getLoc(), types, inits);
  rotated->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  rotated.getBody().takeBody(loop.getBody());
  rotated.getBody().addArgument(types.back(), loop.getLoc());
  builder.setInsertionPointToEnd(rotated.getCondBlock());
  tg::ConditionOp::create(builder, loop.getLoc(),
                          rotated.getCond().getArguments().back());
  loop.replaceAllUsesWith(rotated.getResults().drop_back());
  loop.erase();
}

/// The type of all the values that the variable has between calls, if it has a
/// rank.
static RankedTensorType getLastingType(const Variable &variable) {
  ElementsAttr example = variable.getInitialValue();
  example = example ? example : variable.initializer;
  if (variable.type.hasRank() && !variable.isReshaped)
    return cast<RankedTensorType>(variable.type);
  ShapedType model = example ? example.getShapedType() : variable.type;
  if (!model.hasRank())
    return {};
  return RankedTensorType::get(
      SmallVector(model.getRank(), ShapedType::kDynamic),
      variable.type.getElementType());
}

namespace {

/// Gives the functions the values that their variables start a call with.
class Binder {
public:
  Binder(ModuleOp module, ArrayRef<ThreadedFunction> functions)
      : functions(functions), ports(functions.size()),
        declarations(OpBuilder::atBlockBegin(module.getBody())) {}

  LogicalResult bind(Variable &variable);
  /// Adds all the ports at once, since each addition copies all attributes.
  void finish();
  void warnOfUnsaved() const;

private:
  /// The variable's value, or its flag.
  using Part = Value State::*;

  struct Ports {
    SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
  };

  bool isRead(Variable &variable, Part part) const;
  void bindToConstant(Variable &variable, Part part, ElementsAttr value);
  void bindToPorts(Variable &variable, Part part, tg::VariableOp declaration);

  ArrayRef<ThreadedFunction> functions;
  std::vector<Ports> ports;
  OpBuilder declarations;
  /// Those that start from their initializers.
  SmallVector<Variable *> unsaved;
};

} // namespace

bool Binder::isRead(Variable &variable, Part part) const {
  return llvm::any_of(functions, [&](const ThreadedFunction &threaded) {
    Value start = threaded.atStart.lookup(&variable).*part;
    return start && !start.use_empty();
  });
}

void Binder::bindToConstant(Variable &variable, Part part, ElementsAttr value) {
  for (const ThreadedFunction &threaded : functions)
    if (Value start = threaded.atStart.lookup(&variable).*part) {
      OpBuilder builder(start.getDefiningOp());
      start.replaceAllUsesWith(
          createConstant(builder, variable.location, value));
    }
}

void Binder::bindToPorts(Variable &variable, Part part,
                         tg::VariableOp declaration) {
  auto type = cast<RankedTensorType>(declaration.getType());
  DictionaryAttr attrs = declarations.getDictionaryAttr(
      declarations.getNamedAttr(tg::kVariableAttr, declaration.getNameAttr()));
  for (auto [threaded, added] : llvm::zip_equal(functions, ports)) {
    Block &body = func::FuncOp(threaded.function).front();
    if (const auto *end = threaded.atEnd.find(&variable);
        end != threaded.atEnd.end()) {
      OpBuilder builder(body.getTerminator());
      Value value = end->second.*part;
      if (!value)
        value = createConstant(builder, variable.location,
                               getScalar(type.getContext(), true));
      value = createEnsureShape(builder, variable.location, value, type);
      body.getTerminator()->insertOperands(
          body.getTerminator()->getNumOperands(), value);
      added.resultAttrs.push_back(attrs);
    }
    if (Value start = threaded.atStart.lookup(&variable).*part;
        start && !start.use_empty()) {
      start.replaceAllUsesWith(body.addArgument(type, variable.location));
      added.argumentAttrs.push_back(attrs);
    }
  }
}

LogicalResult Binder::bind(Variable &variable) {
  auto bindPart = [&](Part part, const Twine &name, RankedTensorType type,
                      ElementsAttr initial) {
    if (!variable.isUpdated)
      return bindToConstant(variable, part, initial);
    bindToPorts(variable, part,
                tg::VariableOp::create(declarations, variable.location,
                                       name.str(), type, initial));
  };
  if (isRead(variable, &State::isSet)) {
    ElementsAttr no = getScalar(declarations.getContext(), false);
    bindPart(&State::isSet, variable.name + ":initialized",
             cast<RankedTensorType>(no.getType()), no);
  }
  if (!isRead(variable, &State::value))
    return success();

  RankedTensorType type = getLastingType(variable);
  if (!type)
    return emitError(variable.location)
           << "the variable '" << variable.name
           << "' keeps its value between calls, so its rank must be known; "
              "declare its shape, or name its checkpoint with --checkpoint";
  ElementsAttr initial = variable.getInitialValue();
  if (initial && !tg::areCompatible(initial.getType(), type))
    return emitError(variable.location)
           << "the variable '" << variable.name << "' is " << type
           << ", but starts as " << initial.getType();
  if (initial && !variable.saved)
    unsaved.push_back(&variable);
  bindPart(&State::value, variable.name, type,
           initial ? initial : getZeros(type));
  return success();
}

void Binder::finish() {
  for (auto [threaded, added] : llvm::zip_equal(functions, ports)) {
    for (const State &start : llvm::make_second_range(threaded.atStart))
      for (Value placeholder : {start.value, start.isSet})
        if (placeholder)
          placeholder.getDefiningOp()->erase();

    func::FuncOp function = threaded.function;
    SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
    function.getAllArgAttrs(argumentAttrs);
    function.getAllResultAttrs(resultAttrs);
    argumentAttrs.append(added.argumentAttrs);
    resultAttrs.append(added.resultAttrs);
    function.setFunctionType(declarations.getFunctionType(
        function.front().getArgumentTypes(),
        function.front().getTerminator()->getOperandTypes()));
    function.setAllArgAttrs(argumentAttrs);
    function.setAllResultAttrs(resultAttrs);
  }
}

void Binder::warnOfUnsaved() const {
  if (unsaved.empty())
    return;
  InFlightDiagnostic warning = emitWarning(unsaved.front()->location)
                               << "no checkpoint has the variable '"
                               << unsaved.front()->name
                               << "', so it starts from its initializer";
  if (unsaved.size() > 1)
    warning << ", like " << unsaved.size() - 1 << " more";
  warning << "; if the model was trained, add --checkpoint";
}

static LogicalResult liftVariables(ModuleOp module) {
  SmallVector<func::FuncOp> functions = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.getBody().hasOneBlock(); });
  Handles handles;
  for (func::FuncOp function : functions) {
    function.walk(moveUpdatesOutOfCondition);
    if (failed(handles.add(function)))
      return failure();
  }
  if (handles.variables.empty())
    return success();

  FailureOr<std::vector<ThreadedFunction>> threaded =
      threadVariables(functions, handles);
  if (failed(threaded))
    return failure();
  Binder binder(module, *threaded);
  for (Variable &variable : handles.variables)
    if (failed(binder.bind(variable)))
      return failure();
  binder.finish();
  binder.warnOfUnsaved();
  return success();
}

namespace {

struct LiftVariablesPass : impl::LiftVariablesPassBase<LiftVariablesPass> {
  void runOnOperation() override {
    if (failed(liftVariables(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
