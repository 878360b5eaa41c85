#include "graft/Editing/Passes.h"

#include "graft/Editing/Finder.h"
#include "graft/Editing/Rewire.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::edit {

#define GEN_PASS_DEF_BYPASSPASS
#define GEN_PASS_DEF_CONNECTPASS
#define GEN_PASS_DEF_CONTROLEDGESPASS
#define GEN_PASS_DEF_COPYSUBGRAPHPASS
#define GEN_PASS_DEF_DETACHPASS
#define GEN_PASS_DEF_EXTRACTSUBGRAPHPASS
#define GEN_PASS_DEF_INLINECALLSPASS
#define GEN_PASS_DEF_PRUNEPASS
#define GEN_PASS_DEF_REPLACEPASS
#define GEN_PASS_DEF_REROUTEPASS
#define GEN_PASS_DEF_SWAPPASS
#include "graft/Editing/Passes.h.inc"

using Texts = Finder::Texts;

static FailureOr<Block *> findBody(ModuleOp module, StringRef name) {
  if (auto graphs = module.getOps<tg::GraphOp>();
      name.empty() && !graphs.empty())
    return (*graphs.begin()).getBody();
  llvm::MapVector<StringRef, Block *> bodies;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (isa<tg::FunctionOp, func::FuncOp>(*function) &&
        function.getFunctionBody().hasOneBlock())
      bodies[function.getName()] = &function.front();
  if (name.empty())
    name = bodies.size() == 1 ? bodies.front().first
                              : StringRef(tf::kMainFunction);
  if (Block *body = bodies.lookup(name))
    return body;
  return emitError(module.getLoc())
         << "there is no function '" << name << "' to edit"
         << suggestNames(name, llvm::to_vector(bodies.keys()));
}

static LogicalResult moveNamedUses(Finder &finder, Move move, Texts first,
                                   Texts second, Texts only, Texts except) {
  if (first.empty() && second.empty())
    return finder.emitError() << "name the tensors whose users are to move";
  FailureOr<Values> lhs = finder.findTensors(first);
  FailureOr<Values> rhs = finder.findTensors(second);
  FailureOr<Ops> allowed = finder.findOps(only);
  FailureOr<Ops> barred = finder.findOps(except);
  if (failed(lhs) || failed(rhs) || failed(allowed) || failed(barred))
    return failure();
  Permission permission{.except = OpSet(llvm::from_range, *barred)};
  if (!only.empty())
    permission.only = OpSet(llvm::from_range, *allowed);
  return moveUses(finder.editor, move, *lhs, *rhs, permission);
}

static LogicalResult extractNamed(Finder &finder, Texts inputs, Texts outputs) {
  FailureOr<Cut> cut = finder.findCut(inputs, outputs);
  return failure(failed(cut) ||
                 failed(extract(finder.editor, finder.body, *cut)));
}

static LogicalResult copyWith(Finder &finder, const View &view,
                              const Replacements &replacements,
                              bool keepsInputs, StringRef scope,
                              StringRef sourceScope) {
  auto endScope = [](StringRef name) {
    return name.empty() ? "" : name.str() + "/";
  };
  scope = scope.rtrim('/');
  Destination destination{finder.editor, finder.body,
                          scope.empty() ? ""
                                        : endScope(finder.editor.makeUniqueName(
                                              finder.body, scope)),
                          endScope(sourceScope.rtrim('/'))};
  auto handlers =
      CopyHandlers::getDefault(finder.editor, destination, keepsInputs);
  handlers.replacements = replacements;
  return copy(finder.editor, view, destination, handlers);
}

/// Deletes those of `ops` that no other op needs.
static LogicalResult eraseUnused(Editor &editor, ArrayRef<Operation *> ops) {
  OpSet unused(llvm::from_range, ops);
  Ops needed = llvm::filter_to_vector(ops, [&](Operation *op) {
    return isArgument(op) || llvm::any_of(op->getUsers(), [&](Operation *user) {
             return !isWithin(user, unused);
           });
  });
  unused.set_subtract(walk(Direction::Backward, needed,
                           {.followsControlEdges = true, .within = unused}));
  return editor.erase(unused.getArrayRef());
}

namespace {

/// Runs `edit` on the chosen body.
template <typename Base>
struct EditingPass : Base {
  using Base::Base;

  virtual LogicalResult edit(Finder &finder) = 0;

  void runOnOperation() final {
    FailureOr<Block *> body = findBody(this->getOperation(), this->function);
    if (failed(body))
      return this->signalPassFailure();
    Editor editor(this->getOperation());
    Finder finder(editor, *body);
    if (failed(editor.transact([&] { return edit(finder); })))
      this->signalPassFailure();
    editor.finish();
  }
};

struct ExtractSubgraphPass
    : EditingPass<impl::ExtractSubgraphPassBase<ExtractSubgraphPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    return extractNamed(finder, inputs, outputs);
  }
};

struct PrunePass : EditingPass<impl::PrunePassBase<PrunePass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    return extractNamed(finder, {}, outputs);
  }
};

struct InlineCallsPass
    : EditingPass<impl::InlineCallsPassBase<InlineCallsPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    return inlineCalls(finder.editor, finder.body);
  }
};

struct ReroutePass : EditingPass<impl::ReroutePassBase<ReroutePass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    return moveNamedUses(finder, Move::Reroute, newTensors, oldTensors, only,
                         except);
  }
};

struct SwapPass : EditingPass<impl::SwapPassBase<SwapPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    return moveNamedUses(finder, Move::Swap, first, second, only, except);
  }
};

struct ConnectPass : EditingPass<impl::ConnectPassBase<ConnectPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    FailureOr<View> from = finder.findView(source, {}, outputs);
    FailureOr<View> to = finder.findView(target, inputs, {});
    return failure(failed(from) || failed(to) ||
                   failed(connect(finder.editor, *from, *to, disconnectFirst)));
  }
};

struct DetachPass : EditingPass<impl::DetachPassBase<DetachPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    if (side != "inputs" && side != "outputs" && side != "both")
      return finder.emitError() << "side takes inputs, outputs or both";
    Editor &editor = finder.editor;
    FailureOr<View> view = finder.findView(ops, inputs, outputs);
    if (failed(view))
      return failure();
    if (side != "outputs" &&
        (failed(detachInputs(editor, *view, /*keepsShapes=*/true)) ||
         (control && failed(detachControlInputs(editor, view->ops)))))
      return failure();
    return failure(
        side != "inputs" &&
        (failed(detachOutputs(editor, *view)) ||
         (control && failed(detachControlOutputs(editor, view->ops)))));
  }
};

struct BypassPass : EditingPass<impl::BypassPassBase<BypassPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    FailureOr<View> view = finder.findView(ops, inputs, outputs);
    return failure(failed(view) ||
                   failed(moveUses(finder.editor, Move::Reroute, view->inputs,
                                   view->outputs)) ||
                   failed(eraseUnused(finder.editor, view->ops)));
  }
};

struct CopySubgraphPass
    : EditingPass<impl::CopySubgraphPassBase<CopySubgraphPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    FailureOr<Replacements> replacements = finder.findReplacements(replace);
    FailureOr<View> view = finder.findView(ops, inputs, {});
    if (failed(view) || failed(replacements) ||
        failed(View(*view).remapInputs(llvm::to_vector(replacements->keys()))))
      return failure();
    return copyWith(finder, *view, *replacements,
                    keepInputs || !replace.empty(), scope, sourceScope);
  }
};

struct ReplacePass : EditingPass<impl::ReplacePassBase<ReplacePass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    if (replace.empty() || outputs.empty())
      return finder.emitError() << "give both outputs and replace";
    FailureOr<Replacements> replacements = finder.findReplacements(replace);
    FailureOr<Values> targets = finder.findTensors(outputs);
    if (failed(replacements) || failed(targets))
      return failure();
    FailureOr<Ops> ops = findDependentOps(
        finder.editor, llvm::to_vector(replacements->keys()), *targets);
    if (failed(ops))
      return failure();
    return copyWith(finder, View::create(*ops), *replacements,
                    /*keepsInputs=*/true, scope, sourceScope);
  }
};

struct ControlEdgesPass
    : EditingPass<impl::ControlEdgesPassBase<ControlEdgesPass>> {
  using EditingPass::EditingPass;

  LogicalResult edit(Finder &finder) override {
    if (ops.empty())
      return finder.emitError() << "name the ops that wait";
    FailureOr<Ops> users = finder.findOps(ops);
    FailureOr<Ops> added = finder.findOps(add);
    FailureOr<Ops> removed = finder.findOps(remove);
    if (failed(users) || failed(added) || failed(removed))
      return failure();
    return failure(llvm::any_of(*users, [&](Operation *user) {
      return failed(removeControlInputs(finder.editor, user, *removed)) ||
             failed(addControlInputs(finder.editor, user, *added));
    }));
  }
};

} // namespace
} // namespace mlir::graft::edit
