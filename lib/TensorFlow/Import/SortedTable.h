// The LevelDB table that is a checkpoint's index.

#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_SORTEDTABLE_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_SORTEDTABLE_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::graft::tf {

/// The CRC-32C of `bytes`, masked as TensorFlow stores it.
uint32_t computeChecksum(StringRef bytes);

/// Calls `visit` on each entry of the table in `file`, in order.
llvm::Error readSortedTable(
    StringRef file,
    function_ref<llvm::Error(StringRef key, StringRef value)> visit);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_SORTEDTABLE_H
