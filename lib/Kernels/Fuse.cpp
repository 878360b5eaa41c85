#include "KernelLimits.h"
#include "Padding.h"
#include "Updates.h"

#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Kernels/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_FUSEPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// What may be computed twice in one kernel to save a pass over memory.
constexpr int64_t maxRepeatedCost = 4;

bool isSameExpression(Value lhs, Value rhs) {
  if (isSameSize(lhs, rhs))
    return true;
  Operation *left = lhs.getDefiningOp(), *right = rhs.getDefiningOp();
  // Host values have been through CSE, so those that differ are different.
  if (!left || !right || left->getNumRegions() ||
      !left->getParentOfType<GenerateOp>())
    return false;
  return left->getName() == right->getName() &&
         lhs.getType() == rhs.getType() &&
         left->getAttrDictionary() == right->getAttrDictionary() &&
         llvm::equal(left->getOperands(), right->getOperands(),
                     isSameExpression);
}

/// Pairs each axis of `producer` with the run of `load`'s axes that it spans,
/// and returns the runs' lengths. Fails if the load sees several axes as one,
/// which would cost a division for each element.
std::optional<SmallVector<unsigned>> matchAxes(GenerateOp producer,
                                               LoadOp load) {
  ValueRange extents = producer.getExtents(), sizes = load.getSizes();
  SmallVector<unsigned> runs(extents.size());
  for (size_t axis = extents.size(); axis-- > 1;) {
    if (sizes.empty())
      return std::nullopt;
    unsigned run = 1;
    if (!isSameSize(extents[axis], sizes.back())) {
      std::optional<int64_t> extent = getConstant(extents[axis]);
      while (run <= sizes.size() &&
             getConstantProduct(sizes.take_back(run)) != extent)
        ++run;
      if (!extent || run > sizes.size())
        return std::nullopt;
    }
    runs[axis] = run;
    sizes = sizes.drop_back(run);
  }
  if (!runs.empty())
    runs.front() = sizes.size();
  return runs;
}

/// Whether `load` sees the same long rows as `producer`, and stays on one while
/// its kernel walks a row. A division for each row then costs little.
bool matchesRows(GenerateOp producer, LoadOp load) {
  constexpr int64_t minLength = 16;
  auto consumer = load->getParentOfType<GenerateOp>();
  if (load->getParentOfType<ReduceOp>() || load.getSizes().empty() ||
      consumer.getIndices().empty() ||
      !producer.getBody()->getOps<ReduceOp>().empty() ||
      !isSameSize(producer.getExtents().back(), load.getSizes().back()) ||
      getConstant(load.getSizes().back()).value_or(0) < minLength)
    return false;
  IndexAnalysis analysis(consumer);
  return analysis.getAddressStep(load, consumer.getIndices().back()) ==
         Step::One;
}

/// Loads of one element, which one copy of the producer can serve.
struct Site {
  GenerateOp consumer;
  /// Where the copy goes: before the first of the loads, or before the op that
  /// holds it.
  Operation *anchor;
  SmallVector<LoadOp, 2> loads;

  LoadOp load() const { return loads.front(); }
  bool isOutermost() const { return anchor->getParentOp() == consumer; }
};

/// Lifts a load out of its reduction if it needs nothing from there.
Operation *findAnchor(LoadOp load) {
  auto reduce = dyn_cast<ReduceOp>(load->getParentOp());
  if (reduce && llvm::none_of(load.getIndices(), [&](Value index) {
        return index.getParentBlock() == reduce.getBody();
      }))
    return reduce;
  return load;
}

/// Groups the readers of `producer`. Fails unless all are loads in kernels.
std::optional<SmallVector<Site>> findSites(GenerateOp producer, bool byRows) {
  SmallVector<Site> sites;
  DenseMap<Block *, SmallVector<size_t>> sitesByBlock;
  for (Operation *user : producer->getUsers()) {
    auto load = dyn_cast<LoadOp>(user);
    auto consumer = user->getParentOfType<GenerateOp>();
    if (!load || !consumer ||
        !(matchAxes(producer, load) || (byRows && matchesRows(producer, load))))
      return std::nullopt;
    Operation *anchor = findAnchor(load);
    SmallVector<size_t> &neighbours = sitesByBlock[anchor->getBlock()];
    auto *same = llvm::find_if(neighbours, [&](size_t number) {
      return isSameExpression(sites[number].load(), load);
    });
    if (same == neighbours.end()) {
      neighbours.push_back(sites.size());
      sites.push_back({consumer, anchor, {load}});
      continue;
    }
    Site &site = sites[*same];
    site.loads.push_back(load);
    if (anchor->isBeforeInBlock(site.anchor)) {
      site.anchor = anchor;
      std::swap(site.loads.front(), site.loads.back());
    }
  }
  return sites;
}

/// Whether `index` is `position * stride + tap`, for windows that do not
/// overlap.
bool walksTiles(Value index) {
  auto sum = index.getDefiningOp<arith::AddIOp>();
  auto start = sum ? sum.getLhs().getDefiningOp<arith::MulIOp>() : nullptr;
  auto tap = start ? dyn_cast<BlockArgument>(sum.getRhs()) : nullptr;
  auto reduce =
      tap ? dyn_cast<ReduceOp>(tap.getOwner()->getParentOp()) : nullptr;
  return reduce && isa<BlockArgument>(start.getLhs()) &&
         getConstant(reduce.getExtents()[tap.getArgNumber()])
                 .value_or(INT64_MAX) <=
             getConstant(start.getRhs()).value_or(0);
}

/// Whether `site` reads each element at most about once.
bool readsOnce(const Site &site, IndexAnalysis &analysis) {
  GenerateOp consumer = site.consumer;
  Values loops(consumer.getIndices());
  if (auto reduce = site.anchor->getParentOfType<ReduceOp>()) {
    if (analysis.isPerRow(reduce))
      loops.pop_back();
    llvm::append_range(loops, reduce.getIndices());
  }
  LoadOp load = site.load();
  // An index made of two loops' indices slides a window.
  for (Value index : load.getIndices())
    if (analysis.getIndices(index).size() > 1 && !walksTiles(index))
      return false;
  return llvm::all_of(
      loops, [&](Value index) { return analysis.dependsOn(load, index); });
}

/// Whether `site` reads the element at just the first `count` of its kernel's
/// indices.
bool readsAtIndices(const Site &site, size_t count) {
  GenerateOp consumer = site.consumer;
  return site.isOutermost() &&
         llvm::equal(site.load().getIndices(),
                     consumer.getIndices().take_front(count));
}

/// Whether `producer` only reads an array, pads it and widens its floats. A GPU
/// does that for less than a pass over memory, however often.
bool isWideView(GenerateOp producer) {
  auto onlyMoves = [](Operation *op) {
    auto isControl = [](Type type) {
      return type.isIndex() || type.isInteger(1);
    };
    return isa<arith::ConstantOp, arith::ExtFOp, GenerateOp, LoadOp, scf::IfOp>(
               op) ||
                   (!isa<ReduceOp>(op) &&
                    llvm::all_of(op->getResultTypes(), isControl))
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return getLoads(producer).size() == 1 &&
         !producer.walk(onlyMoves).wasInterrupted();
}

/// Whether `consumer` runs no more often than `producer` does.
bool isInSameLoop(GenerateOp producer, GenerateOp consumer) {
  return producer->getParentOfType<scf::WhileOp>() ==
         consumer->getParentOfType<scf::WhileOp>();
}

/// The indices of `producer` for the element that `load` reads.
Values locate(ScalarBuilder &b, GenerateOp producer, LoadOp load) {
  ValueRange at = load.getIndices(), sizes = load.getSizes();
  std::optional<SmallVector<unsigned>> runs = matchAxes(producer, load);
  Values indices;
  if (!runs) {
    indices = b.delinearize(b.linearize(at.drop_back(), sizes.drop_back()),
                            producer.getExtents().drop_back());
    indices.push_back(at.back());
    return indices;
  }
  for (unsigned run : *runs) {
    indices.push_back(b.linearize(at.take_front(run), sizes.take_front(run)));
    at = at.drop_front(run);
    sizes = sizes.drop_front(run);
  }
  return indices;
}

void inlineAt(GenerateOp producer, const Site &site) {
  ScalarBuilder b(site.anchor);
  Values indices = locate(b, producer, site.load());
  IRMapping mapping;
  Value element = inlineBody(b, *producer.getBody(), indices, mapping);
  for (LoadOp replaced : site.loads)
    replaced.replaceAllUsesWith(element);
}

struct Fuse : impl::FusePassBase<Fuse> {
  using Base::Base;

  /// Whether a producer that reduces may move to `site`.
  bool acceptsReduction(GenerateOp producer, const Site &site) const {
    GenerateOp consumer = site.consumer;
    size_t rank = consumer.getIndices().size();
    auto present = consumer.getBody()->getOps<ReduceOp>();
    if (readsAtIndices(site, rank))
      return present.empty() && llvm::equal(producer.getExtents(),
                                            consumer.getExtents(), isSameSize);

    // The producer's own rows would be walked once for each of their elements.
    IndexAnalysis inProducer(producer), inConsumer(consumer);
    auto arriving = producer.getBody()->getOps<ReduceOp>();
    return readsPerRow(site) &&
           llvm::none_of(
               arriving,
               [&](ReduceOp op) { return inProducer.isPerRow(op); }) &&
           llvm::all_of(present,
                        [&](ReduceOp op) { return inConsumer.isPerRow(op); });
  }

  bool readsPerRow(const Site &site) const {
    size_t rank = GenerateOp(site.consumer).getIndices().size();
    return rows && rank > 0 && readsAtIndices(site, rank - 1);
  }

  bool shouldInline(GenerateOp producer, ArrayRef<Site> sites) const {
    GenerateOp consumer = sites.front().consumer;
    bool oneConsumer = llvm::all_of(
        sites, [&](const Site &site) { return site.consumer == consumer; });
    for (const Site &site : sites)
      if (!fitsLimits(producer, site.consumer,
                      oneConsumer ? sites.size() : 1) ||
          crossesUpdate(producer, site.consumer))
        return false;

    int64_t cost = estimateTotalCost(producer);
    // A view or a constant costs no more than the load that it replaces.
    if ((cost <= 1 && producer.getBody()->getOps<ReduceOp>().empty()) ||
        (wideViews && isWideView(producer)))
      return true;

    // A few operations on one array cost less than storing them for later.
    if (rows && !oneConsumer && cost <= maxRepeatedCost &&
        getLoads(producer).size() == 1 &&
        producer.getBody()->getOps<ReduceOp>().empty())
      return llvm::all_of(sites, [&](const Site &site) {
        IndexAnalysis analysis(site.consumer);
        return isInSameLoop(producer, site.consumer) &&
               readsOnce(site, analysis);
      });
    if (!oneConsumer || !isInSameLoop(producer, consumer))
      return false;
    if (!producer.getBody()->getOps<ReduceOp>().empty())
      return sites.size() == 1 && acceptsReduction(producer, sites.front());
    if (sites.size() > (cost <= maxRepeatedCost ? 2 : 1))
      return false;
    IndexAnalysis analysis(consumer);
    return llvm::all_of(sites, [&](const Site &site) {
      return readsOnce(site, analysis) || readsPerRow(site);
    });
  }

  void runOnOperation() override {
    sinkUpdates(getOperation());
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    // Consumers first, so that the branches of a diamond have met again by the
    // time that its root is considered.
    for (GenerateOp producer : llvm::reverse(kernels)) {
      if (!producer.getResult() || (padding && foldPadding(producer)))
        continue;
      std::optional<SmallVector<Site>> sites = findSites(producer, rows);
      if (!sites || (!sites->empty() && !shouldInline(producer, *sites)))
        continue;
      for (const Site &site : *sites) {
        inlineAt(producer, site);
        // A kernel is known by its heaviest part.
        if (!producer.getBody()->getOps<ReduceOp>().empty())
          site.consumer->setLoc(producer.getLoc());
      }
      for (const Site &site : *sites)
        for (LoadOp load : site.loads)
          load.erase();
      producer.erase();
    }
  }
};

} // namespace
} // namespace mlir::graft::kernel
