#include "Plan.h"

#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::vulkan {

using namespace kernel;

bool isForMinimalDevice(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  Builder b(module);
  return llvm::any_of(ArrayRef<Type>{b.getI8Type(), b.getI16Type(),
                                     b.getI64Type(), b.getF64Type()},
                      [&](Type type) { return tg::deviceLacks(module, type); });
}

bool readsAlongTerms(LoadOp load, ReduceOp reduce, IndexAnalysis &analysis) {
  for (auto [index, size] :
       llvm::reverse(llvm::zip(load.getIndices(), load.getSizes())))
    if (getConstant(size) != 1)
      return llvm::any_of(reduce.getIndices(), [&, index = index](Value term) {
        return analysis.dependsOn(index, term);
      });
  return false;
}

std::optional<Product> Product::match(ReduceOp reduce, size_t rank) {
  auto term = reduce.getYielded().getDefiningOp<arith::MulFOp>();
  if (!term || reduce.getCombiner() != Combiner::add ||
      !term.getType().isF32() || reduce.getIndices().empty() || rank < 2)
    return std::nullopt;
  auto kernel = reduce->getParentOfType<GenerateOp>();
  IndexAnalysis analysis(kernel);
  Product product{term.getLhs(), term.getRhs(), {}, {}, {}};
  Value last = kernel.getIndices()[rank - 1];
  if (analysis.dependsOn(product.lhs, last))
    std::swap(product.lhs, product.rhs);
  for (auto [index, extent] :
       llvm::zip(kernel.getIndices().take_front(rank), kernel.getExtents())) {
    bool inLhs = analysis.dependsOn(product.lhs, index);
    Axes *axes = inLhs ? &product.rows : &product.columns;
    if (inLhs == analysis.dependsOn(product.rhs, index))
      axes = &product.batch;
    axes->indices.push_back(index);
    axes->extents.push_back(extent);
  }
  if (product.rows.indices.empty() ||
      !llvm::is_contained(product.columns.indices, last))
    return std::nullopt;
  return product;
}

Int Tile::countIn(ScalarBuilder &b, const Product &product) const {
  Int batch = b.product(product.batch.extents);
  Int down = b.product(product.rows.extents).ceilDiv(rows);
  Int across = b.product(product.columns.extents).ceilDiv(columns);
  return batch * down * across;
}

Tile Tile::choose(Operation *kernel, int64_t batch, int64_t rows,
                  int64_t columns, int64_t terms) {
  static constexpr Tile tiles[] = {
      {128, 128, 8, 8}, {128, 64, 8, 8}, {64, 128, 8, 8}, {64, 64, 8, 8},
      {128, 32, 8, 4},  {32, 128, 4, 8}, {64, 32, 8, 4},  {32, 64, 4, 8},
      {32, 32, 4, 4},   {64, 16, 4, 4},  {16, 64, 4, 4},  {64, 8, 4, 4},
      {8, 64, 4, 4}};
  // In multiply-adds: to read an element from shared memory, to put it there,
  // and to store a partial sum and read it back.
  constexpr double readCost = 2, stageCost = 8, partCost = 64;
  auto real = [](int64_t count) { return static_cast<double>(count); };
  auto estimateTime = [&](const Tile &tile) {
    double threads = real(tile.countThreads());
    double perTerm = real(tile.ownRows * tile.ownColumns) +
                     readCost * real(tile.ownRows + tile.ownColumns) +
                     stageCost * real(tile.rows + tile.columns) / threads;
    double invocations = threads * real(batch) *
                         std::ceil(real(rows) / real(tile.rows)) *
                         std::ceil(real(columns) / real(tile.columns));
    double idle = std::max(1.0, real(busyInvocations) / invocations);
    double parts = std::min(idle, real(terms / minProductPart));
    double splitCost = 1 + partCost * parts / real(terms);
    double slowdown = parts < real(minParts) ? idle : splitCost * idle / parts;
    // A smaller GPU has no idle invocations to hide the waste at the edges.
    return perTerm * invocations * (slowdown + 1);
  };
  auto allowed = llvm::filter_to_vector(tiles, [&](const Tile &tile) {
    return tile.countThreads() <= getMaxWorkgroupSize(kernel);
  });
  return *llvm::min_element(allowed, [&](const Tile &lhs, const Tile &rhs) {
    return estimateTime(lhs) < estimateTime(rhs);
  });
}

} // namespace mlir::graft::vulkan
