#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H

#include "graft_graph.pb.h"
#include "mlir/IR/Builders.h"

namespace mlir::graft::tf {

/// The element type for `dtype`; `!tg.unknown` if it is newer than Graft.
Type importDataType(pb::DataType dtype, MLIRContext *context);

/// The size of one element, or 0 for a type that is not whole bytes of data.
int64_t getElementBytes(Type type);

bool hasUnknownFields(const google::protobuf::Message &message);

/// Converts the attributes of `node`, and removes from it those that the result
/// says all about. Gives null after reporting an error at `location`.
DictionaryAttr takeAttributes(pb::Node &node, Location location);

/// A resource of `bytes`, named after `name`. It is a copy, unless they are
/// aligned and `owner` keeps them alive.
ElementsAttr createResource(RankedTensorType type, StringRef name,
                            StringRef bytes,
                            std::shared_ptr<void> owner = nullptr);

/// A tensor of `bytes`, which are all its elements or one for all. A large one
/// is a resource.
ElementsAttr createElements(RankedTensorType type, StringRef name,
                            StringRef bytes,
                            std::shared_ptr<void> owner = nullptr);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
