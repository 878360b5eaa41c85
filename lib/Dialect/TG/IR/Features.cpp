#include "graft/Dialect/TG/IR/Features.h"

namespace mlir::graft::tg {

static bool isWellFormed(DictionaryAttr feature, Type input) {
  if (!feature || !feature.getAs<StringAttr>("key") ||
      !feature.getAs<StringAttr>("layout"))
    return false;
  auto size = feature.getAs<IntegerAttr>("batch_size");
  if (feature.contains("batch_size") &&
      !(size && size.getType().isSignlessInteger(64) && size.getInt() >= 0))
    return false;
  auto fill = feature.getAs<DenseArrayAttr>("fill");
  return !feature.contains("fill") ||
         (isa_and_present<DenseF32ArrayAttr, DenseI64ArrayAttr>(fill) &&
          fill.getElementType() == getElementTypeOrSelf(input));
}

FailureOr<SmallVector<Attribute>>
collectFeatures(FunctionOpInterface function) {
  Builder builder(function.getContext());
  SmallVector<Attribute> features;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    Attribute given = function.getArgAttr(index, kFeatureAttr);
    if (!given)
      continue;
    if (!isWellFormed(dyn_cast<DictionaryAttr>(given), type))
      return emitError(function.getLoc())
             << "the " << kFeatureAttr << " of argument " << index
             << " needs the strings 'key' and 'layout', and may have a "
                "'batch_size' and a 'fill' array of the argument's f32 or i64";
    NamedAttrList feature(cast<DictionaryAttr>(given));
    feature.set("input", builder.getI64IntegerAttr(index));
    if (!feature.get("batch_size"))
      feature.set("batch_size", builder.getI64IntegerAttr(-1));
    features.push_back(feature.getDictionary(builder.getContext()));
  }
  return features;
}

} // namespace mlir::graft::tg
