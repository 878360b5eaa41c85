#include "Structure.h"

#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::edit {

/// The room that is left between a node and its users.
static constexpr int64_t kStorey = int64_t{1} << 24;
/// How many nodes a local check may move, beyond those that changed.
static constexpr size_t kMaxMoved = 1024;

/// Writes `path` in the direction of the data, leaving out a long middle.
static void printPath(InFlightDiagnostic &diag, ArrayRef<Operation *> path) {
  constexpr size_t kShownAtEachEnd = 10;
  for (auto [index, op] : llvm::enumerate(path)) {
    if (index < kShownAtEachEnd || index + kShownAtEachEnd >= path.size())
      diag << (index ? " -> '" : "'") << getName(op) << "'";
    else if (index == kShownAtEachEnd)
      diag << " -> ...";
  }
}

FailureOr<Ops> sortOrReportCycle(ArrayRef<Operation *> ops) {
  return tf::sortByDependence(ops, [](ArrayRef<Operation *> cycle) {
    Ops path{cycle.front()};
    llvm::append_range(path, llvm::reverse(cycle));
    InFlightDiagnostic diag = emitError(cycle.front()->getLoc())
                              << "the edit would make a cycle: ";
    printPath(diag, path);
  });
}

static unsigned getDepth(const Frame *frame) {
  unsigned depth = 0;
  for (; frame; frame = frame->parent)
    ++depth;
  return depth;
}

Structure::Place Structure::lookUp(Operation *op) const {
  auto place = proposed.find(op);
  return place != proposed.end() ? place->second : places.lookup(op);
}

Structure::Place Structure::locate(Operation *op, int64_t step) {
  // An op stays as deep in loops as it was, and a new one goes in the deepest.
  auto old = places.find(op);
  bool stays = old != places.end() && !getInputs(op).empty();
  Place place;
  place.frame = stays ? old->second.frame : nullptr;
  for (OpOperand &use : op->getOpOperands()) {
    if (isBackEdge(use))
      continue;
    Place source = lookUp(use.get().getDefiningOp());
    place.height = std::max(place.height, source.height + step);
    unsigned depth = getDepth(source.outputFrame);
    if (stays ? depth == getDepth(place.frame) : depth > getDepth(place.frame))
      place.frame = source.outputFrame;
  }
  if (isTerminator(op))
    place.frame = nullptr;

  place.outputFrame = place.frame;
  if (tf::isNode(op, "Enter")) {
    StringRef name =
        tf::getStringAttr(cast<tg::NodeOp>(op), "frame_name").value_or("");
    place.outputFrame =
        &frames.try_emplace({place.frame, name}, Frame{place.frame, name})
             .first->second;
  } else if (place.frame && tf::isNode(op, "Exit")) {
    place.outputFrame = place.frame->parent;
  }
  return place;
}

OpOperand *Structure::findStrayEdge(Operation *op) const {
  const Frame *frame = lookUp(op).frame;
  for (OpOperand &use : op->getOpOperands())
    if (lookUp(use.get().getDefiningOp()).outputFrame != frame)
      return &use;
  return nullptr;
}

LogicalResult Structure::reportStrayEdge(OpOperand &edge) const {
  Ops path{edge.getOwner()};
  // New nodes are where their inputs put them, so the path starts before those.
  for (Operation *source = edge.get().getDefiningOp();
       source && !llvm::is_contained(path, source);) {
    path.push_back(source);
    bool isFollower = !places.contains(source) && source->getNumOperands() > 0;
    source = isFollower ? source->getOperand(0).getDefiningOp() : nullptr;
  }
  std::ranges::reverse(path);

  auto describe = [](const Frame *frame) {
    return frame ? "the loop '" + frame->name.str() + "'" : "outside any loop";
  };
  InFlightDiagnostic diag =
      emitError(edge.getOwner()->getLoc())
      << "the edit would make an edge from "
      << describe(lookUp(edge.get().getDefiningOp()).outputFrame) << " to "
      << describe(lookUp(edge.getOwner()).frame) << ": ";
  printPath(diag, path);
  return diag << "; a tensor enters a loop through an Enter, and leaves it "
                 "through an Exit";
}

bool Structure::checkNearby(ArrayRef<Operation *> changed) {
  Ops pending(changed);
  for (size_t i = 0; i < pending.size(); ++i) {
    if (i > 4 * changed.size() + kMaxMoved)
      return false;
    Operation *op = pending[i];
    Place old = lookUp(op);
    Place place = locate(op, /*step=*/1);
    place.height = std::max(place.height, old.height);
    proposed[op] = place;
    if (place.height == old.height && place.outputFrame == old.outputFrame)
      continue;
    for (OpOperand &use : op->getUses())
      if (place.outputFrame != old.outputFrame ||
          (!isBackEdge(use) && lookUp(use.getOwner()).height <= place.height))
        pending.push_back(use.getOwner());
  }
  return llvm::none_of(pending,
                       [&](Operation *op) { return findStrayEdge(op); });
}

LogicalResult Structure::checkAll(Block *graph, Health tolerated) {
  Ops ops = llvm::to_vector(llvm::make_pointer_range(*graph));
  FailureOr<Ops> sorted = tolerated.hasCycle
                              ? tf::sortByDependence(ops, [](auto) {})
                              : sortOrReportCycle(ops);
  Health &found = proposedHealth[graph] = {};
  if (failed(sorted)) {
    found = {.hasCycle = true, .hasStrayEdge = true};
    return success(tolerated.hasCycle);
  }
  // What was in doubt is no guide to where an op belongs.
  if (tolerated.hasStrayEdge)
    for (Operation *op : ops)
      places.erase(op);
  proposed.reserve(proposed.size() + ops.size());
  for (Operation *op : *sorted) {
    Place place = locate(op, kStorey);
    proposed[op] = place;
  }
  if (frames.empty())
    return success();
  for (Operation *op : *sorted) {
    OpOperand *edge = findStrayEdge(op);
    if (edge && !tolerated.hasStrayEdge)
      return reportStrayEdge(*edge);
    found.hasStrayEdge |= edge != nullptr;
  }
  return success();
}

void Structure::survey(Block *graph) {
  if (health.contains(graph))
    return;
  (void)checkAll(graph, {.hasCycle = true, .hasStrayEdge = true});
  accept();
}

LogicalResult Structure::check(Block *graph, ArrayRef<Operation *> changed) {
  Health before = health.lookup(graph);
  if (!before.hasStrayEdge && checkNearby(changed))
    return success();
  return checkAll(graph, before);
}

void Structure::accept() {
  if (places.empty())
    std::swap(places, proposed);
  for (auto &[op, place] : proposed)
    places[op] = place;
  for (auto &[graph, found] : proposedHealth)
    health[graph] = found;
  reject();
}

void Structure::reject() {
  proposed.clear();
  proposedHealth.clear();
}

Structure::Place Structure::getPlace(Operation *op) {
  if (!isGraph(op->getBlock()))
    return {};
  survey(op->getBlock());
  return places.lookup(op);
}

} // namespace mlir::graft::edit
