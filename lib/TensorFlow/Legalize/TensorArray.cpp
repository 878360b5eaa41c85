// TensorFlow 1's arrays and stacks, which are mutable. An array's flow is a
// number that only orders its ops, as their places in the block now do.

#include "List.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

static ElementShape shapeAttr(Node &node, StringRef name) {
  return toElementShape(node, getShapeAttr(node.op, name));
}

static Outputs createArray(Node &node) {
  Expr size = node.integers(0, {}).front();
  Expr array =
      List::create(node, "dtype", shapeAttr(node, "element_shape"), size,
                   node.boolAttr("dynamic_size") ? node.index(-1) : size)
          .value();
  auto op = Value(array).getDefiningOp<tg::ListCreateOp>();
  op.setWriteOnce(true);
  op.setReadOnce(node.boolAttr("clear_after_read"));
  op.setSameShapes(node.boolAttr("identical_element_shapes"));
  return Exprs{array, node.scalar(node.ops.getF32FloatAttr(0))};
}

static Outputs gradient(Node &node) {
  return Exprs{node.create<tg::ListGradientOp>(node.resultType(), node[0],
                                               node.stringAttr("source")),
               node[1]};
}

/// Writes to a gradient add up.
static Outputs write(Node &node) {
  List array(node);
  Expr index = node.integers(1, {}).front();
  if (ListFamilies::worksOnGradients(node.op))
    array.accumulate(index, node[2]);
  else
    array.write(index, node[2], /*grow=*/true);
  return node[3];
}

static Outputs scatter(Node &node) {
  List array(node);
  Expr indices = indicesInput(node, 1), rows = node.rankedAtLeast(2, 1);
  if (ListFamilies::worksOnGradients(node.op)) {
    node.check(equal(indices.size(0), rows.size(0)),
               "there are {} indices for {} rows",
               {indices.size(0), rows.size(0)});
    List terms = array.createScratch();
    terms.scatter(node.iota(rows.size(0)), rows);
    array.accumulateAll(terms, indices);
  } else {
    array.scatter(indices, rows);
  }
  return node[3];
}

static Outputs split(Node &node) {
  List array(node);
  Expr rows = node.rankedAtLeast(1, 1), lengths = indicesInput(node, 2);
  node.check(array.length() <= lengths.size(0),
             "the array has {} elements, but there are {} lengths",
             {array.length(), lengths.size(0)});
  if (ListFamilies::worksOnGradients(node.op)) {
    List terms = array.createScratch();
    terms.split(lengths, rows);
    array.accumulateAll(terms);
  } else {
    array.split(lengths, rows);
  }
  return node[3];
}

static Outputs concat(Node &node) {
  ElementShape shape = shapeAttr(node, "element_shape_except0");
  if (shape)
    shape->insert(shape->begin(), node.index(-1));
  return List(node).concat(node.resultType(), shape);
}

static Outputs push(Node &node) {
  List(node).push(node[1]);
  return node[1];
}

/// A list is freed with its last handle.
static Outputs close(Node &) { return {}; }

void addTensorArrayRules(RuleTable &table) {
  table.add("StackCloseV2", close);
  table.add("StackPopV2",
            [](Node &node) { return List(node).pop(node.resultType()); });
  table.add("StackPushV2", push);
  table.add("StackV2", [](Node &node) {
    return List::create(node, "elem_type", {}, node.index(0),
                        indexInput(node, 0))
        .value();
  });
  table.add("TensorArrayCloseV3", close);
  table.add("TensorArrayConcatV3", concat);
  table.add("TensorArrayGatherV3", [](Node &node) {
    return List(node).gather(indicesInput(node, 1), node.resultType(),
                             shapeAttr(node, "element_shape"));
  });
  table.add("TensorArrayGradV3", gradient);
  table.add("TensorArrayReadV3", [](Node &node) {
    return List(node).read(node.integers(1, {}).front(), node.resultType());
  });
  table.add("TensorArrayScatterV3", scatter);
  table.add("TensorArraySizeV3", [](Node &node) {
    return List(node).length().cast(node.resultType());
  });
  table.add("TensorArraySplitV3", split);
  table.add("TensorArrayV3", createArray);
  table.add("TensorArrayWriteV3", write);
}

} // namespace mlir::graft::tf
