#ifndef GRAFT_SUPPORT_REGIONSET_H
#define GRAFT_SUPPORT_REGIONSET_H

#include "mlir/IR/Region.h"

namespace mlir::graft {

/// Finds isolated regions that differ in nothing but locations, so that a
/// kernel which a model repeats is compiled once.
class RegionSet {
public:
  /// Returns an equal region that was inserted before, or else `region`.
  Region *insert(Region &region);

private:
  DenseMap<size_t, SmallVector<Region *, 1>> byHash;
};

} // namespace mlir::graft

#endif // GRAFT_SUPPORT_REGIONSET_H
