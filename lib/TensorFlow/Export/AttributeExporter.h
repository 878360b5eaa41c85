#ifndef GRAFT_LIB_TENSORFLOW_EXPORT_ATTRIBUTEEXPORTER_H
#define GRAFT_LIB_TENSORFLOW_EXPORT_ATTRIBUTEEXPORTER_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft_graph.pb.h"

namespace mlir::graft::tf {

class AttributeExporter {
public:
  explicit AttributeExporter(MLIRContext *context);

  /// DT_INVALID for a type that TensorFlow lacks.
  pb::DataType exportType(Type element) const { return dtypes.lookup(element); }

  /// Gives false if TensorFlow has no such value, or `value` does not say all
  /// of it. What it does say is written all the same.
  bool exportValue(Attribute value, pb::Attr &proto) const;

  /// Adds the attributes of `node` to `proto`, each spelled as it is in
  /// `residue` if it still has that value. Gives whether all of those do.
  FailureOr<bool> exportAttributes(tg::NodeOp node, const pb::Node &residue,
                                   pb::Node &proto);

private:
  bool exportItem(Attribute item, pb::Attr::List &list) const;
  bool exportTensor(ElementsAttr value, pb::Tensor &proto) const;
  bool exportFunction(tg::FuncAttr function, pb::FunctionRef &proto) const;
  bool isSpellingOf(const pb::NamedAttr &original, const pb::Attr &usual);

  /// Holds what is imported only to be compared, so that it is freed.
  MLIRContext scratch{MLIRContext::Threading::DISABLED};
  DenseMap<Type, pb::DataType> dtypes;
};

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_EXPORT_ATTRIBUTEEXPORTER_H
