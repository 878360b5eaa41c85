#ifndef GRAFT_LIB_TENSORFLOW_EXPORT_BODYEXPORTER_H
#define GRAFT_LIB_TENSORFLOW_EXPORT_BODYEXPORTER_H

#include "AttributeExporter.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::graft::tf {

using NodeList = google::protobuf::RepeatedPtrField<pb::Node>;

/// Each library function's signature, by its name.
using Signatures = llvm::StringMap<pb::Signature>;

/// Exports the nodes of the graph, or of one function.
class BodyExporter {
public:
  /// `signature` is that of the function, if `body` is one's.
  BodyExporter(Block &body, const NodeList &residue,
               AttributeExporter &attributes, const Signatures &library,
               const pb::Signature *signature = nullptr);

  LogicalResult exportNodes(NodeList &protos);

  /// How a node's input, or a function's result, names `edge`.
  FailureOr<std::string> spell(Value edge);

  /// Whether `spellings` name exactly `edges`.
  bool areSpellingsOf(ArrayRef<StringRef> spellings, ValueRange edges);

  /// What the file said about `node` that its op does not, or null.
  const pb::Node *findResidue(tg::NodeOp node) const;

private:
  LogicalResult exportNode(tg::NodeOp node, pb::Node &proto);
  LogicalResult resolve(StringRef spelling, SmallVectorImpl<Value> &edges);
  ArrayRef<std::string> getOutputNames(tg::NodeOp node);

  Block &body;
  AttributeExporter &attributes;
  const Signatures &library;
  const pb::Signature *signature;
  DenseMap<StringRef, const pb::Node *> residueByName;
  DenseMap<StringRef, tg::NodeOp> nodesByName;
  DenseMap<StringRef, Value> argumentsByName;
  DenseMap<Operation *, std::vector<std::string>> outputNames;
};

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_EXPORT_BODYEXPORTER_H
