#include "Tile.h"

namespace mlir::graft::cpu {

constexpr StringLiteral tileAttrName = "graft.tile";

std::optional<Tile> Tile::of(kernel::GenerateOp kernel) {
  auto fields = kernel->getAttrOfType<DenseI64ArrayAttr>(tileAttrName);
  if (!fields)
    return std::nullopt;
  return Tile{fields[0], fields[1], fields[2]};
}

void Tile::attachTo(kernel::GenerateOp kernel) const {
  kernel->setAttr(
      tileAttrName,
      DenseI64ArrayAttr::get(kernel.getContext(), {rowAxes, rows, vectors}));
}

int64_t getLaneCount(kernel::GenerateOp kernel, int64_t vectorBytes) {
  // Wide integers are mostly indices, which should not halve a float kernel.
  bool wide = false;
  kernel.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      wide |= type.isF64() || (isa<kernel::ReduceOp>(op) && type.isInteger(64));
  });
  return vectorBytes / (wide ? 8 : 4);
}

kernel::ReduceOp getElementReduction(kernel::GenerateOp kernel,
                                     kernel::IndexAnalysis &analysis) {
  for (auto reduce : kernel.getBody()->getOps<kernel::ReduceOp>())
    if (!analysis.isPerRow(reduce))
      return reduce;
  return {};
}

} // namespace mlir::graft::cpu
