// Ops on variables. --graft-lift-variables has put each variable's value in its
// place, and takes the first results of an update for the new values.

#include "Positions.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

static Expr readOperand(Node &node) { return node.sameShape(node[1], node[0]); }

static Outputs countUpTo(Node &node) {
  Expr count = node.ranked(0, 0);
  int64_t limit = node.intAttr("limit");
  node.check(count.cast(node.ops.getI64Type()) < limit,
             "the count has reached its limit of " + Twine(limit));
  return Exprs{count + 1, count};
}

static Outputs gather(Node &node) {
  int64_t batchDims = node.intAttr("batch_dims");
  if (batchDims < 0)
    batchDims += node[1].rank();
  return node[0].gather(node[1], batchDims, batchDims);
}

/// A row for each of the indices in input 1, from input 2, which may also be
/// one scalar for all.
static Expr readUpdates(Node &node) {
  Exprs sizes = node[1].sizes();
  llvm::append_range(sizes, llvm::drop_begin(node.rankedAtLeast(0, 1).sizes()));
  Expr updates =
      node[2].rank() == 0 ? node[2].broadcastTo(sizes) : node.sized(2, sizes);
  return updates.flatten(0, node[1].rank());
}

static Expr scatterRows(Node &node, std::optional<Reduction> kind,
                        Expr updates) {
  return scatter(kind, node.rankedAtLeast(0, 1), toVector(node[1]), updates);
}

/// Divides each row once, by the product of its divisors.
static Outputs scatterDiv(Node &node) {
  Expr x = node.rankedAtLeast(0, 1), rows = toVector(node[1]);
  Expr divisors =
      collect(Reduction::prod, x.like(1), x.size(0), rows, readUpdates(node));
  return scatterRows(node, std::nullopt,
                     x.gather(rows, 0) / divisors.gather(rows, 0));
}

static Outputs scatterSub(Node &node) {
  return scatterRows(node, Reduction::sum, 0 - readUpdates(node));
}

static RuleTable::Rule scatterBy(std::optional<Reduction> kind) {
  return
      [kind](Node &node) { return scatterRows(node, kind, readUpdates(node)); };
}

/// Adds an op on references, and its twin on resources.
static void addBoth(RuleTable &table, StringRef opType,
                    const RuleTable::Rule &rule) {
  for (StringRef kind : {"", "Resource"})
    table.add(OpSignature::find((kind + opType).str())->name, rule);
}

void addVariableRules(RuleTable &table) {
  // An assignment that need not check the old shape is gone by now.
  for (StringRef opType : {"Assign", "AssignVariableOp"})
    table.add(opType, [](Node &node) { return readOperand(node); });
  for (StringRef opType : {"AssignAdd", "AssignAddVariableOp"})
    table.add(opType, [](Node &node) { return node[0] + readOperand(node); });
  for (StringRef opType : {"AssignSub", "AssignSubVariableOp"})
    table.add(opType, [](Node &node) { return node[0] - readOperand(node); });
  addBoth(table, "CountUpTo", countUpTo);

  addBoth(table, "ScatterAdd", scatterBy(Reduction::sum));
  addBoth(table, "ScatterDiv", scatterDiv);
  addBoth(table, "ScatterMax", scatterBy(Reduction::max));
  addBoth(table, "ScatterMin", scatterBy(Reduction::min));
  addBoth(table, "ScatterMul", scatterBy(Reduction::prod));
  addBoth(table, "ScatterSub", scatterSub);
  addBoth(table, "ScatterUpdate", scatterBy(std::nullopt));
  for (std::string kind : {"Add", "Max", "Min", "Sub", "Update"})
    addBoth(table, "ScatterNd" + kind, *table.find("TensorScatter" + kind));
  addBoth(table, "StridedSliceAssign", *table.find("TensorStridedSliceUpdate"));

  table.add("ResourceGather", gather);
  table.add("ResourceGatherNd", *table.find("GatherNd"));
  table.add("VariableShape", *table.find("Shape"));
}

} // namespace mlir::graft::tf
