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
/// Stands for a size that is not known. Every tile nearly divides it.
constexpr int64_t typicalSize = 1680;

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

Tile chooseTile(int64_t rowAxes, int64_t rows, int64_t vectors,
                int64_t registers) {
  Tile best{rowAxes, 1, 1};
  double bestCost = std::numeric_limits<double>::infinity();
  for (int64_t height = 1; height <= std::min(rows, maxTileRows); ++height) {
    for (int64_t width = 1; width <= std::min(vectors, maxTileVectors);
         ++width) {
      // Besides the sums: one row's scalar, and the vectors if they are reused.
      if (height * width + 1 + (height > 1 ? width : 1) > registers)
        continue;
      int64_t panels = vectors / width, rest = vectors % width;
      double perRow =
          static_cast<double>(panels) * estimateStep(height, width) +
          (rest ? estimateStep(height, rest) : 0);
      double cost =
          static_cast<double>(llvm::divideCeilSigned(rows, height)) * perRow;
      if (cost < bestCost) {
        bestCost = cost;
        best = {rowAxes, height, width};
      }
    }
  }
  return best;
}

struct CPUTile : impl::CPUTilePassBase<CPUTile> {
  using Base::Base;

  void tileKernel(GenerateOp kernel, Packer &packer) {
    IndexAnalysis analysis(kernel);
    ReduceOp reduce = cpu::getElementReduction(kernel, analysis);
    if (!reduce || kernel.getIndices().empty() || reduce.getIndices().empty() ||
        getConstantProduct(kernel.getExtents().back()) == 0)
      return;
    Access access = classifyLoads(kernel, reduce, analysis);
    ValueRange extents = kernel.getExtents();
    int64_t rows =
        getConstantProduct(extents.drop_back().take_back(access.rowAxes))
            .value_or(typicalSize);

    auto isStrided = [&](LoadOp load, Value index) {
      return analysis.getAddressStep(load, index) == Step::Irregular;
    };
    Value column = kernel.getIndices().back();
    SmallVector<LoadOp> packable;
    bool gathers = llvm::any_of(
        access.separate, [&](LoadOp load) { return isStrided(load, column); });
    for (LoadOp load : access.shared) {
      if (access.broadcasts && Packer::canPack(load, analysis) &&
          (rows >= minRowsToPack || Packer::packsAtCompileTime(load, analysis)))
        packable.push_back(load);
      else
        gathers |= isStrided(load, column);
    }
    // Without a tile, the vectors lie along the reduction's last axis.
    if (gathers && llvm::none_of(getLoads(reduce), [&](LoadOp load) {
          return isStrided(load, reduce.getIndices().back());
        }))
      return;

    int64_t lanes = cpu::getLaneCount(kernel, vectorBytes);
    std::optional<int64_t> columns = getConstantProduct(extents.back());
    int64_t vectors =
        columns ? llvm::divideCeilSigned(*columns, lanes) : typicalSize;
    Tile tile = chooseTile(access.rowAxes, rows, vectors, vectorRegisters);
    tile.attachTo(kernel);

    int64_t panelWidth = tile.vectors * lanes;
    // One panel of contiguous rows is as good as packed.
    llvm::erase_if(packable, [&](LoadOp load) {
      return tile.vectors == vectors && !isStrided(load, column) &&
             !Packer::packsAtCompileTime(load, analysis);
    });
    for (LoadOp load : packable)
      packer.pack(load, panelWidth);
  }

  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    Packer packer;
    for (GenerateOp kernel : kernels)
      tileKernel(kernel, packer);
  }
};

} // namespace
} // namespace mlir::graft
