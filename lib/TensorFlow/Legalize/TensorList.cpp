// TensorFlow 2's lists and optionals, which are values.

#include "List.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

static List createLimited(Node &node, unsigned shape, Expr length, Expr limit) {
  return List::create(node, "element_dtype", shapeInput(node, shape), length,
                      limit);
}

static List createUnlimited(Node &node, unsigned shape, Expr length) {
  return createLimited(node, shape, length, node.index(-1));
}

static Outputs fromTensor(Node &node) {
  Expr rows = node.rankedAtLeast(0, 1);
  List list = createUnlimited(node, 1, node.index(0));
  list.scatter(node.iota(rows.size(0)), rows);
  return list.value();
}

static Outputs scatter(Node &node) {
  bool isSized = node.op.getInputs().size() > 3;
  Expr indices = indicesInput(node, 1);
  Expr size = isSized ? indexInput(node, 3) : node.index(-1);
  node.check(size >= -1, "num_elements must be at least -1, but is {}", size);
  if (size.constant() != -1)
    node.checkRange(indices, select(size < 0, INT32_MAX, size), "index");
  List list = createUnlimited(node, 2, max(size, 0));
  list.scatter(indices, node.rankedAtLeast(0, 1));
  return list.value();
}

static Outputs scatterIntoExisting(Node &node) {
  List list(node);
  list.scatter(indicesInput(node, 2), node.rankedAtLeast(1, 1));
  return list.value();
}

static Outputs split(Node &node) {
  List list = createUnlimited(node, 1, node.index(0));
  list.split(indicesInput(node, 2), node.rankedAtLeast(0, 1));
  return list.value();
}

static Outputs setItem(Node &node) {
  List list(node);
  list.write(indexInput(node, 1), node[2],
             node.boolAttr("resize_if_index_out_of_bounds"));
  return list.value();
}

static Outputs pushBack(Node &node) {
  List list(node);
  list.push(node[1]);
  return list.value();
}

static Outputs popBack(Node &node) {
  List list(node);
  Expr element = list.pop(node.resultType(1), shapeInput(node, 1));
  return Exprs{list.value(), element};
}

static Outputs resize(Node &node) {
  List list(node);
  list.resize(indexInput(node, 1));
  return list.value();
}

static Outputs stack(Node &node) {
  List list(node);
  Expr length = list.length();
  if (int64_t expected = node.intAttr("num_elements"); expected != -1) {
    node.check(equal(length, expected),
               "expected a list of " + Twine(expected) +
                   " elements, but it has {}",
               length);
    length = node.index(expected);
  }
  return list.gather(node.iota(length), node.resultType(), shapeInput(node, 1));
}

//===----------------------------------------------------------------------===//
// An optional is a list of at most one element
//===----------------------------------------------------------------------===//

static Outputs optionalFromValue(Node &node) {
  List list(node, createList(node.index(0), node.resultType()),
            node.lists.getFamily(node.op));
  list.write(node.index(0), node[0], /*grow=*/true);
  return list.value();
}

static Outputs optionalGetValue(Node &node) {
  auto shapes =
      dyn_cast_if_present<ArrayAttr>(getAttr(node.op, "output_shapes"));
  auto shape = shapes && !shapes.empty() ? dyn_cast<tg::ShapeAttr>(shapes[0])
                                         : tg::ShapeAttr();
  return List(node).read(node.index(0), node.resultType(),
                         toElementShape(node, shape));
}

void addTensorListRules(RuleTable &table) {
  table.add("EmptyTensorList", [](Node &node) {
    return createLimited(node, 0, node.index(0), indexInput(node, 1)).value();
  });
  table.add("OptionalFromValue", optionalFromValue);
  table.add("OptionalGetValue", optionalGetValue);
  table.add("OptionalHasValue",
            [](Node &node) { return List(node).length() > 0; });
  table.add("OptionalNone", [](Node &node) {
    return createList(node.index(0), node.resultType());
  });
  table.add("TensorListConcat", [](Node &node) {
    return List(node).concat(
        node.resultType(),
        toElementShape(node, getShapeAttr(node.op, "element_shape")));
  });
  table.add("TensorListConcatV2", [](Node &node) {
    return List(node).concat(node.resultType(), shapeInput(node, 1),
                             indicesInput(node, 2));
  });
  table.add("TensorListElementShape", [](Node &node) {
    return List(node).getElementShape(node.resultType());
  });
  table.add("TensorListFromTensor", fromTensor);
  table.add("TensorListGather", [](Node &node) {
    return List(node).gather(indicesInput(node, 1), node.resultType(),
                             shapeInput(node, 2));
  });
  table.add("TensorListGetItem", [](Node &node) {
    return List(node).read(indexInput(node, 1), node.resultType(),
                           shapeInput(node, 2));
  });
  table.add("TensorListLength", [](Node &node) {
    return List(node).length().cast(node.resultType());
  });
  table.add("TensorListPopBack", popBack);
  table.add("TensorListPushBack", pushBack);
  table.add("TensorListReserve", [](Node &node) {
    return createUnlimited(node, 0, indexInput(node, 1)).value();
  });
  table.add("TensorListResize", resize);
  table.add("TensorListScatter", scatter);
  table.add("TensorListScatterIntoExistingList", scatterIntoExisting);
  table.add("TensorListScatterV2", scatter);
  table.add("TensorListSetItem", setItem);
  table.add("TensorListSplit", split);
  table.add("TensorListStack", stack);
}

} // namespace mlir::graft::tf
