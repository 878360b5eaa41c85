// The description of a device that --tg-legalize-dtypes leaves on a module.

#ifndef GRAFT_DIALECT_TG_TRANSFORMS_DEVICETYPES_H
#define GRAFT_DIALECT_TG_TRANSFORMS_DEVICETYPES_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::graft::tg {

/// On the module: an array of the types, among i8, i16, i64 and f64, that its
/// shaders must do without.
constexpr StringLiteral deviceLacksAttrName = "tg.device_lacks";

inline bool deviceLacks(ModuleOp module, Type type) {
  auto types = module->getAttrOfType<ArrayAttr>(deviceLacksAttrName);
  return types && llvm::is_contained(types, TypeAttr::get(type));
}

inline LogicalResult refuseFloat64(Location location) {
  return emitError(location)
         << "this computes in float64, which the device lacks; compile with "
            "--floatx=float32, which converts all that it safely can";
}

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_TRANSFORMS_DEVICETYPES_H
