#ifndef GRAFT_LIB_TARGET_CPU_PACKING_H
#define GRAFT_LIB_TARGET_CPU_PACKING_H

#include "graft/Kernels/IndexAnalysis.h"

#include <map>

namespace mlir::graft::cpu {

/// Lays out the operands of reductions so that a tile reads them in order:
/// [batch..., panel, reduced..., column], with `panelWidth` columns a panel.
class Packer {
public:
  /// Whether `load`, within a reduction, has a packed form no larger than what
  /// it reads.
  static bool canPack(kernel::LoadOp load, kernel::IndexAnalysis &analysis);

  /// Whether packing `load` takes no time in a call.
  static bool packsAtCompileTime(kernel::LoadOp load,
                                 kernel::IndexAnalysis &analysis);

  /// Replaces `load` with a load from the packed form.
  void pack(kernel::LoadOp load, int64_t panelWidth);

private:
  /// Keeps weights that several kernels read alike from being stored twice.
  std::map<std::pair<const void *, SmallVector<int64_t>>, ElementsAttr> packed;
};

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_PACKING_H
