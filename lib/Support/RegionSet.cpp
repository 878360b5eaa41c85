#include "graft/Support/RegionSet.h"

#include "mlir/IR/Operation.h"

namespace mlir::graft {

Region *RegionSet::insert(Region &region) {
  using Equivalence = OperationEquivalence;
  llvm::hash_code hash(0);
  region.walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, Equivalence::computeHash(op, Equivalence::ignoreHashValue,
                                       Equivalence::ignoreHashValue,
                                       Equivalence::IgnoreLocations));
  });
  SmallVector<Region *, 1> &candidates = byHash[hash];
  for (Region *candidate : candidates)
    if (Equivalence::isRegionEquivalentTo(candidate, &region,
                                          Equivalence::IgnoreLocations))
      return candidate;
  return candidates.emplace_back(&region);
}

} // namespace mlir::graft
