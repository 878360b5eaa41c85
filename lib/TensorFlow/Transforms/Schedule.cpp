// A graph does not say which nodes make up one conditional: many may share a
// predicate, and a gradient's branch is wired to the forward branch that it
// must follow. So each block is filled with the steps that can run, and only
// then is a tg.if opened, for as much as is ready under one predicate.

#include "Schedule.h"

#include "Steps.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "llvm/ADT/IntEqClasses.h"

#include <deque>
#include <set>

namespace mlir::graft::tf {
namespace {

/// Fills one block. Steps are known by their index, which follows dependence.
class BlockScheduler {
public:
  /// `scope` holds in the block, and is part of the guard of all `steps`.
  BlockScheduler(ArrayRef<Step *> steps, Guard scope, Operation *terminator);

  void run();

private:
  /// A step's part in this block.
  struct Slot {
    Step *step = nullptr;
    /// The predicate of the tg.if that the step goes into or, as a Merge, comes
    /// out of. Null for a step that goes into the block itself.
    Value predicate;
    /// For a step that goes into a tg.if, which side.
    std::optional<bool> side;
    /// Whether the step is a reason to open a tg.if: a Merge, or a step in a
    /// branch that is needed for more than the rest of that branch.
    bool isGoal = false;
    bool isPlaced = false;
    unsigned waitingFor = 0;
    /// Edges within a tg.if, which need only their source to be ready.
    SmallVector<unsigned> innerSources, innerUsers;
    /// Edges that need their source to be placed.
    SmallVector<unsigned> outerUsers;
  };

  /// Steps that inner edges connect, which are best kept in one tg.if.
  struct Cluster {
    unsigned unreadyGoals = 0;
    SmallVector<unsigned> readyGoals;
  };

  void connect();
  void release(ArrayRef<unsigned> users);
  void markReady(unsigned index);
  SmallVector<unsigned> takeGoals();
  void placeIf(ArrayRef<unsigned> goals);

  Guard scope;
  Operation *terminator;
  std::vector<Slot> slots;
  llvm::IntEqClasses clusterOf;
  std::vector<Cluster> clusters;

  std::set<unsigned> readySteps;
  std::set<unsigned> readyGoals;
  /// The clusters whose goals are all ready, by predicate.
  DenseMap<Value, SmallVector<unsigned>> wholeClusters;
  std::deque<Value> wholePredicates;
};

} // namespace

BlockScheduler::BlockScheduler(ArrayRef<Step *> steps, Guard scope,
                               Operation *terminator)
    : scope(std::move(scope)), terminator(terminator), slots(steps.size()),
      clusterOf(steps.size()) {
  for (auto [step, slot] : llvm::zip_equal(steps, slots)) {
    slot.step = step;
    const Condition *open =
        llvm::find_if(step->guard, [&](Condition condition) {
          return !llvm::is_contained(this->scope, condition);
        });
    if (open == step->guard.end()) {
      slot.predicate = step->mergePredicate;
    } else {
      slot.predicate = open->predicate;
      slot.side = open->holds;
    }
  }
  connect();
}

void BlockScheduler::connect() {
  DenseMap<Step *, unsigned> indices;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    indices[slot.step] = index;
    for (Step *sourceStep : slot.step->sources) {
      auto found = indices.find(sourceStep);
      if (found == indices.end())
        continue;
      Slot &source = slots[found->second];
      ++slot.waitingFor;
      if (source.side && source.predicate == slot.predicate) {
        source.innerUsers.push_back(index);
        slot.innerSources.push_back(found->second);
        clusterOf.join(index, found->second);
      } else {
        source.outerUsers.push_back(index);
      }
    }
  }

  clusterOf.compress();
  clusters.resize(clusterOf.getNumClasses());
  for (auto [index, slot] : llvm::enumerate(slots)) {
    slot.isGoal =
        slot.predicate && (slot.innerUsers.empty() || !slot.outerUsers.empty());
    clusters[clusterOf[index]].unreadyGoals += slot.isGoal;
  }
}

void BlockScheduler::markReady(unsigned index) {
  Slot &slot = slots[index];
  if (!slot.predicate)
    readySteps.insert(index);
  if (!slot.isGoal)
    return;
  Cluster &cluster = clusters[clusterOf[index]];
  cluster.readyGoals.push_back(index);
  readyGoals.insert(index);
  if (--cluster.unreadyGoals > 0)
    return;
  SmallVector<unsigned> &whole = wholeClusters[slot.predicate];
  if (whole.empty())
    wholePredicates.push_back(slot.predicate);
  whole.push_back(clusterOf[index]);
}

/// Notes that each of `users` has one source less to wait for.
void BlockScheduler::release(ArrayRef<unsigned> users) {
  SmallVector<unsigned> worklist(users);
  while (!worklist.empty()) {
    unsigned index = worklist.pop_back_val();
    if (--slots[index].waitingFor > 0)
      continue;
    markReady(index);
    llvm::append_range(worklist, slots[index].innerUsers);
  }
}

/// Chooses what the next tg.if is for. A cluster is split only if nothing else
/// can go on, which means that its later goals depend on its earlier ones.
SmallVector<unsigned> BlockScheduler::takeGoals() {
  SmallVector<unsigned> chosen{clusterOf[*readyGoals.begin()]};
  if (!wholePredicates.empty()) {
    chosen = std::exchange(wholeClusters[wholePredicates.front()], {});
    wholePredicates.pop_front();
  }
  SmallVector<unsigned> goals;
  for (unsigned cluster : chosen)
    llvm::append_range(goals, std::exchange(clusters[cluster].readyGoals, {}));
  for (unsigned goal : goals)
    readyGoals.erase(goal);
  return goals;
}

void BlockScheduler::placeIf(ArrayRef<unsigned> goals) {
  SmallVector<unsigned> members;
  for (SmallVector<unsigned> worklist(goals); !worklist.empty();) {
    unsigned index = worklist.pop_back_val();
    if (std::exchange(slots[index].isPlaced, true))
      continue;
    members.push_back(index);
    llvm::append_range(worklist, slots[index].innerSources);
  }
  llvm::sort(members);

  SmallVector<Step *> thenSteps;
  SmallVector<Step *> elseSteps;
  SmallVector<tg::NodeOp> merges;
  SmallVector<Type> types;
  for (unsigned index : members) {
    Slot &slot = slots[index];
    if (slot.side) {
      (*slot.side ? thenSteps : elseSteps).push_back(slot.step);
    } else {
      merges.push_back(cast<tg::NodeOp>(slot.step->op));
      types.push_back(merges.back().getResult(0).getType());
    }
  }

  Slot &last = slots[members.back()];
  Location location = (merges.empty() ? last.step->op : merges[0])->getLoc();
  OpBuilder builder(terminator);
  auto ifOp = tg::IfOp::create(builder, location, types, last.predicate);
  for (bool side : {true, false}) {
    builder.setInsertionPointToEnd(side ? ifOp.getThenBlock()
                                        : ifOp.getElseBlock());
    auto yield = tg::YieldOp::create(builder, location, ValueRange());
    Guard inner = scope;
    inner.push_back({last.predicate, side});
    BlockScheduler(side ? thenSteps : elseSteps, inner, yield).run();

    builder.setInsertionPoint(yield);
    yield->setOperands(llvm::map_to_vector(merges, [&](tg::NodeOp merge) {
      return readAs(builder, merge.getLoc(), merge.getInputs()[side ? 0 : 1],
                    getElementTypeOrSelf(merge.getResult(0)));
    }));
  }

  // Guards may refer to a Merge's result, so the op is changed in place.
  for (auto [merge, result] : llvm::zip_equal(merges, ifOp.getResults())) {
    merge.setOpType("Identity");
    merge->setOperands(result);
    merge->moveBefore(terminator);
  }
  for (unsigned index : members)
    release(slots[index].outerUsers);
}

void BlockScheduler::run() {
  // Every step waits for the start, so that one call releases the first ones.
  for (Slot &slot : slots)
    ++slot.waitingFor;
  release(llvm::to_vector(llvm::reverse(llvm::seq<unsigned>(slots.size()))));

  while (!readySteps.empty() || !readyGoals.empty()) {
    if (readySteps.empty()) {
      placeIf(takeGoals());
      continue;
    }
    Slot &slot = slots[readySteps.extract(readySteps.begin()).value()];
    slot.step->op->moveBefore(terminator);
    release(slot.outerUsers);
  }
}

static LogicalResult scheduleWithin(Block &block, const Guard &scope) {
  FailureOr<std::list<Step>> steps = findSteps(block, scope);
  if (failed(steps))
    return failure();
  // A loop's guard matters inside it: the gradient of a loop in a branch
  // switches on that branch's predicate again, and has no Merge for it.
  for (Step &step : *steps)
    for (Region &region : step.op->getRegions())
      if (failed(scheduleWithin(region.front(), step.guard)))
        return failure();
  BlockScheduler(llvm::to_vector(llvm::make_pointer_range(*steps)), scope,
                 block.getTerminator())
      .run();
  return success();
}

LogicalResult schedule(Block &block) { return scheduleWithin(block, {}); }

} // namespace mlir::graft::tf
