// What graft-vulkan-plan tells the schedules, as attributes of kernels. A
// kernel with none is computed element by element.

#ifndef GRAFT_LIB_TARGET_VULKAN_PLAN_H
#define GRAFT_LIB_TARGET_VULKAN_PLAN_H

#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft::vulkan {

/// A workgroup takes an element, whose terms lie side by side.
constexpr llvm::StringLiteral alongTermsAttrName = "graft.along_terms";
/// A workgroup takes a row, and the reductions that its elements share.
constexpr llvm::StringLiteral byRowsAttrName = "graft.by_rows";
/// A workgroup takes a `Tile` of a `Product`.
constexpr llvm::StringLiteral tileAttrName = "graft.tile";

/// The invocations that keep a mid-range GPU busy.
constexpr int64_t busyInvocations = 1 << 14;
/// Indices are 32 bits wide and signed, and spare invocations count on.
constexpr int64_t maxPoints = 2'000'000'000;

/// Whether `op` is for a device that lacks some type. Such a one is not relied
/// on for more than Vulkan requires: no subgroup arithmetic, and workgroups of
/// 128.
bool isForMinimalDevice(Operation *op);

inline int64_t getMaxWorkgroupSize(Operation *op) {
  return isForMinimalDevice(op) ? 128 : 256;
}

/// Whether `load`, within `reduce`, finds neighbouring terms side by side.
bool readsAlongTerms(kernel::LoadOp load, kernel::ReduceOp reduce,
                     kernel::IndexAnalysis &analysis);

/// Some of a kernel's axes, in their order.
struct Axes {
  Values indices, extents;
};

/// A sum of products of floats, seen as a batch of matrix products. That fits
/// convolutions too.
struct Product {
  /// Matches `reduce` as a function of its kernel's first `rank` indices.
  static std::optional<Product> match(kernel::ReduceOp reduce, size_t rank);

  /// `lhs` is the same along the columns, and `rhs` along the rows. The last
  /// axis is one of the columns'.
  Value lhs, rhs;
  Axes batch, rows, columns;
};

/// The results of a workgroup, and those that each invocation keeps in
/// registers. All are multiples of a quad.
struct Tile {
  /// The fastest tile for these sizes on the device that `kernel` is for.
  static Tile choose(Operation *kernel, int64_t batch, int64_t rows,
                     int64_t columns, int64_t terms);
  static Tile fromAttr(DenseI64ArrayAttr attr) {
    return {attr[0], attr[1], attr[2], attr[3]};
  }
  DenseI64ArrayAttr toAttr(Builder &b) const {
    return b.getDenseI64ArrayAttr({rows, columns, ownRows, ownColumns});
  }

  int64_t countThreads() const {
    return (rows / ownRows) * (columns / ownColumns);
  }
  /// The terms in shared memory at once, within the 16 KiB of any device.
  int64_t getDepth() const { return rows + columns > 192 ? 8 : 16; }
  /// Emits how many tiles cover `product`.
  Int countIn(ScalarBuilder &b, const Product &product) const;

  bool operator==(const Tile &) const = default;

  int64_t rows, columns, ownRows, ownColumns;
};

/// The fewest terms of a product that repay a partial result.
constexpr int64_t minProductPart = 128;
/// Fewer parts than this do not repay a second dispatch.
constexpr int64_t minParts = 4;

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_PLAN_H
