#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_LEGALIZEDTYPESPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

namespace {

Type getPartType(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

/// Whether a shader for `op` is sure to do more with its floats than move them
/// or change their width.
bool computes(Operation *op) {
  if (auto cast = dyn_cast<CastOp>(op))
    return !isa<FloatType>(getPartType(cast.getInput().getType())) ||
           !isa<FloatType>(getPartType(cast.getType()));
  if (isa<BitcastOp, ComplexOp, ImagOp, RealOp, SelectOp>(op))
    return false;
  return op->hasTrait<ElementwiseTrait>() ||
         isa<ArgReduceOp, ConvOp, FFTOp, MatMulOp, ReduceOp, ReduceWindowOp,
             ScanOp, SearchSortedOp>(op);
}

struct LegalizeDTypes : impl::LegalizeDTypesPassBase<LegalizeDTypes> {
  using Base::Base;

  FailureOr<SmallVector<Type>> getLackingTypes() {
    Builder b(&getContext());
    Location location = getOperation().getLoc();
    if (profile != "default" && profile != "minimal")
      return emitError(location) << "unknown profile '" << profile
                                 << "'; the profiles are default and minimal";
    std::array<StringRef, 4> names{"int8", "int16", "int64", "float64"};
    std::array<Type, 4> types{b.getI8Type(), b.getI16Type(), b.getI64Type(),
                              b.getF64Type()};
    for (const auto *list : {&has, &lacks})
      for (StringRef name : *list)
        if (!llvm::is_contained(names, name))
          return emitError(location)
                 << "unknown type '" << name << "'; a device may lack "
                 << llvm::join(names, ", ");

    SmallVector<Type> lacking;
    for (auto [name, type] : llvm::zip_equal(names, types))
      if (llvm::is_contained(lacks, name) ||
          (profile == "minimal" && !llvm::is_contained(has, name)))
        lacking.push_back(type);
    return lacking;
  }

  bool isFloat64OnDevice(Type type) const {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && getPartType(tensor).isF64() &&
           (!tensor.hasStaticShape() ||
            tensor.getNumElements() > std::max<int64_t>(maxHostElements, 1));
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Builder b(module);
    FailureOr<SmallVector<Type>> lacking = getLackingTypes();
    if (failed(lacking))
      return signalPassFailure();
    module->setAttr(deviceLacksAttrName, b.getTypeArrayAttr(*lacking));
    if (!deviceLacks(module, b.getF64Type()))
      return;

    auto onDevice = [&](Type type) { return isFloat64OnDevice(type); };
    WalkResult checked = module.walk([&](Operation *op) -> WalkResult {
      if (computes(op) && (llvm::any_of(op->getOperandTypes(), onDevice) ||
                           llvm::any_of(op->getResultTypes(), onDevice)))
        return refuseFloat64(op->getLoc());
      return success();
    });
    if (checked.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tg
