// Edits that move edges. Each is atomic: one that fails reports why, and leaves
// the graph and the views that it was given as they were.

#ifndef GRAFT_EDITING_REWIRE_H
#define GRAFT_EDITING_REWIRE_H

#include "graft/Editing/Editor.h"
#include "graft/Editing/View.h"

namespace mlir::graft::edit {

/// Rerouting gives the users of the second thing the first. Swapping does that
/// both ways at once.
enum class Move : uint8_t { Reroute, Swap };

/// The consumers that an edit may change, with the ops in their regions.
struct Permission {
  std::optional<OpSet> only{};
  OpSet except{};
};

/// Pairs the tensors by position. Gives the number of inputs that changed.
FailureOr<int64_t> moveUses(Editor &editor, Move move, ValueRange first,
                            ValueRange second,
                            const Permission &permission = {});

/// Changes the views' members, and the consumers of their passthroughs. The
/// views then list their new inputs.
LogicalResult moveInputs(Editor &editor, Move move, View &first, View &second);

/// Changes the consumers that are in neither view.
LogicalResult moveOutputs(Editor &editor, Move move, const View &first,
                          const View &second);

/// Both: the outputs, and then the inputs.
LogicalResult movePorts(Editor &editor, Move move, View &first, View &second);

/// Feeds each input of `target` from the output of `source` at its position.
LogicalResult connect(Editor &editor, const View &source, View &target,
                      bool detachesSource);

/// "geph__split_1" for the tensor "a/split:1".
std::string getPlaceholderName(Value tensor, StringRef prefix = "geph");

/// The same, in the scope of the tensor's op.
std::string getScopedPlaceholderName(Value tensor, StringRef prefix = "geph");

/// Feeds the view from new placeholders, and returns those.
FailureOr<Values> detachInputs(Editor &editor, View &view, bool keepsShapes);

/// Feeds the view's consumers from new placeholders, and returns those. The
/// view keeps only the outputs that they stand for.
FailureOr<Values> detachOutputs(Editor &editor, View &view);

/// Gives the consumers of each output the input at its position. At the top of
/// a graph it then detaches the inputs. In a loop or a function, which cannot
/// hold placeholders, the view's ops keep their inputs and are left unused.
FailureOr<Values> bypass(Editor &editor, View &view);

LogicalResult addControlInputs(Editor &editor, Operation *op,
                               ArrayRef<Operation *> sources);
LogicalResult removeControlInputs(Editor &editor, Operation *op,
                                  ArrayRef<Operation *> sources);

/// These remove the control edges that cross into, or out of, `ops`.
LogicalResult detachControlInputs(Editor &editor, ArrayRef<Operation *> ops);
LogicalResult detachControlOutputs(Editor &editor, ArrayRef<Operation *> ops);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_REWIRE_H
