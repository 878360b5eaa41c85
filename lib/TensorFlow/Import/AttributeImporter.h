#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H

#include "graft_graph.pb.h"
#include "mlir/IR/Builders.h"

namespace mlir::graft::tf {

/// The element type for `dtype`; `!tg.unknown` if it is newer than Graft.
Type importDataType(pb::DataType dtype, MLIRContext *context);

bool hasUnknownFields(const google::protobuf::Message &message);

/// Converts the attributes of `node`, and removes from it those that the result
/// says all about. Gives null after reporting an error at `location`.
DictionaryAttr takeAttributes(pb::Node &node, Location location);

/// Copies `bytes` into a resource, named after `name`.
ElementsAttr createResource(RankedTensorType type, StringRef name,
                            StringRef bytes);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
