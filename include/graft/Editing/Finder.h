#ifndef GRAFT_EDITING_FINDER_H
#define GRAFT_EDITING_FINDER_H

#include "graft/Editing/Copy.h"
#include "graft/Editing/Extract.h"
#include "graft/Editing/Select.h"

namespace mlir::graft::edit {

/// Finds what text names in one body, in the notation of docs/editing.md, or
/// else reports why it cannot. A name such as `call/node` inlines the call.
class Finder {
public:
  using Texts = ArrayRef<std::string>;

  Finder(Editor &editor, Block *body) : editor(editor), body(body) {}

  FailureOr<Values> findTensors(Texts names);

  /// The distinct ops of all the selectors, each of which must find one.
  FailureOr<Ops> findOps(Texts selectors);

  /// Where `inputs` or `outputs` is empty, the view has all its ports.
  FailureOr<View> findView(Texts selectors, Texts inputs, Texts outputs);

  /// From entries such as "old:0=new:0".
  FailureOr<Replacements> findReplacements(Texts entries);

  /// An output such as "^node" is an effect.
  FailureOr<Cut> findCut(Texts inputs, Texts outputs);

  InFlightDiagnostic emitError();

  Editor &editor;
  Block *const body;

private:
  FailureOr<Operation *> findOp(StringRef name);
  FailureOr<Value> findTensor(StringRef name);
  FailureOr<Ops> select(StringRef selector);
  FailureOr<Pattern> parsePattern(StringRef &text, unsigned depth);
};

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_FINDER_H
