#include "LongBlocks.h"
#include "RuntimeCalls.h"

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Kernels/IR/EntryAttrs.h"
#include "graft/Target/Host/Memory.h"
#include "graft/Target/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::graft {

#define GEN_PASS_DEF_HOSTTOLLVMPASS
#include "graft/Target/Passes.h.inc"

namespace {

/// Applies upstream's patterns from the end, since each moves all that follows
/// its op to a new block. Upstream's pass goes forwards, in quadratic time.
LogicalResult lowerToBranches(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::SCFDialect>(op->getDialect()) && op->getNumRegions() > 0)
      ops.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  return success(llvm::all_of(ops, [&](Operation *op) {
    return succeeded(applicator.matchAndRewrite(op, rewriter));
  }));
}

/// Turns each `cf.assert` into a branch to a return of 1. Nothing needs
/// cleaning up on the way, since the runtime reclaims a failed call's buffers.
void lowerEarlyReturns(func::FuncOp function) {
  SmallVector<cf::AssertOp> guards;
  function.walk([&](cf::AssertOp op) { guards.push_back(op); });
  if (guards.empty())
    return;
  ScalarBuilder b(function);
  Block *failed = b.createBlock(&function.getBody(), function.end());
  Values results{b.integer(b.getI64Type(), 1)};
  for (Type type : function.getResultTypes().drop_front())
    results.push_back(ub::PoisonOp::create(b, type));
  func::ReturnOp::create(b, results);
  // From the end, so that each split moves few ops.
  for (cf::AssertOp guard : llvm::reverse(guards)) {
    Block *block = guard->getBlock(), *rest = block->splitBlock(guard);
    b.setInsertionPointToEnd(block);
    cf::CondBranchOp::create(b, guard.getArg(), rest, failed);
    guard.erase();
  }
}

/// Where the CPU has no fused multiply-add, `math.fma` would call libm.
void allowUnfusedMultiplyAdd(ModuleOp module) {
  module.walk([](LLVM::FMAOp op) {
    ScalarBuilder b(op);
    op.replaceAllUsesWith(
        LLVM::FMulAddOp::create(b, op.getA(), op.getB(), op.getC())
            .getResult());
    op.erase();
  });
}

LogicalResult convertToLLVM(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  types.addConversion(
      [&](kernel::ArrayType) { return LLVM::LLVMPointerType::get(context); });
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, kernel::ShaderOp, tg::VariableOp>();
  return applyFullConversion(module, target, std::move(patterns));
}

struct HostToLLVM : impl::HostToLLVMPassBase<HostToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<func::FuncOp> entries = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [](func::FuncOp function) {
          return function->hasAttr(signatureAttrName);
        });
    // A user's name for a function must not become a symbol, such as `memcpy`.
    for (auto [number, function] : llvm::enumerate(entries)) {
      function->setAttr(entryNameAttrName, function.getSymNameAttr());
      function.setSymName("entry" + std::to_string(number));
    }

    ModuleTables tables(module);
    for (func::FuncOp function : entries)
      lowerToRuntimeCalls(function, tables);
    module->setAttr(
        constantsAttrName,
        ArrayAttr::get(&getContext(), llvm::to_vector(llvm::make_first_range(
                                          tables.constants))));

    SmallVector<func::FuncOp> fallible = entries;
    for (func::FuncOp function : entries)
      fallible.append(splitLongBlocks(function, partLength, tables.symbols));
    if (failed(lowerToBranches(module)))
      return signalPassFailure();
    llvm::for_each(fallible, lowerEarlyReturns);
    if (failed(convertToLLVM(module)))
      return signalPassFailure();
    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    allowUnfusedMultiplyAdd(module);
  }
};

} // namespace
} // namespace mlir::graft
