#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Target/Passes.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRVPass.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRVPass.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <spirv-tools/libspirv.hpp>

namespace mlir::graft {

#define GEN_PASS_DEF_GPUTOSPIRVPASS
#include "graft/Target/Passes.h.inc"

namespace {

/// All that a shader may use. Each one declares just the part that it does use.
spirv::TargetEnvAttr getTargetEnv(ModuleOp module) {
  using enum spirv::Capability;
  using enum spirv::Extension;
  MLIRContext *context = module.getContext();
  Builder b(context);
  SmallVector<spirv::Capability> capabilities{GroupNonUniformArithmetic, Shader,
                                              SignedZeroInfNanPreserve};
  SmallVector<spirv::Extension> extensions{SPV_KHR_storage_buffer_storage_class,
                                           SPV_KHR_float_controls};
  if (!tg::deviceLacks(module, b.getI8Type())) {
    capabilities.append({Int8, StorageBuffer8BitAccess});
    extensions.push_back(SPV_KHR_8bit_storage);
  }
  if (!tg::deviceLacks(module, b.getI16Type())) {
    capabilities.append({Int16, StorageBuffer16BitAccess});
    extensions.push_back(SPV_KHR_16bit_storage);
  }
  if (!tg::deviceLacks(module, b.getI64Type()))
    capabilities.push_back(Int64);
  if (!tg::deviceLacks(module, b.getF64Type()))
    capabilities.push_back(Float64);
  auto triple = spirv::VerCapExtAttr::get(spirv::Version::V_1_3, capabilities,
                                          extensions, context);
  return spirv::TargetEnvAttr::get(triple,
                                   spirv::getDefaultResourceLimits(context),
                                   spirv::ClientAPI::Vulkan);
}

/// Upstream binds push constants like a buffer, which is invalid.
void unbindPushConstants(spirv::ModuleOp module) {
  for (auto global : module.getOps<spirv::GlobalVariableOp>()) {
    if (global.storageClass() != spirv::StorageClass::PushConstant)
      continue;
    global.removeBindingAttr();
    global.removeDescriptorSetAttr();
  }
}

/// A GPU reads such buffers through its faster cache.
void markReadOnly(spirv::ModuleOp module, uint64_t readCount) {
  for (auto global : module.getOps<spirv::GlobalVariableOp>())
    if (global.getBinding().value_or(UINT32_MAX) < readCount)
      global->setAttr("non_writable", UnitAttr::get(module.getContext()));
}

/// Without this, a driver may assume that no NaN or infinity ever occurs.
void preserveSpecialValues(spirv::ModuleOp module) {
  llvm::SmallSetVector<int32_t, 2> widths;
  module.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto real = dyn_cast<FloatType>(type))
        widths.insert(static_cast<int32_t>(real.getWidth()));
  });
  auto b = OpBuilder::atBlockEnd(module.getBody());
  for (int32_t width : widths)
    spirv::ExecutionModeOp::create(
        b, module.getLoc(), *module.getOps<spirv::FuncOp>().begin(),
        spirv::ExecutionMode::SignedZeroInfNanPreserve, width);
}

/// Without this, a driver may reassociate, which undoes the compensated
/// arithmetic in the elementary functions.
void preserveRounding(spirv::ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FDivOp,
            spirv::GLFmaOp>(op))
      op->setAttr("no_contraction", UnitAttr::get(op->getContext()));
  });
}

/// Mesa 22's lavapipe gets the comparison of a sign-extended integer with a
/// constant wrong, so extend with zeros, and then move the sign bit's weight.
void avoidSignExtension(spirv::ModuleOp module) {
  module.walk([](spirv::SConvertOp op) {
    Type type = op.getType();
    unsigned width = op.getOperand().getType().getIntOrFloatBitWidth();
    if (width >= type.getIntOrFloatBitWidth())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value sign = spirv::ConstantOp::create(
        b, type, b.getIntegerAttr(type, int64_t{1} << (width - 1)));
    Value bits = spirv::UConvertOp::create(b, type, op.getOperand());
    Value biased = spirv::BitwiseXorOp::create(b, bits, sign);
    op.replaceAllUsesWith(spirv::ISubOp::create(b, biased, sign).getResult());
    op.erase();
  });
}

/// Lavapipe takes 0 * x and 0 / x to be 0 whatever x is. It leaves -0 alone, so
/// negate both operands.
void avoidZeroOperands(spirv::ModuleOp module) {
  auto isZero = [](Value x) { return matchPattern(x, m_PosZeroFloat()); };
  module.walk([&](Operation *op) {
    if (!isa<spirv::FMulOp, spirv::FDivOp>(op) ||
        llvm::none_of(op->getOperands(), isZero))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      operand.set(spirv::FNegateOp::create(b, operand.get()));
  });
}

/// Upstream's atomics also order other memory, which no shader relies on. With
/// that, lavapipe cuts short a workgroup in which some invocations skip them.
void relaxAtomics(spirv::ModuleOp module) {
  module.walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<spirv::AtomicAndOp, spirv::AtomicOrOp>([](auto atomic) {
          atomic.setSemantics(spirv::MemorySemantics::None);
        });
  });
}

LogicalResult validate(ArrayRef<uint32_t> code, Location loc) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char *,
                               const spv_position_t &, const char *message) {
    emitError(loc) << "internal error: invalid SPIR-V: " << message;
  });
  return success(tools.Validate(code.data(), code.size()));
}

struct GPUToSPIRV : impl::GPUToSPIRVPassBase<GPUToSPIRV> {
  /// Converts `source` inside a module of its own, since upstream's passes want
  /// one, and would convert host code too.
  LogicalResult compile(kernel::ShaderOp shader, gpu::GPUModuleOp source,
                        SmallVectorImpl<uint32_t> &code) {
    auto b = OpBuilder::atBlockEnd(getOperation().getBody());
    auto scratch = ModuleOp::create(b, source.getLoc());
    source->moveBefore(scratch.getBody(), scratch.getBody()->end());
    spirv::TargetEnvAttr target = getTargetEnv(getOperation());
    scratch->setAttr(spirv::getTargetEnvAttrName(), target);

    OpPassManager convert(ModuleOp::getOperationName());
    convert.addPass(createLoopInvariantCodeMotionPass());
    convert.addPass(createCSEPass());
    // Upstream's scf.for yields garbage when it makes no trip.
    convert.addPass(createForToWhileLoopPass());
    convert.addNestedPass<gpu::GPUModuleOp>(createConvertMathToSPIRVPass());
    convert.addPass(createConvertGPUToSPIRVPass());
    convert.addNestedPass<spirv::ModuleOp>(
        spirv::createSPIRVLowerABIAttributesPass());
    if (failed(runPipeline(convert, scratch)))
      return failure();

    spirv::ModuleOp module = *scratch.getOps<spirv::ModuleOp>().begin();
    unbindPushConstants(module);
    markReadOnly(module, shader.getBufferCount() - shader.getWrittenCount());
    avoidSignExtension(module);
    avoidZeroOperands(module);
    relaxAtomics(module);
    preserveSpecialValues(module);
    preserveRounding(module);
    OpPassManager declare(spirv::ModuleOp::getOperationName());
    declare.addPass(spirv::createSPIRVUpdateVCEPass());
    if (failed(runPipeline(declare, module)))
      return failure();

    spirv::SerializationOptions options;
    options.emitSymbolName = false;
    if (failed(spirv::serialize(module, code, options)) ||
        failed(validate(code, scratch.getLoc())))
      return failure();
    scratch.erase();
    return success();
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto shader :
         llvm::to_vector(getOperation().getOps<kernel::ShaderOp>())) {
      auto source = symbols.lookup<gpu::GPUModuleOp>(shader.getSource());
      SmallVector<uint32_t> code;
      if (!source)
        shader.emitOpError("names no gpu.module");
      if (!source || failed(compile(shader, source, code)))
        return signalPassFailure();
      shader.setCode(SmallVector<int32_t>(code.begin(), code.end()));
    }
  }
};

} // namespace

std::string disassembleSPIRV(ArrayRef<int32_t> code) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_VULKAN_1_2)
      .Disassemble(std::vector<uint32_t>(code.begin(), code.end()), &text);
  return text;
}

} // namespace mlir::graft
