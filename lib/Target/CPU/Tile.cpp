#include "Tile.h"

namespace mlir::graft::cpu {

constexpr StringLiteral tileAttrName = "graft.tile";
constexpr StringLiteral dotAttrName = "graft.dot";

std::optional<Tile> Tile::of(kernel::GenerateOp kernel) {
  auto fields = kernel->getAttrOfType<DenseI64ArrayAttr>(tileAttrName);
  if (!fields)
    return std::nullopt;
  return Tile{fields[0], fields[1], fields[2], fields[3],
              kernel->hasAttr(dotAttrName)};
}

void Tile::attachTo(kernel::GenerateOp kernel) const {
  Builder b(kernel);
  kernel->setAttr(tileAttrName,
                  b.getDenseI64ArrayAttr({rowAxes, rows, vectors, shortRows}));
  if (isDot)
    kernel->setAttr(dotAttrName, b.getUnitAttr());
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
