#include "graft/Compiler/Backend.h"

#include "ModuleWriter.h"
#include "Report.h"
#include "VariablePorts.h"

#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Kernels/Passes.h"
#include "graft/Target/Host/Linker.h"
#include "graft/Target/Host/Machine.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Module.h"

namespace mlir::graft {
namespace {

using Stage = BackendOptions::Stage;

/// Small enough for the stack of any thread that may call a module.
constexpr int64_t stackBytes = 32 << 10;

class Backend {
public:
  Backend(ModuleOp module, const BackendOptions &options,
          const Machine &machine)
      : module(module), options(options), machine(machine),
        onVulkan(options.target == BackendOptions::Target::Vulkan) {}

  LogicalResult run(raw_ostream &output, raw_ostream *report) {
    if (failed(runPhase(&Backend::addLinalgPhase)))
      return failure();
    if (options.stopAt == Stage::Linalg)
      return print(output);

    if (failed(runPhase(&Backend::addKernelPhase)))
      return failure();
    if (report)
      reportKernels(module, onVulkan ? "vulkan" : "cpu", *report);
    if (options.stopAt == Stage::Kernels)
      return print(output);

    if (failed(runPhase(onVulkan ? &Backend::addVulkanPhase
                                 : &Backend::addCPUPhase)))
      return failure();
    if (report)
      reportEmulatedTypes(module, *report);
    if (options.stopAt == Stage::SPIRV)
      return printShaders(output);
    return failure(failed(runPhase(&Backend::addHostPhase)) ||
                   failed(emitNative(output)));
  }

private:
  LogicalResult runPhase(void (Backend::*add)(OpPassManager &) const) {
    PassManager passes(module.getContext(), ModuleOp::getOperationName(),
                       PassManager::Nesting::Implicit);
    (this->*add)(passes);
    // Verifying after every pass would take a fifth of the time.
    passes.enableVerifier(false);
    return failure(failed(passes.run(module)) || failed(verify(module)));
  }

  /// CSE makes equal sizes one value, which lets comparisons of them fold.
  static void addCleanUp(OpPassManager &passes) {
    passes.addPass(createCanonicalizerPass());
    passes.addPass(createCSEPass());
    passes.addPass(createCanonicalizerPass());
  }

  /// Leaves arithmetic that every target has.
  static void addExpansions(OpPassManager &passes) {
    passes.addPass(kernel::createEmulateNarrowFloatsPass());
    passes.addPass(kernel::createExpandMathPass());
  }

  void addLinalgPhase(OpPassManager &passes) const {
    // The default leaves alone a description that the module came with.
    if (onVulkan && options.vulkanProfile != "default") {
      tg::LegalizeDTypesPassOptions device;
      device.profile = options.vulkanProfile;
      device.maxHostElements = options.maxHostElements;
      passes.addPass(tg::createLegalizeDTypesPass(device));
    }
    passes.addPass(createExpandFFTPass());
    passes.addPass(createSplitComplexPass());
    passes.addPass(createWidenNarrowFloatsPass());
    if (!onVulkan)
      passes.addPass(createStackSmallElementsPass());
    passes.addPass(createLeadWithGrowthPass());
    passes.addPass(createHoistProjectionsPass());
    passes.addPass(createHoistInvariantsPass());
    passes.addPass(tg::createSinkListUpdatesPass());
    passes.addPass(createTGToLinalgPass({.indexBits = onVulkan ? 32 : 64,
                                         .winograd = !onVulkan,
                                         .gpu = onVulkan}));
  }

  void addKernelPhase(OpPassManager &passes) const {
    passes.addPass(createLinalgToKernelsPass());
    passes.addPass(
        kernel::createPlaceScalarsPass({options.maxHostElements, onVulkan}));
    addCleanUp(passes);
    passes.addPass(createCSEPass());
    passes.addPass(kernel::createFusePass(
        {.rows = true, .padding = !onVulkan, .wideViews = onVulkan}));
    addCleanUp(passes);
    // What was inlined twice is one load again, which may let more follow.
    passes.addPass(kernel::createFusePass({.rows = true}));
    passes.addPass(createCSEPass());
    if (!onVulkan)
      passes.addPass(createCPUUnrollWindowsPass());
    passes.addPass(kernel::createKeepRowsPass({.recompute = onVulkan}));
    passes.addPass(kernel::createCollapseAxesPass());
    passes.addPass(createLoopInvariantCodeMotionPass());
    if (onVulkan) {
      passes.addPass(createVulkanPassScalarsPass());
      passes.addPass(createVulkanPlanPass());
    } else {
      passes.addPass(createCPUSplitReductionsPass());
      passes.addPass(createCPUTilePass(
          {machine.getVectorBytes(), machine.getVectorRegisters()}));
    }
    passes.addPass(createCSEPass());
  }

  void addCPUPhase(OpPassManager &passes) const {
    addExpansions(passes);
    passes.addPass(kernel::createCountReferencesPass({stackBytes}));
    passes.addPass(createRoutinesToCPUPass());
    passes.addPass(createKernelsToCPUPass({machine.getVectorBytes()}));
    // A tile repeats each operand's address and load for every one of its sums.
    passes.addPass(createCSEPass());
  }

  void addVulkanPhase(OpPassManager &passes) const {
    addExpansions(passes);
    passes.addPass(kernel::createCountReferencesPass());
    passes.addPass(createRoutinesToCPUPass({/*separateDevice=*/true}));
    passes.addPass(createKernelsToGPUPass());
    passes.addPass(createVulkanEmulateTypesPass());
    passes.addPass(createGPUToSPIRVPass());
  }

  void addHostPhase(OpPassManager &passes) const {
    passes.addPass(createHostToLLVMPass());
  }

  LogicalResult print(raw_ostream &output) {
    module.print(output);
    return success();
  }

  LogicalResult printShaders(raw_ostream &output) {
    if (!onVulkan)
      return emitError(module.getLoc()) << "--emit=spirv needs --target=vulkan";
    for (auto shader : module.getOps<kernel::ShaderOp>()) {
      output << "; " << shader.getSource() << " computes \"";
      output.write_escaped(tg::getNodeName(shader.getLoc())) << "\"\n";
      output << disassembleSPIRV(shader.getCode().value_or(ArrayRef<int32_t>()))
             << "\n";
    }
    return success();
  }

  LogicalResult emitNative(raw_ostream &output) {
    llvm::LLVMContext context;
    FailureOr<Program> program = translateProgram(module, context);
    if (failed(program))
      return failure();
    machine.optimize(*program->code);
    if (options.stopAt == Stage::LLVM) {
      output << *program->code;
      return success();
    }

    SmallString<0> code;
    if (options.stopAt == Stage::Assembly) {
      machine.emit(*program->code, Machine::Format::Assembly, code);
      output << code;
      return success();
    }
    machine.emit(*program->code, Machine::Format::Object, code);
    FailureOr<std::string> linked = linkSharedObject(code, module.getLoc());
    if (failed(linked))
      return failure();
    writeModule(options.target, machine.describe(), *linked, program->weights,
                output);
    return success();
  }

  ModuleOp module;
  const BackendOptions &options;
  const Machine &machine;
  bool onVulkan;
};

} // namespace

LogicalResult runBackend(ModuleOp module, const BackendOptions &options,
                         raw_ostream &output, raw_ostream *report) {
  if (module.getOps<func::FuncOp>().empty())
    return emitError(module.getLoc()) << "there is no function to compile";
  if (failed(verifyVariablePorts(module)))
    return failure();
  std::unique_ptr<Machine> machine =
      Machine::create(options.triple, options.cpu, module.getLoc());
  if (!machine)
    return failure();
  if (options.sanitizesAddresses)
    machine->sanitizeAddresses();
  return Backend(module, options, *machine).run(output, report);
}

} // namespace mlir::graft
