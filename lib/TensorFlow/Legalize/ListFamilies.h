// A graph says little about what its lists hold, so a read takes its type from
// the writes. Lists that may flow to one place form a family, whose writes all
// count for all its reads.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_LISTFAMILIES_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_LISTFAMILIES_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>
#include <map>

namespace mlir::graft::tf {

/// What is known of the tensors in a family of lists, from the nodes that have
/// been rewritten so far. Each field is empty until one of those sets it.
struct ElementFacts {
  bool operator==(const ElementFacts &) const = default;

  /// A type that covers every write.
  Type written;
  /// A type that covers the shape that each list was made for.
  Type declared;
  /// The rank that some list was made for, or -1 if two disagree.
  std::optional<int64_t> declaredRank;
  /// For a few integers, those on which all writes agree.
  SmallVector<std::optional<int64_t>> constants;
};

/// Values that may flow to one place: lists, or the elements of lists.
struct Family {
  /// The family that this one was merged into, or null.
  Family *successor = nullptr;
  bool isList = false;
  bool isGradient = false;
  /// The family of the elements. An optional has one for each branch.
  std::map<int64_t, Family *> elements;

  /// Whether an element may be something that no node wrote, such as zeros.
  bool mayBeUnwritten = false;
  /// Whether `facts` leave out the writes of other branches, on a guess.
  bool isGuessed = false;
  /// Whether some node was rewritten by `facts`.
  bool wasRead = false;
  ElementFacts facts;
};

class ListFamilies {
public:
  /// Finds the families, and gives each list the type `!tg.list` or
  /// `!tg.mutable_list`. Expects no Identity nodes.
  LogicalResult analyze(func::FuncOp function);

  /// These answer for a node of the analyzed function, or for a copy of one.
  static bool worksOnLists(tg::NodeOp node);
  static bool worksOnGradients(tg::NodeOp node);
  /// The family of the elements, or for AddN and ZerosLike that of the lists.
  Family &getFamily(tg::NodeOp node) const;

  /// The elements of a family of lists. Null if they differ between branches.
  Family *getElements(Family &lists);

  void update(Family &elements, ElementFacts facts);

  /// How often facts have changed after they were read.
  size_t revisions = 0;

private:
  Family &getFamily(Value value);
  Family &getElements(Family &lists, int64_t branch);
  void merge(Value lhs, Value rhs);
  void mergeAcrossEdges(Operation *op);
  LogicalResult addListNode(tg::NodeOp node);
  void label(tg::NodeOp node, Family &lists, int64_t branch);

  struct Access {
    tg::NodeOp node;
    Family *lists;
    int64_t branch;
  };

  std::deque<Family> families;
  DenseMap<Value, Family *> familyOf;
  SmallVector<Access> accesses;
  /// The family of each labelled node, by the number in its label.
  SmallVector<Family *> labelled;
  bool separatesBranches = true;
};

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_LISTFAMILIES_H
