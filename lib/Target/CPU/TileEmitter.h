#ifndef GRAFT_LIB_TARGET_CPU_TILEEMITTER_H
#define GRAFT_LIB_TARGET_CPU_TILEEMITTER_H

#include "Tile.h"
#include "Vectorizer.h"

#include <deque>

namespace mlir::graft::cpu {

/// Where one tile lies within its panel.
struct TilePlace {
  Value firstRow;
  int64_t rows;
  /// The columns of the panel that come before it.
  Value offset;
  int64_t vectors;
  /// How many lanes of the last vector are in use.
  Value lastLanes;
};

/// A range of the reduction's first axis. Between ranges the totals wait in the
/// kernel's result.
struct DepthBlock {
  Value begin, length, isFirst, isLast;
};

/// Bytes to fetch ahead while a tile runs: `stride` more with each term.
struct Prefetch {
  Value address, stride;
};

/// Emits the register tiles of one panel of columns, within one batch.
/// Products, convolutions, pools and column sums differ only in the loads that
/// the vectorizer emits for them.
class TileEmitter {
public:
  TileEmitter(KernelFrame &frame, Tile tile, ValueRange batch, Value panel);

  /// The operand that was packed for the tile, if any.
  kernel::LoadOp getPackedLoad() const;
  /// Where that operand's panel holds the start of `block`.
  Value getPackedAddress(const DepthBlock &block);

  void emit(const TilePlace &place, const DepthBlock &block,
            std::optional<Prefetch> prefetch);

private:
  using Points = std::deque<Vectorizer>;

  void bindRow(Vectorizer &target, Value row);
  void bindColumns(Vectorizer &target, Value offset, Value mask);
  Values emitSums(Points &points, const DepthBlock &block,
                  std::optional<Prefetch> prefetch);
  void finishInRegisters(Points &points, ValueRange sums);
  void finishInLoops(const TilePlace &place, Values sums);

  KernelFrame &frame;
  ScalarBuilder &b;
  Tile tile;
  Value panel;
  Vectorizer scope;
  kernel::ReduceOp reduce;
  int64_t lanes, width;
  Values rowIndices, rowExtents;
};

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_TILEEMITTER_H
