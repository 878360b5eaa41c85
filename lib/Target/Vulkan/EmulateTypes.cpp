#include "Emulation.h"

#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::graft {

#define GEN_PASS_DEF_VULKANEMULATETYPESPASS
#include "graft/Target/Passes.h.inc"

namespace {

struct Substitute {
  Type type;
  LogicalResult (*emulate)(gpu::GPUFuncOp, Type);
  StringRef description;
};

/// In order: the substitute for float64 is an int64.
SmallVector<Substitute> getSubstitutes(Builder &b) {
  return {{b.getF64Type(), vulkan::emulateFloat64,
           "float64, moved and cast as 64 bits"},
          {b.getI8Type(), vulkan::emulateSmallInteger,
           "bool and 8-bit types, computed in 32 bits and packed 4 to a word"},
          {b.getI16Type(), vulkan::emulateSmallInteger,
           "16-bit types, computed in 32 bits and packed 2 to a word"},
          {b.getI64Type(), vulkan::emulateInt64,
           "64-bit integers, as pairs of 32-bit words"}};
}

bool uses(gpu::GPUFuncOp shader, Type type) {
  auto holds = [&](Type other) { return getElementTypeOrSelf(other) == type; };
  bool found = llvm::any_of(shader.getArgumentTypes(), holds);
  shader.walk([&](Operation *op) {
    found |= llvm::any_of(op->getResultTypes(), holds);
  });
  return found;
}

struct VulkanEmulateTypes
    : impl::VulkanEmulateTypesPassBase<VulkanEmulateTypes> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Builder b(module);
    // That leaves no counter of an emulated type hidden within an op.
    OpPassManager exposeCounters(gpu::GPUFuncOp::getOperationName());
    exposeCounters.addPass(createForToWhileLoopPass());

    SmallVector<Attribute> findings;
    for (auto [type, emulate, description] : getSubstitutes(b)) {
      if (!tg::deviceLacks(module, type))
        continue;
      int64_t count = 0;
      for (auto source : module.getOps<gpu::GPUModuleOp>()) {
        for (auto shader : source.getOps<gpu::GPUFuncOp>()) {
          if (!uses(shader, type))
            continue;
          ++count;
          if (failed(runPipeline(exposeCounters, shader)) ||
              failed(emulate(shader, type)))
            return signalPassFailure();
        }
      }
      if (count > 0)
        findings.push_back(
            b.getStringAttr(llvm::formatv("{0}, in {1} shader{2}", description,
                                          count, count > 1 ? "s" : "")));
    }
    if (!findings.empty())
      module->setAttr(emulatedAttrName, b.getArrayAttr(findings));
  }
};

} // namespace
} // namespace mlir::graft
