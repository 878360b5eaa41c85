#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H

#include "graft/TensorFlow/Import.h"
#include "graft_graph.pb.h"
#include "mlir/IR/Builders.h"

namespace mlir::graft::tf {

/// What TensorFlow adds to a dtype to make it a reference.
inline constexpr int kRefOffset = pb::DT_FLOAT_REF - pb::DT_FLOAT;

/// On a node: the serialized values of the attributes that MLIR cannot hold.
/// They are not in the residue, so that a copy of the node has them too.
inline constexpr llvm::StringLiteral kOpaqueAttr = "tg.opaque";

/// On a custom op in a function: how its users name each of its outputs.
inline constexpr llvm::StringLiteral kOutputNamesAttr = "tg.output_names";

/// The element type for `dtype`; `!tg.unknown` if it is newer than Graft.
Type importDataType(pb::DataType dtype, MLIRContext *context);

/// The size of one element, or 0 for a type that is not whole bytes of data.
int64_t getElementBytes(Type type);

bool hasUnknownFields(const google::protobuf::Message &message);

/// Converts the attributes of `node`, and removes from it those that the result
/// and `opaque` say all about. Adds to `filledBytes` what constants take beyond
/// the values that they list. Gives null after reporting an error.
DictionaryAttr takeAttributes(pb::Node &node, Location location,
                              NamedAttrList &opaque, int64_t &filledBytes);

/// Gives null after reporting an error.
Attribute importAttribute(const pb::NamedAttr &attr, Location location);

/// Whether a tensor of `size` bytes is usually written as one element, of
/// `width` bytes, in a list. `bytes` are all its elements, or one for all.
bool isListedOnce(StringRef bytes, size_t width, size_t size);

/// A resource of `bytes`, named after `name`. It is a copy, unless they are
/// aligned and `owner` keeps them alive.
ElementsAttr createResource(RankedTensorType type, StringRef name,
                            StringRef bytes,
                            std::shared_ptr<void> owner = nullptr);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_ATTRIBUTEIMPORTER_H
