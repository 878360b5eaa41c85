#ifndef GRAFT_LIB_TENSORFLOW_EXPORT_LIBRARYEXPORTER_H
#define GRAFT_LIB_TENSORFLOW_EXPORT_LIBRARYEXPORTER_H

#include "AttributeExporter.h"

namespace mlir::graft::tf {

/// Turns `library`, which starts as its residue, into the module's functions.
LogicalResult exportLibrary(ModuleOp module, AttributeExporter &attributes,
                            pb::Library &library);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_EXPORT_LIBRARYEXPORTER_H
