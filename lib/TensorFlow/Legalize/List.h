// What the rules for TensorFlow's three kinds of list are written with.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_LIST_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_LIST_H

#include "ListFamilies.h"
#include "Node.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

/// Sizes in which -1 is unknown, or nothing if the rank is unknown too.
using ElementShape = std::optional<Exprs>;

ElementShape shapeInput(Node &node, unsigned input);
ElementShape toElementShape(Node &node, tg::ShapeAttr shape);

/// An input that must hold one integer, as an i64 scalar.
Expr indexInput(Node &node, unsigned input);
/// An input that must be a vector of integers, as i64.
Expr indicesInput(Node &node, unsigned input);

/// The list that a node works on. An update replaces it by its new value, and
/// tells its family what was written.
class List {
public:
  /// The node's first input.
  explicit List(Node &node);
  List(Node &node, Value list, Family &elements);

  /// A list of the type of the node's first output, for elements of the type in
  /// the attribute `dtypeAttr`.
  static List create(Node &node, StringRef dtypeAttr, const ElementShape &shape,
                     Expr length, Expr limit);

  Expr value() const { return node.wrap(list); }
  Expr length() const;
  /// As `read` takes it. Null if nothing has been written.
  Type getDType();
  /// What the list was made for, as TensorListElementShape gives it.
  Expr getElementShape(Type integer);

  /// `dtype` is the type of the tensor's elements, or that of a list.
  Expr read(Expr index, Type dtype, const ElementShape &shape = {});
  Expr pop(Type dtype, const ElementShape &shape = {});
  Expr gather(Expr indices, Type dtype, const ElementShape &shape);
  /// The joined elements, and their lengths.
  Exprs concat(Type dtype, const ElementShape &shape,
               std::optional<Expr> defaultLengths = {});

  void write(Expr index, Expr element, bool grow);
  void push(Expr element) { write(length(), element, /*grow=*/true); }
  void resize(Expr length);
  void scatter(Expr indices, Expr rows);
  void split(Expr lengths, Expr rows);

  /// Adds to an element, which counts as zeros if it is unset.
  void accumulate(Expr index, Expr term);
  /// Adds each element of `terms` to the one at its entry in `indices`, or else
  /// at its own index.
  void accumulateAll(List terms, std::optional<Expr> indices = {});
  /// An empty `!tg.list` for elements like this one's.
  List createScratch() const;

private:
  void noteWrite(Type type, SmallVector<std::optional<int64_t>> constants = {});
  bool checkDType(Type dtype);
  RankedTensorType inferElementType(Type dtype, const ElementShape &shape);
  Expr holds(Expr index) const;
  Expr addElements(Expr lhs, Expr rhs);

  Node &node;
  Value list;
  Family &elements;
  /// How many lists this one is inside, in a sum of lists of lists.
  unsigned depth = 0;
};

/// AddN and ZerosLike, whose other rules are for tensors.
Outputs addLists(Node &node);
Outputs zerosLikeList(Node &node);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_LIST_H
