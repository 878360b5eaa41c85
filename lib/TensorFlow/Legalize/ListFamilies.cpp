#include "ListFamilies.h"

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tf {
namespace {

constexpr llvm::StringLiteral kFamilyAttr = "tg.family";
constexpr llvm::StringLiteral kGradientsAttr = "tg.gradients";

/// Which inputs and outputs of an op are its list, and which one element.
struct ListPorts {
  StringRef opType;
  int listInput = -1, listOutput = -1, elementInput = -1, elementOutput = -1;
  /// Whether the op leaves no element unwritten.
  bool isDense = false;
};

constexpr ListPorts kListPorts[] = {
    {"EmptyTensorList", -1, 0, -1, -1, true},
    {"OptionalFromValue", -1, 0, 0, -1, true},
    {"OptionalGetValue", 0, -1, -1, 0, true},
    {"OptionalHasValue", 0, -1, -1, -1, true},
    {"OptionalNone", -1, 0, -1, -1, true},
    {"StackCloseV2", 0, -1, -1, -1, true},
    {"StackPopV2", 0, -1, -1, 0, true},
    {"StackPushV2", 0, -1, 1, 0, true},
    {"StackV2", -1, 0, -1, -1, true},
    {"TensorArrayCloseV3", 0},
    {"TensorArrayConcatV3", 0},
    {"TensorArrayGatherV3", 0},
    {"TensorArrayGradV3", 0, 0},
    {"TensorArrayReadV3", 0, -1, -1, 0},
    {"TensorArrayScatterV3", 0},
    {"TensorArraySizeV3", 0},
    {"TensorArraySplitV3", 0},
    {"TensorArrayV3", -1, 0},
    {"TensorArrayWriteV3", 0, -1, 2},
    {"TensorListConcat", 0},
    {"TensorListConcatV2", 0},
    {"TensorListElementShape", 0, -1, -1, -1, true},
    {"TensorListFromTensor", -1, 0},
    {"TensorListGather", 0},
    {"TensorListGetItem", 0, -1, -1, 0},
    {"TensorListLength", 0, -1, -1, -1, true},
    {"TensorListPopBack", 0, 0, -1, 1, true},
    {"TensorListPushBack", 0, 0, 1, -1, true},
    {"TensorListReserve", -1, 0},
    {"TensorListResize", 0, 0},
    {"TensorListScatter", -1, 0},
    {"TensorListScatterIntoExistingList", 0, 0},
    {"TensorListScatterV2", -1, 0},
    {"TensorListSetItem", 0, 0, 2},
    {"TensorListSplit", -1, 0},
    {"TensorListStack", 0},
};

const ListPorts *findPorts(tg::NodeOp node) {
  const ListPorts *found = llvm::find_if(kListPorts, [&](const ListPorts &p) {
    return p.opType == node.getOpType();
  });
  return found == std::end(kListPorts) ? nullptr : found;
}

bool isHandle(Value value) {
  return isa<tg::ResourceType, tg::VariantType>(getElementTypeOrSelf(value));
}

bool isArithmeticOnLists(tg::NodeOp node) {
  auto isVariant = [](Value value) {
    return isa<tg::VariantType>(getElementTypeOrSelf(value));
  };
  return llvm::is_contained({"AddN", "ZerosLike"}, node.getOpType()) &&
         node->getNumOperands() > 0 &&
         llvm::all_of(node.getInputs(), isVariant) &&
         llvm::all_of(node.getOutputs(), isVariant);
}

bool accessesOptional(tg::NodeOp node) {
  return llvm::is_contained({"OptionalFromValue", "OptionalGetValue"},
                            node.getOpType());
}

Family &resolve(Family &family) {
  Family *current = &family;
  while (Family *next = current->successor) {
    if (next->successor)
      current->successor = next->successor;
    current = next;
  }
  return *current;
}

void unite(Family &first, Family &second) {
  SmallVector<std::pair<Family *, Family *>> pending{{&first, &second}};
  while (!pending.empty()) {
    auto [left, right] = pending.pop_back_val();
    Family &kept = resolve(*left), &gone = resolve(*right);
    if (&kept == &gone)
      continue;
    gone.successor = &kept;
    kept.isList |= gone.isList;
    kept.isGradient |= gone.isGradient;
    for (auto [branch, elements] : gone.elements)
      pending.emplace_back(
          kept.elements.try_emplace(branch, elements).first->second, elements);
  }
}

/// Sets `flag` for the elements of `lists`, and for theirs.
void markContents(Family &lists, bool Family::*flag) {
  SmallVector<Family *> pending{&lists};
  while (!pending.empty())
    for (Family *each :
         llvm::make_second_range(resolve(*pending.pop_back_val()).elements))
      if (!std::exchange(resolve(*each).*flag, true))
        pending.push_back(each);
}

/// Whether `node` could not be part of the gradient of a conditional, which
/// gets each branch's intermediate values in optionals. The branches share
/// those results whatever their types, and each is read in the branch of the
/// same number.
bool isUsersOptional(tg::NodeOp node) {
  // tf.experimental.Optional gives its nodes other names.
  return node.getOpType() == "OptionalHasValue" ||
         (accessesOptional(node) &&
          (!tg::isConditional(node->getParentOp()) ||
           !node.getNodeName().contains(node.getOpType())));
}

} // namespace

//===----------------------------------------------------------------------===//
// Finding the families
//===----------------------------------------------------------------------===//

Family &ListFamilies::getFamily(Value value) {
  Family *&family = familyOf[value];
  if (!family)
    family = &families.emplace_back();
  return resolve(*family);
}

Family &ListFamilies::getElements(Family &lists, int64_t branch) {
  Family *&elements = resolve(lists).elements[branch];
  if (!elements)
    elements = &families.emplace_back();
  return resolve(*elements);
}

void ListFamilies::merge(Value lhs, Value rhs) {
  if (isHandle(lhs) && isHandle(rhs))
    unite(getFamily(lhs), getFamily(rhs));
}

void ListFamilies::mergeAcrossEdges(Operation *op) {
  auto mergeAll = [&](ValueRange sent, ValueRange received) {
    for (auto [lhs, rhs] : llvm::zip_equal(sent, received))
      merge(lhs, rhs);
  };
  if (isa<tg::EnsureShapeOp, tg::WhileOp>(op))
    mergeAll(op->getOperands(), op->getResults());
  if (isa<tg::YieldOp>(op))
    mergeAll(op->getOperands(), op->getParentOp()->getResults());
  if (isa<tg::WhileOp>(op))
    for (Region &region : op->getRegions())
      mergeAll(region.getArguments(), op->getResults());
}

LogicalResult ListFamilies::addListNode(tg::NodeOp node) {
  const ListPorts &ports = *findPorts(node);
  bool isOptional = accessesOptional(node);
  if (isOptional && node->getNumOperands() + node->getNumResults() != 2)
    return node.emitError() << node.getOpType()
                            << " is supported for one tensor, not for a tuple";
  int64_t branch = isOptional && separatesBranches
                       ? node->getParentRegion()->getRegionNumber()
                       : 0;
  Family &lists = families.emplace_back();
  lists.isList = true;
  accesses.push_back({node, &lists, branch});

  auto add = [&](ValueRange values, int list, int element) -> LogicalResult {
    for (auto [index, value] : llvm::enumerate(values)) {
      bool isList = std::cmp_equal(index, list);
      if (isList != isHandle(value) && std::cmp_not_equal(index, element))
        return node.emitError()
               << node.getOpType() << " is not supported on elements of type "
               << getElementTypeOrSelf(value);
      if (isHandle(value))
        unite(getFamily(value), isList ? lists : getElements(lists, branch));
    }
    return success();
  };
  if (node.getOpType() != "TensorArrayGradV3")
    return failure(
        failed(add(node.getInputs(), ports.listInput, ports.elementInput)) ||
        failed(add(node.getOutputs(), ports.listOutput, ports.elementOutput)));

  // A gradient is another list, whose elements have the same shapes.
  Family &gradients = getFamily(node.getResult(0));
  gradients.isList = gradients.isGradient = true;
  unite(getElements(gradients, 0), getElements(lists, 0));
  return add(node.getInputs(), ports.listInput, ports.elementInput);
}

void ListFamilies::label(tg::NodeOp node, Family &lists, int64_t branch) {
  Builder builder(node);
  node->setAttr(kFamilyAttr, builder.getIndexAttr(std::ssize(labelled)));
  if (resolve(lists).isGradient)
    node->setAttr(kGradientsAttr, builder.getUnitAttr());
  labelled.push_back(isArithmeticOnLists(node) ? &resolve(lists)
                                               : &getElements(lists, branch));
}

LogicalResult ListFamilies::analyze(func::FuncOp function) {
  function.walk(
      [&](tg::NodeOp node) { separatesBranches &= !isUsersOptional(node); });

  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    mergeAcrossEdges(op);
    auto node = dyn_cast<tg::NodeOp>(op);
    if (node && isArithmeticOnLists(node)) {
      for (Value input : node.getInputs())
        merge(input, node.getResult(0));
      Family &lists = getFamily(node.getResult(0));
      lists.isList = true;
      accesses.push_back({node, &lists, 0});
    }
    return node && findPorts(node) ? addListNode(node) : success();
  });
  if (walk.wasInterrupted())
    return failure();

  for (Access &access : accesses)
    label(access.node, *access.lists, access.branch);
  for (Access &access : accesses) {
    if (const ListPorts *ports = findPorts(access.node);
        !ports || !ports->isDense)
      markContents(*access.lists, &Family::mayBeUnwritten);
    if (resolve(*access.lists).elements.size() > 1)
      markContents(*access.lists, &Family::isGuessed);
  }

  MLIRContext *context = function.getContext();
  for (auto [value, family] : familyOf)
    if (resolve(*family).isList)
      Value(value).setType(isa<tg::VariantType>(getElementTypeOrSelf(value))
                               ? Type(tg::ListType::get(context))
                               : tg::MutableListType::get(context));
  function.walk([](tg::EnsureShapeOp op) {
    if (tg::isList(op->getResult(0).getType()))
      IRRewriter(op).replaceOp(op, op->getOperands());
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Using them
//===----------------------------------------------------------------------===//

bool ListFamilies::worksOnLists(tg::NodeOp node) {
  return node->hasAttr(kFamilyAttr);
}

bool ListFamilies::worksOnGradients(tg::NodeOp node) {
  return node->hasAttr(kGradientsAttr);
}

Family &ListFamilies::getFamily(tg::NodeOp node) const {
  return *labelled[node->getAttrOfType<IntegerAttr>(kFamilyAttr).getInt()];
}

Family *ListFamilies::getElements(Family &lists) {
  if (lists.elements.size() > 1)
    return nullptr;
  return &getElements(
      lists, lists.elements.empty() ? 0 : lists.elements.begin()->first);
}

void ListFamilies::update(Family &elements, ElementFacts facts) {
  if (elements.facts == facts)
    return;
  elements.facts = std::move(facts);
  revisions += elements.wasRead;
}

} // namespace mlir::graft::tf
