#include "Packing.h"
#include "Tile.h"

#include "graft/Support/ScalarBuilder.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_CPUTILEPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;
using cpu::Packer;
using cpu::Tile;

/// Each row needs a pointer in a general register.
constexpr int64_t maxTileRows = 8;
constexpr int64_t maxTileVectors = 8;
/// Below this many rows, packing in a call costs more than it saves.
constexpr int64_t minRowsToPack = 16;
/// Stand for sizes that are not known. Every tile nearly divides these rows,
/// and columns mostly come in powers of two.
constexpr int64_t typicalRows = 1680, typicalVectors = 64;

/// How a reduction's loads relate to the rows and columns of its kernel.
struct Access {
  int64_t rowAxes = 0;
  /// Loads that differ by column, and are the same for all rows.
  SmallVector<LoadOp> shared;
  /// Loads that differ by column and by row.
  SmallVector<LoadOp> separate;
  /// Whether some load is the same for all columns, as in a product.
  bool broadcasts = false;
};

Access classifyLoads(GenerateOp kernel, ReduceOp reduce,
                     IndexAnalysis &analysis) {
  ValueRange indices = kernel.getIndices();
  Access access;
  SmallVector<std::pair<LoadOp, int64_t>> byColumn;
  for (LoadOp load : getLoads(reduce)) {
    if (!analysis.dependsOn(load, indices.back())) {
      access.broadcasts = true;
      continue;
    }
    int64_t ignored = 0;
    for (Value index : llvm::reverse(indices.drop_back())) {
      if (analysis.dependsOn(load, index))
        break;
      ++ignored;
    }
    byColumn.emplace_back(load, ignored);
    access.rowAxes = std::max(access.rowAxes, ignored);
  }
  for (auto [load, ignored] : byColumn)
    (ignored == access.rowAxes ? access.shared : access.separate)
        .push_back(load);
  return access;
}

/// Issue slots for one step of a tile's reduction, on a core with two vector
/// and two load ports whose shared operand streams from the second-level cache.
double estimateStep(int64_t rows, int64_t vectors) {
  auto loads = static_cast<double>(rows + vectors);
  auto bottleneck = std::max({rows * vectors, rows + vectors, 4 * vectors});
  return static_cast<double>(bottleneck) + 0.25 * loads + 1;
}

/// The tile that covers `rows` by `vectors` soonest.
Tile chooseTile(int64_t rows, int64_t vectors, int64_t registers) {
  // A second tile is more code, and must save at least this much.
  constexpr double shortTilePenalty = 1.03;
  Tile best;
  double bestCost = std::numeric_limits<double>::infinity();
  auto consider = [&](Tile tile, double cost) {
    if (cost < bestCost)
      std::tie(best, bestCost) = std::pair(tile, cost);
  };
  for (int64_t height = 1; height <= std::min(rows, maxTileRows); ++height) {
    for (int64_t width = 1; width <= std::min(vectors, maxTileVectors);
         ++width) {
      // Besides the sums: one row's scalar, and the vectors if they are reused.
      // LLVM loads ahead, and spills sums unless some registers are spare.
      int64_t spare = registers > 16 ? 2 : 0;
      if (height * width + 1 + (height > 1 ? width : 1) + spare > registers)
        continue;
      auto estimate = [&](int64_t tiles, int64_t tileRows) {
        int64_t panels = vectors / width, rest = vectors % width;
        return static_cast<double>(tiles) *
               (static_cast<double>(panels) * estimateStep(tileRows, width) +
                (rest ? estimateStep(tileRows, rest) : 0));
      };
      consider({.rows = height, .vectors = width},
               estimate(llvm::divideCeilSigned(rows, height), height));
      consider({.rows = height, .vectors = width, .shortRows = rows % height},
               shortTilePenalty * (estimate(rows / height, height) +
                                   estimate(1, rows % height)));
    }
  }
  return best;
}

/// Chooses and applies the layout of one kernel's reduction.
class Tiler {
public:
  Tiler(GenerateOp kernel, ReduceOp reduce, const CPUTilePassOptions &target)
      : kernel(kernel), reduce(reduce), analysis(kernel),
        access(classifyLoads(kernel, reduce, analysis)),
        registers(target.vectorRegisters),
        lanes(cpu::getLaneCount(kernel, target.vectorBytes)),
        rows(getConstantProduct(
            kernel.getExtents().drop_back().take_back(access.rowAxes))),
        columns(getConstantProduct(kernel.getExtents().back())) {
    for (LoadOp load : access.shared)
      if (access.broadcasts && Packer::canPack(load, analysis) &&
          (rows.value_or(typicalRows) >= minRowsToPack ||
           Packer::packsAtCompileTime(load, analysis)))
        packable.push_back(load);
  }

  void run(Packer &packer) {
    Value column = kernel.getIndices().back(),
          term = reduce.getIndices().back();
    bool isDot = (hasFewColumns() && isContiguous(term, packable)) ||
                 (!isContiguous(column, packable) && isContiguous(term, {}));
    Tile tile = isDot ? chooseDotTile() : chooseColumnTile();
    tile.rowAxes = access.rowAxes;
    tile.attachTo(kernel);

    int64_t width = tile.vectors * lanes;
    llvm::erase_if(packable, [&](LoadOp load) {
      if (isDot)
        return !isStrided(load, term);
      // One panel of contiguous rows is as good as packed.
      return columns.value_or(INT64_MAX) <= width && !isStrided(load, column) &&
             !Packer::packsAtCompileTime(load, analysis);
    });
    for (LoadOp load : packable)
      packer.pack(load, isDot ? 1 : width);
  }

private:
  bool isStrided(LoadOp load, Value index) {
    return analysis.getAddressStep(load, index) == Step::Irregular;
  }

  /// Whether vectors along `index` need no gather, once some loads are packed.
  bool isContiguous(Value index, ArrayRef<LoadOp> packed) {
    return llvm::all_of(getLoads(reduce), [&](LoadOp load) {
      return llvm::is_contained(packed, load) || !isStrided(load, index);
    });
  }

  /// Whether the columns would leave most lanes idle, where the terms would
  /// not.
  bool hasFewColumns() {
    return columns.value_or(INT64_MAX) <= std::max<int64_t>(lanes * 3 / 8, 1) &&
           getConstant(reduce.getExtents().back()).value_or(lanes) >= lanes &&
           getConstantProduct(reduce.getExtents()).value_or(INT64_MAX) >=
               4 * lanes;
  }

  Tile chooseColumnTile() const {
    Tile tile = chooseTile(rows.value_or(typicalRows),
                           columns ? llvm::divideCeilSigned(*columns, lanes)
                                   : typicalVectors,
                           registers);
    // The rows may turn out to be a batch of one.
    if (!rows && access.rowAxes == 1 && access.broadcasts && tile.rows > 2)
      tile.shortRows = 2;
    return tile;
  }

  /// Only a product's results share loads.
  Tile chooseDotTile() const {
    constexpr int64_t maxColumns = 4;
    if (!access.broadcasts)
      return {.isDot = true};
    int64_t width =
        std::clamp<int64_t>(columns.value_or(maxColumns), 1, maxColumns);
    // Half of the registers hold a long sum's second set of totals.
    int64_t height = std::min(
        {rows.value_or(typicalRows), maxTileRows, (registers / 2 - 2) / width});
    return {
        .rows = std::max<int64_t>(height, 1), .vectors = width, .isDot = true};
  }

  GenerateOp kernel;
  ReduceOp reduce;
  IndexAnalysis analysis;
  Access access;
  int64_t registers, lanes;
  std::optional<int64_t> rows, columns;
  SmallVector<LoadOp> packable;
};

struct CPUTile : impl::CPUTilePassBase<CPUTile> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    Packer packer;
    for (GenerateOp kernel : kernels) {
      IndexAnalysis analysis(kernel);
      ReduceOp reduce = cpu::getElementReduction(kernel, analysis);
      if (reduce && !kernel.getIndices().empty() &&
          !reduce.getIndices().empty() &&
          getConstantProduct(kernel.getExtents().back()) != 0)
        Tiler(kernel, reduce, {vectorBytes, vectorRegisters}).run(packer);
    }
  }
};

} // namespace
} // namespace mlir::graft
