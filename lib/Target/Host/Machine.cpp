#include "graft/Target/Host/Machine.h"

#include "graft/module_format.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/Transforms/Instrumentation/AddressSanitizer.h"

#include <mutex>

namespace mlir::graft {

static void initializeBackEnds() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
}

/// The triple that `name` stands for, if the runtime runs there.
static std::optional<llvm::Triple> parseTriple(StringRef name) {
  llvm::Triple given(llvm::Triple::normalize(name));
  bool isLinux = given.isOSLinux() || !name.contains('-');
  if (!isLinux || given.isX32() ||
      given.getEnvironment() == llvm::Triple::GNUILP32 ||
      !llvm::is_contained({llvm::Triple::x86_64, llvm::Triple::aarch64},
                          given.getArch()))
    return std::nullopt;
  return llvm::Triple(llvm::Triple::getArchTypeName(given.getArch()), "unknown",
                      "linux", "gnu");
}

static bool is64BitCPU(const llvm::Target &target, const llvm::Triple &triple,
                       StringRef cpu) {
  auto describe = [&](StringRef name) {
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        target.createMCSubtargetInfo(triple, name, ""));
  };
  return describe("")->isCPUStringValid(cpu) &&
         (!triple.isX86() || describe(cpu)->checkFeatures("+64bit"));
}

std::unique_ptr<Machine> Machine::create(StringRef tripleName, StringRef cpu,
                                         Location loc) {
  initializeBackEnds();
  llvm::Triple host(llvm::sys::getProcessTriple());
  std::optional<llvm::Triple> triple =
      parseTriple(tripleName.empty() ? host.str() : tripleName);
  std::string error;
  const llvm::Target *target =
      triple ? llvm::TargetRegistry::lookupTarget(*triple, error) : nullptr;
  if (!triple || !target) {
    emitError(loc) << "cannot compile for '" << tripleName
                   << "'; try --triple=x86_64-linux-gnu or aarch64-linux-gnu";
    return nullptr;
  }

  bool isHost = triple->getArch() == host.getArch();
  if (cpu.empty())
    cpu = isHost ? "native" : triple->isX86() ? "x86-64" : "generic";
  llvm::SubtargetFeatures features;
  if (cpu == "native" && isHost) {
    cpu = llvm::sys::getHostCPUName();
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      features.AddFeature(feature.getKey(), feature.getValue());
  } else if (!is64BitCPU(*target, *triple, cpu)) {
    emitError(loc) << "'" << cpu << "' is not a 64-bit "
                   << triple->getArchName()
                   << " CPU that LLVM knows; try --cpu="
                   << (triple->isX86() ? "x86-64, x86-64-v3 or x86-64-v4"
                                       : "generic, cortex-a76 or neoverse-n1");
    return nullptr;
  }
  llvm::TargetOptions options;
  options.UseInitArray = true;
  return std::make_unique<Machine>(
      std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
          *triple, cpu, features.getString(), options, llvm::Reloc::PIC_)));
}

Machine::Machine(std::unique_ptr<llvm::TargetMachine> target)
    : target(std::move(target)) {}

Machine::~Machine() = default;

bool Machine::hasFeature(StringRef name) const {
  return llvm::any_of(
      target->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
      [&](const llvm::SubtargetFeatureKV &feature) {
        return feature.Key == name;
      });
}

int64_t Machine::getVectorBytes() const {
  if (hasFeature("avx512f"))
    return 64;
  return hasFeature("avx") ? 32 : 16;
}

int64_t Machine::getVectorRegisters() const {
  return hasFeature("avx512f") || target->getTargetTriple().isAArch64() ? 32
                                                                        : 16;
}

std::string Machine::describe() const {
  std::string text = target->getTargetTriple().getArchName().str();
  for (const auto &feature :
       target->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    text.append(",").append(feature.Key);
  if (isSanitized)
    text += "," GRAFT_FEATURE_ADDRESS_SANITIZER;
  return text;
}

void Machine::optimize(llvm::Module &module) const {
  module.setTargetTriple(target->getTargetTriple());
  module.setDataLayout(target->createDataLayout());
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr(llvm::Attribute::NoUnwind);
    // A frame that holds arrays could step over a thread's guard page.
    function.addFnAttr("probe-stack", "inline-asm");
    // A module is linked without libc, so it would get memcpy's oldest version.
    function.addFnAttr("no-builtin-memcpy");
    if (isSanitized) {
      function.addFnAttr(llvm::Attribute::SanitizeAddress);
      // Reports then show which code called.
      function.setUWTableKind(llvm::UWTableKind::Default);
    }
  }

  // Kernels arrive vectorized and unrolled; only routines and the host's
  // scalars gain from more.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = true;
  tuning.LoopInterleaving = false;
  tuning.LoopUnrolling = false;
  tuning.SLPVectorization = true;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder passes(target.get(), tuning);
  passes.registerModuleAnalyses(modules);
  passes.registerCGSCCAnalyses(callGraph);
  passes.registerFunctionAnalyses(functions);
  passes.registerLoopAnalyses(loops);
  passes.crossRegisterProxies(loops, functions, callGraph, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2)
      .run(module, modules);
  if (isSanitized)
    llvm::AddressSanitizerPass({}, /*UseGlobalGC=*/false).run(module, modules);
}

void Machine::emit(llvm::Module &module, Format format,
                   SmallVectorImpl<char> &output) const {
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  target->addPassesToEmitFile(passes, stream, nullptr,
                              format == Format::Object
                                  ? llvm::CodeGenFileType::ObjectFile
                                  : llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
}

} // namespace mlir::graft
