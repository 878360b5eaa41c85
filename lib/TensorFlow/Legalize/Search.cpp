// Sorting, searching, and the ops whose results' sizes depend on values.

#include "Positions.h"

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Order
//===----------------------------------------------------------------------===//

/// With `sorted` false any order will do, so it is sorted too.
static Outputs takeTopK(Node &node, Expr k) {
  Expr x = node.rankedAtLeast(0, 1), best = topK(x, k);
  int64_t last = x.rank() - 1;
  return Exprs{x.gather(best, last, last), best.cast(node.resultType(1))};
}

static Outputs nthElement(Node &node) {
  Expr x = node.rankedAtLeast(0, 1), n = node.integers(1, {}).front();
  int64_t last = x.rank() - 1;
  Expr size = x.size(last);
  node.checkRange(n, size, "n =");
  Expr above = node.boolAttr("reverse") ? n : size - 1 - n;
  Expr position = topK(x, above + 1).sliceAlong(last, above, node.index(1));
  return x.gather(position, last, last).squeeze(last);
}

template <bool right>
static Outputs searchSorted(Node &node) {
  return node
      .create<tg::SearchSortedOp>(Value(node.ranked(1, 2)),
                                  Value(node.ranked(0, 2)), right)
      .cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// Selection
//===----------------------------------------------------------------------===//

static Outputs where(Node &node) {
  Expr x = node.rankedAtLeast(0, 1);
  return toCoordinates(nonzero(notEqual(toVector(x), 0)), x.sizes());
}

static Expr toComparable(Expr x) {
  return x.dtype().isInteger(1) ? x.cast(x.builder().ops.getI8Type()) : x;
}

static Outputs unique(Node &node) {
  bool hasAxis = node.op.getInputs().size() > 1 && !node.constants(1).empty();
  Expr x = hasAxis ? node[0] : node.ranked(0, 1);
  std::optional<int64_t> axis = hasAxis ? node.axisInput(1, x.rank()) : 0;
  if (!axis)
    return {};
  auto order = llvm::to_vector(llvm::seq(x.rank()));
  std::swap(order.front(), order[*axis]);
  Groups groups =
      group(toComparable(x).transpose(order).flatten(1, x.rank() - 1));
  Type index = node.resultType(1);
  return Exprs{
      x.gather(groups.firsts, *axis), groups.numbers.cast(index),
      countOccurrences(groups.numbers, groups.firsts.size(0)).cast(index)};
}

static Outputs listDiff(Node &node) {
  Expr x = node.ranked(0, 1);
  Expr kept =
      nonzero(apply<tg::FindOp>(toComparable(x).expand(1),
                                toComparable(node.ranked(1, 1)).expand(1)) < 0);
  return Exprs{x.gather(kept, 0), kept.cast(node.resultType(1))};
}

/// Each vector along the last axis is a set. The result has a row of the set's
/// number and the value for each member.
static Expr listMembers(Expr sets) {
  ExprBuilder &builder = sets.builder();
  Expr values = toVector(toIndex(sets));
  Expr owners = builder.iota(values.size(0)) / max(sets.sizes().back(), 1);
  return builder.concat({owners.expand(1), values.expand(1)}, 1);
}

/// The members of the result of `set_operation`, with repeats and in any order.
static Expr combineMembers(Node &node, Expr a, Expr b) {
  StringRef operation = node.stringAttr("set_operation");
  if (operation.equals_insensitive("a-b"))
    return a.gather(nonzero(apply<tg::FindOp>(a, b) < 0), 0);
  if (operation.equals_insensitive("b-a"))
    return b.gather(nonzero(apply<tg::FindOp>(b, a) < 0), 0);
  if (operation.equals_insensitive("intersection"))
    return a.gather(nonzero(apply<tg::FindOp>(a, b) >= 0), 0);
  if (!operation.equals_insensitive("union"))
    node.refuse() << "the set_operation '" << operation
                  << "' is not a-b, b-a, intersection or union";
  return node.concat({a, b}, 0);
}

/// Gives a sparse tensor, in which each set ascends.
static Outputs setOperation(Node &node) {
  Expr a = node.rankedAtLeast(0, 2);
  Exprs sizes = a.sizes();
  sizes.back() = node.ranked(1, a.rank()).sizes().back();
  Expr members =
      combineMembers(node, listMembers(a), listMembers(node.sized(1, sizes)));
  members = members.gather(group(members).firsts, 0);
  for (int64_t key : {1, 0})
    members = members.gather(sortOrder(takeColumn(members, key)), 0);

  sizes.pop_back();
  Expr owners = takeColumn(members, 0);
  Expr counts = countOccurrences(owners, node.product(sizes));
  Expr starts = scan(Reduction::sum, counts, 0) - counts;
  Expr places = node.iota(owners.size(0)) - starts.gather(owners, 0);
  Expr indices =
      node.concat({toCoordinates(owners, sizes), places.expand(1)}, 1);
  sizes.push_back(countNeeded(places));
  return Exprs{indices, takeColumn(members, 1).cast(a.dtype()),
               node.stack(sizes, indices.dtype())};
}

void addSearchRules(RuleTable &table) {
  table.add("LowerBound", searchSorted<false>);
  table.add("NthElement", nthElement);
  table.add("TopK", [](Node &node) {
    return takeTopK(node, node.index(node.intAttr("k")));
  });
  table.add("TopKV2", [](Node &node) {
    return takeTopK(node, node.integers(1, {}).front());
  });
  table.add("UpperBound", searchSorted<true>);

  table.add("DenseToDenseSetOperation", setOperation);
  table.add("ListDiff", listDiff);
  for (StringRef opType :
       {"Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"})
    table.add(opType, unique);
  table.add("Where", where);
}

} // namespace mlir::graft::tf
