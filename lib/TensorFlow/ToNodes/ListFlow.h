#ifndef GRAFT_LIB_TENSORFLOW_TONODES_LISTFLOW_H
#define GRAFT_LIB_TENSORFLOW_TONODES_LISTFLOW_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tf {

/// Puts typed lists that may flow to one place in a group, which has a number.
class ListFlow {
public:
  explicit ListFlow(func::FuncOp function);

  /// The group of a list that the function had when it was analyzed.
  unsigned getGroup(Value list) { return find(numbers.at(list)); }
  /// The group of the `!tg.list`s that those of `group` hold, if they do.
  std::optional<unsigned> getInner(unsigned group);

private:
  struct Group {
    unsigned parent;
    /// For each type of list, the group of the elements of that type.
    SmallVector<std::pair<Type, unsigned>, 1> inner;
  };

  unsigned add(Value list);
  unsigned find(unsigned group);
  bool unite(unsigned first, unsigned second);
  void holds(unsigned outer, Type type, unsigned inner);
  void connect(ValueRange sent, ValueRange received);

  DenseMap<Value, unsigned> numbers;
  std::vector<Group> groups;
};

/// The list that `op` makes or works on, or null if it is no op on lists.
Value getSubjectList(Operation *op);

/// Whether `op` gives its list with other elements.
inline bool updatesList(Operation *op) {
  return isa<tg::ListResizeOp, tg::ListScatterOp, tg::ListSplitOp,
             tg::ListWriteOp>(op);
}

/// Replaces a loop or a conditional by one with more results, which come last.
/// A loop starts them from `more`, and a conditional takes just their types.
/// The caller yields them.
Operation *appendResults(Operation *op, ValueRange more);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TONODES_LISTFLOW_H
