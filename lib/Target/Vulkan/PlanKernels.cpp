#include "Plan.h"
#include "Stages.h"

#include "graft/Kernels/Builders.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft {

#define GEN_PASS_DEF_VULKANPLANPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;
using namespace vulkan;

/// When a schedule is better off with its terms cut into parts.
struct Splitting {
  /// How many results, or tiles, keep the device busy.
  int64_t busy;
  /// The least and the most terms of a part. The most keeps every invocation
  /// under 65,535 loop trips.
  int64_t minPart, maxPart;
};
constexpr Splitting alongTerms{512, 1 << 14, 1 << 19};
constexpr Splitting acrossResults{8192, 256, 1 << 14};
constexpr int64_t maxProductPart = 1 << 13;
/// The second stage may add these up in one invocation.
constexpr int64_t maxParts = 1 << 15;

/// A workgroup takes a whole row if it is short, or if there are many.
constexpr int64_t shortRow = 4096, longRow = 1 << 18, manyRows = 64;
constexpr int64_t maxRowReductions = 6;

/// A product with a shorter side gains nothing from a tile.
constexpr int64_t minSide = 8;
/// The sizes that tiles are chosen for, where the true ones are not known.
constexpr int64_t modestSide = 64, largeSide = 4096, usualTerms = 512;

SmallVector<ReduceOp> getReductions(GenerateOp kernel) {
  return llvm::to_vector(kernel.getBody()->getOps<ReduceOp>());
}

using Planner = function_ref<void(GenerateOp)>;

/// Plans `kernel` one way or the other. If the sizes do not settle `condition`,
/// there are two copies, for the host to choose between.
void choose(GenerateOp kernel, Value condition, Planner onTrue,
            Planner onFalse) {
  if (std::optional<int64_t> known = getConstant(condition))
    return *known ? onTrue(kernel) : onFalse(kernel);
  ScalarBuilder b(kernel);
  auto planCopy = [&](Planner planner) {
    Operation *copy = b.clone(*kernel);
    // Planning may replace the copy, so something must hold on to its result.
    auto holder = scf::YieldOp::create(b, copy->getResults());
    planner(cast<GenerateOp>(copy));
    Values results = holder.getOperands();
    holder.erase();
    return results;
  };
  kernel->replaceAllUsesWith(b.branch(
      condition, [&] { return planCopy(onTrue); },
      [&] { return planCopy(onFalse); }));
  kernel.erase();
}

void mark(GenerateOp kernel, StringRef name) {
  kernel->setAttr(name, UnitAttr::get(kernel.getContext()));
}

void markAlongTerms(GenerateOp kernel) { mark(kernel, alongTermsAttrName); }

void leaveByElements(GenerateOp) {}

/// Plans `kernel` as `whole`, or else its first stage as `stage`. There are
/// `units` results, or tiles.
void splitIfNeeded(GenerateOp kernel, Value units, Splitting splitting,
                   Planner whole, Planner stage) {
  ScalarBuilder b(kernel);
  Int terms = b.product(getReductions(kernel).front().getExtents());
  if (getConstant(terms).value_or(INT64_MAX) < minParts * splitting.minPart)
    return whole(kernel);
  Int wanted = b.index(splitting.busy) / b(units).max(1);
  wanted = wanted.min(terms / splitting.minPart);
  Value one = b.index(1);
  Int parts = b(b.select(wanted >= minParts, wanted, one));
  parts = parts.max(terms.ceilDiv(splitting.maxPart));
  choose(kernel, parts <= 1, whole, [&](GenerateOp total) {
    b.setInsertionPoint(total);
    buildCheck(b, terms <= std::min(maxPoints, maxParts * splitting.maxPart),
               "a reduction of {} elements is too long for a Vulkan device",
               {terms});
    stage(splitReduction(total, parts));
    if (total.getIndices().empty())
      markAlongTerms(total);
  });
}

/// Whether the terms lie side by side in all that differs between neighbouring
/// results, of which there are `rank` axes.
bool liesAlongTerms(ReduceOp reduce, size_t rank) {
  auto kernel = reduce->getParentOfType<GenerateOp>();
  IndexAnalysis analysis(kernel);
  return rank == 0 || llvm::all_of(getLoads(reduce), [&](LoadOp load) {
           return !analysis.dependsOn(load, kernel.getIndices()[rank - 1]) ||
                  readsAlongTerms(load, reduce, analysis);
         });
}

bool liesAlongTerms(GenerateOp kernel) {
  return liesAlongTerms(getReductions(kernel).front(),
                        kernel.getIndices().size());
}

void planShortReduction(GenerateOp kernel) {
  if (liesAlongTerms(kernel))
    markAlongTerms(kernel);
}

void planReduction(GenerateOp kernel) {
  Value results = ScalarBuilder(kernel).product(kernel.getExtents());
  if (liesAlongTerms(kernel))
    splitIfNeeded(kernel, results, alongTerms, markAlongTerms, markAlongTerms);
  else
    splitIfNeeded(kernel, results, acrossResults, leaveByElements,
                  leaveByElements);
}

/// `product` gives the extents, which all copies of `kernel` share.
void planTiles(GenerateOp kernel, const Product &product) {
  ValueRange terms = getReductions(kernel).front().getExtents();
  auto chooseTile = [&](int64_t side) {
    return Tile::choose(
        kernel, getConstantProduct(product.batch.extents).value_or(side / 16),
        getConstantProduct(product.rows.extents).value_or(side),
        getConstantProduct(product.columns.extents).value_or(side),
        getConstantProduct(terms).value_or(usualTerms));
  };
  Tile modest = chooseTile(modestSide), large = chooseTile(largeSide);
  ScalarBuilder b(kernel);
  auto useModest = [&](GenerateOp op) {
    op->setAttr(tileAttrName, modest.toAttr(b));
  };
  auto useLarge = [&](GenerateOp op) {
    op->setAttr(tileAttrName, large.toAttr(b));
  };
  Value fills = large == modest ? b.boolean(true)
                                : large.countIn(b, product) >=
                                      busyInvocations / large.countThreads();
  splitIfNeeded(
      kernel, modest.countIn(b, product),
      {busyInvocations / modest.countThreads(), minProductPart, maxProductPart},
      [&](GenerateOp whole) { choose(whole, fills, useLarge, useModest); },
      useModest);
}

void planProduct(GenerateOp kernel, const Product &product) {
  ScalarBuilder b(kernel);
  Int rows = b.product(product.rows.extents);
  Int columns = b.product(product.columns.extents);
  Int terms = b.product(getReductions(kernel).front().getExtents());
  if (llvm::any_of(ArrayRef<Value>{rows, columns, terms}, [](Value side) {
        return getConstant(side).value_or(minSide) < minSide;
      }))
    return planReduction(kernel);
  // The rare product that is both thin and deep is left to the tiles.
  Int isThin = rows.min(columns) < minSide;
  choose(kernel, isThin & (terms <= maxProductPart), planShortReduction,
         [&](GenerateOp wide) { planTiles(wide, product); });
}

void plan(GenerateOp kernel);

/// Gives all but `kept` of the reductions a kernel each.
void planApart(GenerateOp kernel, size_t kept) {
  while (getReductions(kernel).size() > kept)
    plan(hoistFirstReduction(kernel));
  plan(kernel);
}

void planRows(GenerateOp kernel) {
  auto apart = [](GenerateOp op) { planApart(op, /*kept=*/0); };
  SmallVector<ReduceOp> reductions = getReductions(kernel);
  size_t rank = kernel.getIndices().size() - 1;
  if (reductions.size() > maxRowReductions ||
      llvm::any_of(reductions, [&](ReduceOp reduce) {
        return !liesAlongTerms(reduce, rank) || Product::match(reduce, rank);
      }))
    return apart(kernel);

  ScalarBuilder b(kernel);
  Int length = b(kernel.getExtents().back());
  for (ReduceOp reduce : reductions)
    length = length.max(b.product(reduce.getExtents()));
  Int areMany = b.product(kernel.getExtents().drop_back()) >= manyRows;
  Int fits = areMany & (length <= longRow);
  choose(
      kernel, fits | (length <= shortRow),
      [](GenerateOp op) { mark(op, byRowsAttrName); }, apart);
}

void plan(GenerateOp kernel) {
  SmallVector<ReduceOp> reductions = getReductions(kernel);
  if (reductions.empty())
    return;
  IndexAnalysis analysis(kernel);
  if (llvm::all_of(reductions,
                   [&](ReduceOp op) { return analysis.isPerRow(op); }))
    return planRows(kernel);
  if (reductions.size() > 1)
    return planApart(kernel, /*kept=*/1);
  if (std::optional<Product> product =
          Product::match(reductions.front(), kernel.getIndices().size()))
    return planProduct(kernel, *product);
  planReduction(kernel);
}

struct VulkanPlan : impl::VulkanPlanPassBase<VulkanPlan> {
  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    for (GenerateOp kernel : kernels) {
      if (!getReductions(kernel).empty() &&
          (!kernel.getResult() ||
           kernel.walk([](CheckOp) { return WalkResult::interrupt(); })
               .wasInterrupted())) {
        kernel.emitOpError("cannot both reduce and check for Vulkan");
        return signalPassFailure();
      }
      plan(kernel);
    }
  }
};

} // namespace
} // namespace mlir::graft
