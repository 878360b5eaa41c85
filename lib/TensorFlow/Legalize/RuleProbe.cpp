#include "RuleProbe.h"

#include "ListFamilies.h"
#include "Rules.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::graft::tf {

/// Enough for shapes, paddings, permutations and the sizes of a split.
static constexpr int64_t kMaxKnownElements = 64;

//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

static bool isFewIntegers(ShapedType type) {
  if (!type.hasStaticShape() || !type.getElementType().isInteger())
    return false;
  int64_t count = tg::multiplySizes(type.getShape());
  return count >= 0 && count <= kMaxKnownElements;
}

TensorFacts getFacts(ElementsAttr constant) {
  auto type = cast<TensorType>(constant.getType());
  bool mayBeASize =
      isFewIntegers(type) ||
      (type.getRank() == 0 && isa<FloatType>(type.getElementType()));
  return {type,
          mayBeASize && isa<DenseElementsAttr>(constant) ? constant : nullptr,
          nullptr};
}

SmallVector<IntegerAttr> getIntegers(const TensorFacts &facts) {
  if (auto all = dyn_cast_if_present<DenseIntElementsAttr>(facts.value))
    return llvm::to_vector(all.getValues<IntegerAttr>());
  if (auto some = dyn_cast_if_present<ArrayAttr>(facts.value))
    return llvm::map_to_vector(
        some, [](Attribute each) { return dyn_cast<IntegerAttr>(each); });
  return {};
}

/// The value of a tensor with these `elements`, which are null where unknown.
static Attribute getValue(ShapedType type, SmallVector<Attribute> elements) {
  size_t unknown = llvm::count(elements, Attribute());
  if (unknown == elements.size())
    return nullptr;
  if (unknown == 0)
    return DenseElementsAttr::get(type, elements);
  llvm::replace(elements, Attribute(),
                Attribute(UnitAttr::get(type.getContext())));
  return ArrayAttr::get(type.getContext(), elements);
}

TensorFacts joinFacts(const TensorFacts &lhs, const TensorFacts &rhs) {
  if (lhs == rhs)
    return lhs;
  TensorFacts joined;
  joined.type = cast<TensorType>(tg::joinTypes(lhs.type, rhs.type));
  if (lhs.contents && rhs.contents)
    joined.contents =
        cast<TensorType>(tg::joinTypes(lhs.contents, rhs.contents));
  if (lhs.type != rhs.type)
    return joined;
  SmallVector<Attribute> elements;
  for (auto [left, right] : llvm::zip(getIntegers(lhs), getIntegers(rhs)))
    elements.push_back(left == right ? left : nullptr);
  joined.value = getValue(joined.type, elements);
  return joined;
}

Attribute getKey(MLIRContext *context, ArrayRef<TensorFacts> facts) {
  Attribute none = UnitAttr::get(context);
  SmallVector<Attribute> parts;
  for (const TensorFacts &each : facts)
    parts.append({TypeAttr::get(each.type), each.value ? each.value : none,
                  each.contents ? TypeAttr::get(each.contents) : none});
  return ArrayAttr::get(context, parts);
}

//===----------------------------------------------------------------------===//
// Scratch IR
//===----------------------------------------------------------------------===//

/// A value of which folding can learn `facts` and no more.
static Value materialize(ExprBuilder &builder, Block &body,
                         const TensorFacts &facts) {
  auto addUnknown = [&](Type type) {
    return builder.wrap(body.addArgument(type, builder.ops.getLoc()));
  };
  if (!facts.value)
    return addUnknown(facts.type);
  if (auto constant = dyn_cast<ElementsAttr>(facts.value))
    return builder.create<tg::ConstantOp>(constant);
  Type integer = facts.type.getElementType();
  Exprs scalars, sizes;
  for (IntegerAttr element : getIntegers(facts))
    scalars.push_back(element ? builder.scalar(element)
                              : addUnknown(RankedTensorType::get({}, integer)));
  for (int64_t size : facts.type.getShape())
    sizes.push_back(builder.index(size));
  return builder.stack(scalars, integer).reshape(sizes);
}

/// What folding tells of `outputs`. It may erase them.
static SmallVector<TensorFacts, 1>
readFacts(ArrayRef<Expr> outputs, Operation *terminator,
          const FrozenRewritePatternSet &splitVectors) {
  SmallVector<TensorFacts, 1> facts;
  SmallVector<size_t> counts;
  SmallVector<Value> elements;
  for (Expr output : outputs) {
    ElementsAttr constant;
    facts.push_back(matchPattern(output, m_Constant(&constant))
                        ? getFacts(constant)
                        : TensorFacts{tg::getTensorType(output), {}, {}});
    Exprs parts = !constant && isFewIntegers(facts.back().type)
                      ? output.elements()
                      : Exprs();
    counts.push_back(parts.size());
    llvm::append_range(elements, parts);
  }
  terminator->setOperands(elements);
  if (!elements.empty())
    (void)applyPatternsGreedily(terminator->getParentOp(), splitVectors);

  OperandRange folded = terminator->getOperands();
  for (auto [each, count] : llvm::zip_equal(facts, counts)) {
    SmallVector<Attribute> known;
    for (Value element : folded.take_front(count)) {
      SplatElementsAttr scalar;
      known.push_back(matchPattern(element, m_Constant(&scalar))
                          ? scalar.getSplatValue<Attribute>()
                          : nullptr);
    }
    folded = folded.drop_front(count);
    if (count > 0)
      each.value = getValue(each.type, known);
  }
  return facts;
}

//===----------------------------------------------------------------------===//
// RuleProbe
//===----------------------------------------------------------------------===//

RuleProbe::RuleProbe(MLIRContext *context) : context(context) {
  context->loadDialect<func::FuncDialect, tg::TGDialect>();
  RewritePatternSet patterns(context);
  context->getLoadedDialect<tg::TGDialect>()->getCanonicalizationPatterns(
      patterns);
  splitVectors = std::move(patterns);
}

Inference RuleProbe::runRanked(const Question &question) {
  Inference inference;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
        inference.error.empty() && !isDeclined(diagnostic))
      inference.error = diagnostic.str();
  });

  Location location = UnknownLoc::get(context);
  OwningOpRef<func::FuncOp> scratch = func::FuncOp::create(
      location, "scratch", FunctionType::get(context, {}, {}));
  Block &body = *scratch->addEntryBlock();
  OpBuilder atEnd = OpBuilder::atBlockEnd(&body);
  Operation *terminator = func::ReturnOp::create(atEnd, location);
  ExprBuilder builder(terminator);
  auto inputs =
      llvm::map_to_vector(question.inputs, [&](const TensorFacts &facts) {
        return materialize(builder, body, facts);
      });
  auto types = llvm::map_to_vector(question.resultElements, [](Type element) {
    return Type(UnrankedTensorType::get(element));
  });
  auto op = tg::NodeOp::create(builder.ops, types, inputs, question.opType,
                               question.opType, question.attrs, StringAttr());
  // Some rules may change a shape that no user can see.
  terminator->setOperands(op.getResults());

  ListFamilies noLists;
  Node node(op, noLists);
  Outputs outputs = (*getRules().find(question.opType))(node);
  if (node.hasFailed())
    return inference;
  node.ops.setInsertionPoint(terminator);
  inference.outputs = readFacts(outputs, terminator, splitVectors);
  return inference;
}

/// Joins the answers for each rank that the input may have. Beyond the ranks
/// that the other inputs speak of, ops treat all alike.
Inference RuleProbe::tryRanks(Question question, unsigned unranked) {
  int64_t highest = 4;
  for (const TensorFacts &input : question.inputs)
    if (input.type.hasRank())
      highest = std::max(highest, input.type.getRank());
  highest += 2;

  TensorType &type = question.inputs[unranked].type;
  Inference joined;
  bool didFit = false;
  for (int64_t rank : llvm::seq_inclusive<int64_t>(0, highest)) {
    type = type.clone(tg::Shape(rank, ShapedType::kDynamic));
    Inference trial = runRanked(question);
    bool fits = trial.error.empty();
    if (fits && (trial.outputs.empty() || (rank == highest && !didFit)))
      return {};
    didFit = fits;
    if (joined.outputs.empty())
      joined.outputs = trial.outputs;
    for (auto [all, one] : llvm::zip(joined.outputs, trial.outputs))
      all = joinFacts(all, one);
  }
  return joined;
}

Inference RuleProbe::run(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                         TypeRange resultElements) {
  SmallVector<unsigned> unranked;
  for (auto [index, input] : llvm::enumerate(inputs))
    if (!input.type.hasRank())
      unranked.push_back(index);
  if (unranked.size() > 1)
    return {};

  // Notes such as `_class` mean nothing to a rule, and differ between nodes.
  auto attrs = DictionaryAttr::getWithSorted(
      context,
      llvm::filter_to_vector(node.getNodeAttrs(), [](NamedAttribute attr) {
        return !attr.getName().strref().starts_with("_");
      }));
  auto [answer, isNew] = answers.try_emplace(ArrayAttr::get(
      context, {node.getOpTypeAttr(), attrs, getKey(context, inputs)}));
  if (isNew) {
    Question question{node.getOpTypeAttr(), attrs, llvm::to_vector(inputs),
                      resultElements};
    answer->second = unranked.empty() ? runRanked(question)
                                      : tryRanks(question, unranked.front());
  }
  return answer->second;
}

} // namespace mlir::graft::tf
