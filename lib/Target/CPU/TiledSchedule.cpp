// The loops around register tiles, which keep their operands in cache.

#include "Schedule.h"
#include "TileEmitter.h"

#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"

namespace mlir::graft::cpu {
namespace {

using namespace kernel;

constexpr int64_t cacheLineBytes = 64;
/// The vectors of a packed panel that stay in the second-level cache beside the
/// next panel and the rows. Processors with wider vectors have larger caches.
constexpr int64_t maxBlockVectors = 4608;
/// Enough rows to repay fetching a panel.
constexpr int64_t maxBlockRows = 128;

/// Emits some of the tiles of one panel, for one block of rows.
class PanelEmitter {
public:
  PanelEmitter(KernelFrame &frame, Tile tile, ValueRange batch, Value panel,
               Int firstTile, Int blockTiles)
      : frame(frame), b(frame.b), tile(tile), tiles(frame, tile, batch, panel),
        panel(panel), firstTile(firstTile), blockTiles(blockTiles),
        extents(frame.getExtents(frame.kernel.getExtents())),
        reduce(getElementReduction(frame.kernel, frame.analysis)),
        depths(frame.getExtents(reduce.getExtents())),
        lanes(tile.getColumnLanes(frame.laneCount)),
        packed(tile.rows > 1 && !tile.isDot ? tiles.getPackedLoad() : nullptr) {
  }

  /// Emits the tiles [begin, end) of the block.
  void emit(Int begin, Int end) {
    Int rows =
        b.product(ValueRange(extents).drop_back().take_back(tile.rowAxes));
    end = end.min(rows.ceilDiv(tile.rows) - firstTile);
    forEachDepthBlock([&](const DepthBlock &block) {
      forEachWidth([&](TilePlace place) {
        b.loop(begin, end, b.index(1), [&](Int number) {
          place.firstRow = (firstTile + number) * tile.rows;
          auto emitTile = [&](int64_t height) {
            place.rows = height;
            tiles.emit(place, block, prefetchNextPanel(block, number));
            return Values();
          };
          b.branch(
              tile.shortRows ? rows - place.firstRow <= tile.shortRows
                             : b.boolean(false),
              [&] { return emitTile(tile.shortRows); },
              [&] { return emitTile(tile.rows); });
        });
      });
    });
  }

private:
  Int countInnerTerms() { return b.product(ValueRange(depths).drop_front()); }

  /// Cuts a deep reduction into even blocks whose part of the panel is cached.
  void forEachDepthBlock(function_ref<void(const DepthBlock &)> body) {
    Int depth = b(depths.front()), zero = b.index(0), yes = b.boolean(true);
    Int maxLength =
        (b.index(maxBlockVectors / tile.vectors) / countInnerTerms().max(1))
            .max(1);
    Int blocks = depth.ceilDiv(maxLength).max(1);
    if (!packed || getConstant(blocks) == 1 ||
        reduce.getType() != frame.kernel.getYielded().getType())
      return body({zero, depth, yes, yes});
    Int length = depth.ceilDiv(blocks);
    bool isEven = getConstant(length * blocks - depth) == 0;
    b.loop(zero, blocks, b.index(1), [&](Int block) {
      Int begin = block * length;
      body({begin, isEven ? length : length.min(depth - begin).max(0),
            block.equals(0), block.equals(blocks - 1)});
    });
  }

  /// A last panel that is not full gets a narrower tile, or if its width is not
  /// static, a tile for each vector.
  void forEachWidth(function_ref<void(TilePlace)> body) {
    auto emitWidth = [&](Value offset, int64_t vectors, Value lastLanes) {
      body({{}, 0, offset, vectors, lastLanes});
      return Values();
    };
    Int columns = b(extents.back());
    int64_t width = tile.vectors * lanes;
    Int fullPanels = columns / width, rest = columns % width;
    auto emitPartial = [&] {
      if (std::optional<int64_t> known = getConstant(rest)) {
        int64_t vectors = llvm::divideCeilSigned(*known, lanes);
        return emitWidth(b.index(0), vectors, rest - (vectors - 1) * lanes);
      }
      b.loop(b.index(0), rest, b.index(lanes),
             [&](Int offset) { emitWidth(offset, 1, rest - offset); });
      return Values();
    };
    Value isFull = getConstant(fullPanels) == 0
                       ? b.boolean(false)
                       : rest.equals(0) | (b(panel) < fullPanels);
    b.branch(
        isFull,
        [&] { return emitWidth(b.index(0), tile.vectors, b.index(lanes)); },
        emitPartial);
  }

  /// Weights come from memory. While the tiles of a block reuse one part of
  /// them, each fetches its share of the part that lies behind it.
  std::optional<Prefetch> prefetchNextPanel(const DepthBlock &block,
                                            Int number) {
    if (!packed || !packed.getArray().getDefiningOp<ConstantOp>() ||
        getConstantProduct(packed.getSizes()) < maxBlockVectors * lanes / 4)
      return std::nullopt;
    int64_t termBytes =
        tile.vectors * lanes * getStorageBytes(packed.getType());
    Int terms = countInnerTerms() * block.length;
    Int stride =
        b.index(termBytes).ceilDiv(blockTiles.max(1)).min(cacheLineBytes);
    return Prefetch{getAddress(b, tiles.getPackedAddress(block), b.getI8Type(),
                               terms * (number * stride + termBytes)),
                    stride};
  }

  KernelFrame &frame;
  ScalarBuilder &b;
  Tile tile;
  TileEmitter tiles;
  Value panel;
  Int firstTile, blockTiles;
  Values extents;
  ReduceOp reduce;
  Values depths;
  int64_t lanes;
  /// The packed operand, if several rows share it.
  LoadOp packed;
};

/// An item is one tile. They are ordered by batch, block of rows, panel of
/// columns and row, so a block's rows stay in cache while the panels pass by.
class TiledSchedule : public Schedule {
public:
  TiledSchedule(Tile tile, int64_t laneCount)
      : tile(tile), panelWidth(tile.vectors * tile.getColumnLanes(laneCount)) {}

  Values getItemExtents(ScalarBuilder &b, ValueRange extents) const override {
    Values items = extents.drop_back(tile.rowAxes + 1);
    Value panels = b(extents.back()).ceilDiv(panelWidth);
    if (tile.rowAxes == 0) {
      items.push_back(panels);
      return items;
    }
    // An even number of blocks keeps each thread to the rows that it wrote.
    Int rows = b.product(extents.drop_back().take_back(tile.rowAxes));
    Value blocks = b.select(rows < maxBlockRows * 3 / 4, b.index(1),
                            rows.ceilDiv(2 * maxBlockRows) * 2);
    items.append({blocks, panels, rows.ceilDiv(tile.rows).ceilDiv(blocks)});
    return items;
  }

  void emitItems(KernelFrame &frame, ValueRange outer, Int begin,
                 Int end) const override {
    ScalarBuilder &b = frame.b;
    Int zero = b.index(0), one = b.index(1);
    if (tile.rowAxes == 0) {
      b.loop(begin, end, one, [&](Int panel) {
        PanelEmitter(frame, tile, outer, panel, zero, one).emit(zero, one);
      });
      return;
    }
    Int blockTiles = b(
        getItemExtents(b, frame.getExtents(frame.kernel.getExtents())).back());
    PanelEmitter(frame, tile, outer.drop_back(2), outer.back(),
                 blockTiles * outer.drop_back().back(), blockTiles)
        .emit(begin, end);
  }

private:
  Tile tile;
  int64_t panelWidth;
};

} // namespace

std::unique_ptr<Schedule> createTiledSchedule(Tile tile, int64_t laneCount) {
  return std::make_unique<TiledSchedule>(tile, laneCount);
}

} // namespace mlir::graft::cpu
