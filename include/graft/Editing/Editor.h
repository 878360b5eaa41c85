// The few changes that every edit is made of, grouped into transactions.

#ifndef GRAFT_EDITING_EDITOR_H
#define GRAFT_EDITING_EDITOR_H

#include "graft/Editing/Edges.h"
#include "graft/TensorFlow/Legalize/InferNode.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::graft::edit {

class FactCache;
class NameTable;
class Structure;
struct Frame;

/// The names that nodes have given up, each with its function's name, or with
/// none in the graph.
using FormerNames = DenseSet<std::pair<StringRef, StringRef>>;

/// Edits one module, which nothing else may change meanwhile. An op keeps its
/// address for as long as the editor lives, even once it is deleted.
///
/// Until `finish`, each node of a graph has a control result, and each argument
/// of a library function has a node that stands for it.
class Editor {
public:
  explicit Editor(ModuleOp module);
  ~Editor();

  ModuleOp getModule() const { return module; }
  MLIRContext *getContext() const { return module->getContext(); }

  /// Returns the module to its usual form, and drops the signatures and
  /// colocations that name deleted nodes. No edit may follow.
  void finish();

  /// A finished copy of the module.
  OwningOpRef<ModuleOp> snapshot() const;

  //===--------------------------------------------------------------------===//
  // Transactions
  //===--------------------------------------------------------------------===//

  /// Transactions nest. The outermost commit checks dtypes, cycles and the
  /// edges of loops and regions. If one is wrong, it reports that and rolls
  /// back.
  void begin();
  LogicalResult commit();
  void rollBack();
  bool isInTransaction() const { return !savepoints.empty(); }

  /// Runs `edit` in a transaction, which is rolled back if it fails. It gives a
  /// LogicalResult or a FailureOr.
  template <typename Edit>
  auto transact(Edit edit) -> decltype(edit()) {
    begin();
    auto result = edit();
    if (failed(result))
      rollBack();
    else if (failed(commit()))
      return failure();
    return result;
  }

  /// Has a rollback run `undo`, for a change that is made by other means.
  void onRollBack(std::function<void()> undo);

  /// Has the outermost commit run `change`, which could not be undone.
  void onCommit(std::function<void()> change);

  //===--------------------------------------------------------------------===//
  // Queries
  //===--------------------------------------------------------------------===//

  /// The op of `body` with this name, or null. Of several typed ops, the last.
  Operation *findOp(Block *body, StringRef name);

  /// `name`, or else the first free one of "name_1", "name_2" and so on. As in
  /// TensorFlow, scopes take names too, and case does not count.
  std::string makeUniqueName(Block *body, StringRef name, bool reserve = true);

  /// These infer what they need, and remember it until an edit changes it.
  tf::TensorFacts getFacts(Value tensor);
  Type getType(Value tensor);

  /// Why the node's inputs certainly do not fit it, or else "".
  std::string findMisfit(tg::NodeOp node);

  /// The TensorFlow 1 loop that the op runs in, as of the last commit, or null.
  /// An Enter runs outside its loop, and an Exit inside.
  const Frame *getFrame(Operation *op);
  const Frame *getOutputFrame(Operation *op);

  //===--------------------------------------------------------------------===//
  // Changes, each within a transaction
  //===--------------------------------------------------------------------===//

  /// Adds a new op as the last of `block` but for its terminator.
  void insert(Operation *op, Block *block);

  /// Deletes ops, unless others use them. Control edges from them go too.
  LogicalResult erase(ArrayRef<Operation *> ops);

  /// `tensor`, checked at run time if its type says less than `expected`. The
  /// types of typed ops are taken on trust, so what they rest on must hold.
  Value conform(Value tensor, Type expected, Block *block);

  void setInput(OpOperand &input, Value tensor);

  /// Sets all the edges of a node of a graph, or of a terminator.
  void setEdges(Operation *op, ValueRange inputs,
                ArrayRef<Operation *> controlInputs);

  /// `elementTypes` are those of the outputs, if they change. Their number
  /// cannot.
  void setAttrs(tg::NodeOp node, DictionaryAttr attrs,
                TypeRange elementTypes = {});
  void setOpType(tg::NodeOp node, StringRef opType);
  void setDevice(tg::NodeOp node, StringRef device);
  void rename(tg::NodeOp node, StringRef name);

  /// Has the commit drop the `_output_shapes` of `op` and of all after it.
  void distrustShapes(Operation *op);

private:
  /// Call these around a change to an op's edges or attributes.
  void willChange(Operation *op);
  void didChange(Operation *op);

  void attach(Operation *op, Block *block, Block::iterator position);
  /// Gives the function that restores the op's operands.
  std::function<void()> detach(Operation *op);
  void giveUpName(Operation *op);
  NameTable &getNames(Block *body);
  LogicalResult check();
  LogicalResult checkSequence(Block *body);
  void dropStaleShapes();

  ModuleOp module;
  std::unique_ptr<FactCache> facts;
  std::unique_ptr<Structure> structure;
  DenseMap<Block *, std::unique_ptr<NameTable>> names;
  /// Every op that has left the module, though a rollback may return it.
  DenseSet<Operation *> detached;
  FormerNames formerNames;
  /// Nodes that have no `_output_shapes`, nor has any node after them.
  DenseSet<Operation *> undeclared;

  std::vector<std::function<void()>> undoLog;
  std::vector<std::function<void()>> lastChanges;
  /// The length of the log when each open transaction began.
  SmallVector<size_t> savepoints;
  OpSet changed;
  Ops distrusted;
};

/// Whether what follows a tensor may have other shapes if one of the type `to`
/// takes the place of one of the type `from`.
bool mayChangeShapes(Type from, Type to);

/// A TensorFlow 1 loop.
struct Frame {
  const Frame *parent;
  StringRef name;
};

/// `location`, for an op of another name.
Location withName(Location location, const Twine &name);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_EDITOR_H
