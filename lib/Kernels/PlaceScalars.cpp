#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Kernels/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_PLACESCALARSPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// LLVM takes more than linear time over one function, so past this much
/// unrolling only the likes of counters and shapes become scalars: short lists
/// of integers, and single numbers.
constexpr int64_t maxUnrolledCopies = 2048;
constexpr int64_t shortList = 4;

/// A list of values that crosses a region's edge: each sender's operands become
/// the arguments of `block`, if any, and the op's results if `toResults`.
struct Edge {
  SmallVector<MutableOperandRange, 2> senders;
  Block *block;
  bool toResults;

  unsigned size() const { return senders.front().size(); }
  Value getSent(unsigned position) const {
    return senders.front()[position].get();
  }
  Values getReceivers(Operation *op, unsigned position) const {
    Values receivers;
    if (block)
      receivers.push_back(block->getArgument(position));
    if (toResults)
      receivers.push_back(op->getResult(position));
    return receivers;
  }
};

SmallVector<Edge, 2> getEdges(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {
        {{loop.getInitsMutable(), loop.getYieldOp().getResultsMutable()},
         loop.getBeforeBody(),
         false},
        {{loop.getConditionOp().getArgsMutable()}, loop.getAfterBody(), true}};
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && op->getNumResults())
    return {{{branch.thenYield().getResultsMutable(),
              branch.elseYield().getResultsMutable()},
             nullptr,
             true}};
  return {};
}

/// Decides which arrays become host scalars. It starts from all that are small
/// enough, and takes back those that depend on a device's result.
class Placement {
public:
  Placement(func::FuncOp function, const PlaceScalarsPassOptions &options)
      : options(options) {
    findSmallKernels(function);
    bool changed = true;
    while (changed) {
      size_t before = buffers.size() + listedOnDevice.size();
      function.walk([&](Operation *op) { visit(op); });
      changed = options.separateDevice &&
                buffers.size() + listedOnDevice.size() != before;
    }
  }

  bool isScalars(Value value) const {
    return isArray(value) && !buffers.contains(value);
  }

  bool readsOnlyHostData(GenerateOp kernel) const {
    return llvm::all_of(getLoads(kernel),
                        [&](LoadOp load) { return isOnHost(load.getArray()); });
  }

  bool isSmall(GenerateOp kernel) const {
    return smallKernels.contains(kernel);
  }

private:
  /// Whether `kernel` makes `count` elements from at least as many scalars, as
  /// in stacking them. Those would have to be stored one by one anyway.
  bool joinsScalars(GenerateOp kernel, int64_t count) const {
    DenseSet<Operation *> sources;
    for (LoadOp load : getLoads(kernel)) {
      Value array = load.getArray();
      while (auto cast = array.getDefiningOp<CastOp>())
        array = cast.getInput();
      if (!smallKernels.contains(array.getDefiningOp()))
        return false;
      if (sources.insert(array.getDefiningOp()).second)
        count -=
            getConstantProduct(array.getDefiningOp<GenerateOp>().getExtents())
                .value_or(0);
    }
    return count <= 0;
  }

  /// How many copies of its body unrolling `kernel` makes, if it is small.
  std::optional<int64_t> countCopies(GenerateOp kernel) const {
    std::optional<int64_t> count = getConstantProduct(kernel.getExtents());
    if (!count || *count > 4 * options.maxElements ||
        (*count > options.maxElements && !joinsScalars(kernel, *count)))
      return std::nullopt;
    // Enough for a product of two matrices that are themselves small.
    int64_t maxTerms = 4 * options.maxElements / std::max<int64_t>(*count, 1);
    int64_t copies = *count;
    for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>()) {
      std::optional<int64_t> terms = getConstantProduct(reduce.getExtents());
      if (!terms || *terms > maxTerms)
        return std::nullopt;
      copies += *count * *terms;
    }
    return copies;
  }

  void findSmallKernels(func::FuncOp function) {
    int64_t copiesLeft = maxUnrolledCopies;
    function.walk([&](GenerateOp kernel) {
      std::optional<int64_t> copies = countCopies(kernel);
      if (!copies)
        return;
      Value element = kernel.getYielded();
      bool isReal = element && isa<FloatType>(element.getType());
      if (*copies <= (isReal ? 1 : shortList) || (copiesLeft -= *copies) >= 0)
        smallKernels.insert(kernel);
    });
  }

  bool isOnHost(Value array) const {
    while (auto cast = array.getDefiningOp<CastOp>())
      array = cast.getInput();
    return !options.separateDevice || !buffers.contains(array);
  }

  /// A list gives back what it was given, in the same place. Not knowing which
  /// list is which, this goes by the type of the elements.
  void visitListCall(UseListOp call) {
    if (call.isUpdate() && call.getBuffers().size() > 1) {
      Value written = call.getBuffers()[1];
      if (!isOnHost(written))
        listedOnDevice.insert(getElementType(written));
    }
    Value result = call.getResult(0);
    if (isArray(result) && listedOnDevice.contains(getElementType(result)))
      buffers.insert(result);
  }

  void visit(Operation *op) {
    if (auto call = dyn_cast<UseListOp>(op))
      return visitListCall(call);
    if (auto kernel = dyn_cast<GenerateOp>(op)) {
      if (kernel.getResult() && !(isSmall(kernel) && readsOnlyHostData(kernel)))
        buffers.insert(kernel.getResult());
      return;
    }
    if (auto routine = dyn_cast<RoutineOp>(op); routine && !routine.getHost())
      buffers.insert_range(routine.getResults());
    for (const Edge &edge : getEdges(op)) {
      for (unsigned position = 0; position < edge.size(); ++position) {
        auto type = dyn_cast<ArrayType>(edge.getSent(position).getType());
        if (!type)
          continue;
        bool small = type.hasStaticCount() &&
                     type.getCount() <= options.maxElements &&
                     !isa<ListType>(type.getElementType());
        bool onHost =
            llvm::all_of(edge.senders, [&](const MutableOperandRange &sender) {
              return isOnHost(sender[position].get());
            });
        if (!small || !onHost)
          buffers.insert_range(edge.getReceivers(op, position));
      }
    }
  }

  PlaceScalarsPassOptions options;
  DenseSet<Operation *> smallKernels;
  /// The arrays that kernels on the target may have written.
  DenseSet<Value> buffers;
  DenseSet<Type> listedOnDevice;
};

void unroll(GenerateOp kernel) {
  ScalarBuilder b(kernel);
  IRMapping mapping;
  auto expand = [&](ReduceOp op) { return unrollReduce(b, op, mapping); };
  Values elements;
  forEachPoint(b, kernel.getExtents(), [&](ValueRange indices) {
    elements.push_back(
        inlineBody(b, *kernel.getBody(), indices, mapping, expand));
  });
  if (Value result = kernel.getResult()) {
    Value list = buildFromElements(b, getElementType(result), elements);
    if (list.getType() != result.getType())
      list = CastOp::create(b, result.getType(), list);
    result.replaceAllUsesWith(list);
  }
  kernel.erase();
}

void checkOnHost(GenerateOp kernel) {
  ScalarBuilder b(kernel);
  b.loopNest(kernel.getExtents(), {}, [&](ValueRange indices, ValueRange) {
    IRMapping mapping;
    inlineBody(b, *kernel.getBody(), indices, mapping);
    return Values();
  });
  kernel.erase();
}

/// Makes a sender pass the elements of the arrays marked in `split`.
/// Returns the types that it then sends.
SmallVector<Type> sendElements(MutableOperandRange sender,
                               const BitVector &split) {
  ScalarBuilder b(sender.getOwner());
  Values sent;
  for (auto [position, value] : llvm::enumerate(sender.getAsOperandRange())) {
    if (!split[position]) {
      sent.push_back(value);
      continue;
    }
    int64_t count = cast<ArrayType>(value.getType()).getCount();
    for (int64_t i = 0; i < count; ++i)
      sent.push_back(
          LoadOp::create(b, value, Value(b.index(i)), Value(b.index(count))));
  }
  sender.assign(sent);
  return llvm::to_vector(ValueRange(sent).getTypes());
}

/// Replaces `before` with `after`, which has elements in place of the arrays
/// marked in `split`.
void receiveElements(ScalarBuilder &b, ValueRange before, ValueRange after,
                     const BitVector &split) {
  for (auto [position, received] : llvm::enumerate(before)) {
    Value replacement;
    int64_t count = 1;
    if (split[position]) {
      count = cast<ArrayType>(received.getType()).getCount();
      replacement = buildFromElements(b, getElementType(received),
                                      after.take_front(count));
    } else {
      replacement = after.front();
    }
    Value(received).replaceAllUsesWith(replacement);
    after = after.drop_front(count);
  }
}

/// Passes the arrays marked in `splits`, one mask for each edge of `op`, as
/// their elements.
void splitEdges(Operation *op, ArrayRef<BitVector> splits) {
  ScalarBuilder b(op);
  SmallVector<Type> types;
  for (auto [edge, split] : llvm::zip_equal(getEdges(op), splits)) {
    for (const MutableOperandRange &sender : edge.senders)
      types = sendElements(sender, split);
    if (!edge.block)
      continue;
    for (Type type : types)
      edge.block->addArgument(type, op->getLoc());
    ValueRange arguments = edge.block->getArguments();
    b.setInsertionPointToStart(edge.block);
    receiveElements(b, arguments.take_front(split.size()),
                    arguments.drop_front(split.size()), split);
    edge.block->eraseArguments(0, split.size());
  }

  // The last edge is the one that reaches the results.
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  b.setInsertionPoint(op);
  Operation *replacement = b.OpBuilder::create(state);
  receiveElements(b, op->getResults(), replacement->getResults(),
                  splits.back());
  op->erase();
}

struct PlaceScalars : impl::PlaceScalarsPassBase<PlaceScalars> {
  using Base::Base;

  void runOnOperation() override {
    Placement placement(getOperation(), {maxElements, separateDevice});

    // Decide everything first: the rewrites replace the values asked about.
    SmallVector<GenerateOp> unrolled, hostChecks;
    SmallVector<std::pair<Operation *, SmallVector<BitVector, 2>>> regionOps;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto kernel = dyn_cast<GenerateOp>(op)) {
        if (placement.readsOnlyHostData(kernel)) {
          if (placement.isSmall(kernel))
            unrolled.push_back(kernel);
          else if (!kernel.getResult())
            hostChecks.push_back(kernel);
        }
        return WalkResult::skip();
      }
      if (isa<RoutineOp>(op))
        return WalkResult::skip();
      SmallVector<BitVector, 2> splits;
      for (const Edge &edge : getEdges(op)) {
        BitVector &split = splits.emplace_back();
        for (unsigned position = 0; position < edge.size(); ++position)
          split.push_back(
              placement.isScalars(edge.getReceivers(op, position).front()));
      }
      if (!splits.empty())
        regionOps.emplace_back(op, splits);
      return WalkResult::advance();
    });

    llvm::for_each(unrolled, unroll);
    llvm::for_each(hostChecks, checkOnHost);
    for (auto &[op, splits] : regionOps)
      splitEdges(op, splits);
  }
};

} // namespace
} // namespace mlir::graft::kernel
