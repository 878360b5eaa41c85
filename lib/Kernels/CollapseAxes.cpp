#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Kernels/Passes.h"
#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_COLLAPSEAXESPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// The loads that use `outer` and `inner`, if each uses both just once, as
/// adjacent indices that walk whole rows of `innerExtent` elements.
std::optional<SmallVector<LoadOp>> findJointLoads(Value outer, Value inner,
                                                  Value innerExtent) {
  if (outer.getNumUses() != inner.getNumUses())
    return std::nullopt;
  SmallVector<LoadOp> loads;
  for (Operation *user : inner.getUsers()) {
    auto load = dyn_cast<LoadOp>(user);
    if (!load || llvm::count(load.getIndices(), inner) != 1)
      return std::nullopt;
    ValueRange indices = load.getIndices();
    size_t axis = llvm::find(indices, inner) - indices.begin();
    if (axis == 0 || indices[axis - 1] != outer ||
        !isSameSize(load.getSizes()[axis], innerExtent))
      return std::nullopt;
    loads.push_back(load);
  }
  return loads;
}

/// Replaces `sizes[axis - 1]` and `sizes[axis]` with their product.
void mergeSizes(ScalarBuilder &host, Values &sizes, size_t axis) {
  sizes[axis - 1] = host(sizes[axis - 1]) * sizes[axis];
  sizes.erase(sizes.begin() + axis);
}

template <typename Op>
void collapse(ScalarBuilder &host, Op op) {
  // Outermost first, so that the sizes compared are never new products.
  for (size_t axis = 1; axis < op.getExtents().size();) {
    Value inner = op.getIndices()[axis];
    std::optional<SmallVector<LoadOp>> loads =
        findJointLoads(op.getIndices()[axis - 1], inner, op.getExtents()[axis]);
    if (!loads) {
      ++axis;
      continue;
    }
    for (LoadOp load : *loads) {
      Values indices = load.getIndices(), sizes = load.getSizes();
      auto *position = llvm::find(indices, inner);
      mergeSizes(host, sizes, position - indices.begin());
      indices.erase(position);
      load->setOperands(llvm::to_vector(
          llvm::concat<Value>(Values{load.getArray()}, indices, sizes)));
    }
    Values extents = op.getExtents();
    mergeSizes(host, extents, axis);
    op.getExtentsMutable().assign(extents);
    op.getBody()->eraseArgument(axis);
  }
}

struct CollapseAxes : impl::CollapseAxesPassBase<CollapseAxes> {
  void runOnOperation() override {
    getOperation().walk([](GenerateOp kernel) {
      ScalarBuilder host(kernel);
      collapse(host, kernel);
      for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>())
        collapse(host, reduce);
    });
  }
};

} // namespace
} // namespace mlir::graft::kernel
