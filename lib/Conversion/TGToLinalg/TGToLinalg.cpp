#include "Lowering.h"

#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/Features.h"
#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Kernels/IR/EntryAttrs.h"
#include "graft/Support/Storage.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::graft {

#define GEN_PASS_DEF_TGTOLINALGPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

LogicalResult checkType(Type type, Location loc) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return emitError(loc) << "cannot compile a value of type " << type
                          << ": it must be a tensor of known rank";
  Type element = tensor.getElementType();
  bool isInteger = element.isInteger() &&
                   llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                                      element.getIntOrFloatBitWidth());
  if (!isInteger && !element.isF32() && !element.isF64() &&
      !isNarrowFloat(element))
    return emitError(loc) << "cannot compile tensors of " << element
                          << ": the supported types are bool, the 8- to 64-bit "
                             "integers, float16, bfloat16, float32, float64, "
                             "complex64 and complex128";
  return success();
}

LogicalResult checkTypes(func::FuncOp function) {
  for (Value argument : function.getArguments())
    if (failed(checkType(argument.getType(), argument.getLoc())))
      return failure();
  for (Value result : function.front().getTerminator()->getOperands())
    if (tg::isList(result.getType()))
      return emitError(result.getLoc())
             << "a list cannot be an output; stack it first";
  WalkResult walk = function.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (!tg::isList(type) && failed(checkType(type, op->getLoc())))
        return failure();
    return success();
  });
  return failure(walk.wasInterrupted());
}

/// The `tg.name` of each port, or else `prefix` and its number.
ArrayAttr getNames(Builder &b, ArrayAttr attributes, unsigned count,
                   StringRef prefix) {
  SmallVector<Attribute> names;
  for (unsigned port = 0; port < count; ++port) {
    StringAttr name;
    if (attributes)
      name =
          cast<DictionaryAttr>(attributes[port]).getAs<StringAttr>("tg.name");
    names.push_back(name ? name : b.getStringAttr(prefix + Twine(port)));
  }
  return b.getArrayAttr(names);
}

/// Lists under `name` the variables that the last ports stand for, if any do.
void recordVariables(func::FuncOp function, ArrayAttr ports, StringRef name) {
  SmallVector<Attribute> variables;
  if (ports)
    for (auto port : ports.getAsRange<DictionaryAttr>())
      if (Attribute variable = port.get(tg::kVariableAttr))
        variables.push_back(variable);
  if (!variables.empty())
    function->setAttr(name, ArrayAttr::get(function.getContext(), variables));
}

LogicalResult recordSignature(func::FuncOp function) {
  Builder b(function.getContext());
  FailureOr<SmallVector<Attribute>> features = tg::collectFeatures(function);
  if (failed(features))
    return failure();
  if (!features->empty())
    function->setAttr(featuresAttrName, b.getArrayAttr(*features));
  if (!function->hasAttr(signatureAttrName))
    function->setAttr(signatureAttrName, function.getFunctionTypeAttr());
  recordVariables(function, function.getArgAttrsAttr(), readsAttrName);
  recordVariables(function, function.getResAttrsAttr(), writesAttrName);
  function->setAttr(inputNamesAttrName,
                    getNames(b, function.getArgAttrsAttr(),
                             function.getNumArguments(), "input"));
  function->setAttr(resultNamesAttrName,
                    getNames(b, function.getResAttrsAttr(),
                             function.getNumResults(), "output"));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  return success();
}

struct TGToLinalg : impl::TGToLinalgPassBase<TGToLinalg> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.getBody().hasOneBlock()) {
      emitError(function.getLoc())
          << "cannot compile function '" << function.getName()
          << "': its body must be one block";
      return signalPassFailure();
    }
    if (failed(checkTypes(function)))
      return signalPassFailure();

    Lowering b(function, llvm::maxIntN(indexBits));
    b.allowsWinograd = winograd;
    b.isForGPU = gpu;
    Block &source = function.front();
    Block *target = b.createBlock(&function.getBody(), function.end());
    for (Value argument : source.getArguments())
      b.set(argument,
            b.measure(target->addArgument(getSignlessType(argument.getType()),
                                          argument.getLoc())));
    if (failed(b.lowerBlock(source)))
      return signalPassFailure();
    Values results;
    for (Value result : source.getTerminator()->getOperands())
      results.push_back(b.get(result).value);
    func::ReturnOp::create(b, results);

    if (failed(recordSignature(function)))
      return signalPassFailure();
    function.setType(b.getFunctionType(target->getArgumentTypes(),
                                       ValueRange(results).getTypes()));
    source.erase();
  }
};

} // namespace
} // namespace mlir::graft
