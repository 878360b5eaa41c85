#include "graft/Compiler/Registration.h"

#include "graft/Compiler/Frontend.h"
#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Editing/Passes.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Kernels/Passes.h"
#include "graft/Target/Passes.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "graft/TensorFlow/ToNodes/Passes.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::graft {

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, tg::TGDialect>();
  registry.insert<arith::ArithDialect, gpu::GPUDialect, kernel::KernelDialect,
                  linalg::LinalgDialect, LLVM::LLVMDialect, math::MathDialect,
                  memref::MemRefDialect, scf::SCFDialect, spirv::SPIRVDialect,
                  tensor::TensorDialect, vector::VectorDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  registerConversionPasses();
  edit::registerEditingPasses();
  kernel::registerKernelPasses();
  registerTargetPasses();
  tf::registerNodesToRegionsPasses();
  tf::registerLegalizePasses();
  tf::registerToNodesPasses();
  tg::registerTGPasses();
  registerFromNodesPipeline();
}

} // namespace mlir::graft
