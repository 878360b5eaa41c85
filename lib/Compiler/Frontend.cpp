#include "graft/Compiler/Frontend.h"

#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Support/Limits.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::graft {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareMLIR(llvm::MemoryBufferRef file) {
  std::string storage;
  StringRef contents = decodeText(file.getBuffer(), storage);
  if (!isBytecode(file))
    if (llvm::Error error = verifyBracketDepth(contents))
      return error;
  // The copy is aligned for bytecode, and ends in the null that text needs.
  return llvm::MemoryBuffer::getMemBufferCopy(contents,
                                              file.getBufferIdentifier());
}

OwningOpRef<ModuleOp> parseMLIR(llvm::MemoryBufferRef file,
                                MLIRContext *context) {
  auto prepared = prepareMLIR(file);
  if (!prepared) {
    emitError(FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0))
        << llvm::toString(prepared.takeError());
    return nullptr;
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*prepared), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, context);
}

OwningOpRef<ModuleOp> readModel(StringRef model,
                                const tf::ModelOptions &options,
                                MLIRContext *context) {
  std::string path = tf::findModelFile(model);
  Location location = FileLineColLoc::get(context, path, 0, 0);
  if (llvm::sys::fs::is_directory(path)) {
    emitError(location) << "this is a folder without a saved_model.pb or a "
                           "checkpoint's .meta file; name the model's file, or "
                           "the folder of one of its versions";
    return nullptr;
  }
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(location) << "cannot read the model: "
                        << file.getError().message();
    return nullptr;
  }
  if (isBytecode(**file) ||
      llvm::sys::path::extension(path).starts_with_insensitive(".mlir"))
    return parseMLIR(**file, context);
  return tf::importModel(**file, options, context);
}

void buildFromNodesPipeline(
    OpPassManager &passes, const tf::SelectionOptions &options,
    function_ref<void(OpPassManager &)> addTypedPasses) {
  tf::buildNodesToRegionsPipeline(passes, options);
  OpPassManager &main = passes.nest<func::FuncOp>();
  main.addPass(tf::createLegalizeNodesPass());
  main.addPass(tg::createExpandGradientsPass({options.gradMemory}));
  if (addTypedPasses)
    addTypedPasses(main);
  main.addPass(createCanonicalizerPass());
  main.addPass(createCSEPass());
}

void registerFromNodesPipeline() {
  PassPipelineRegistration<tf::SelectionOptions>(
      "tg-from-nodes", "Turn an imported graph into a function of typed tg ops",
      [](OpPassManager &passes, const tf::SelectionOptions &options) {
        buildFromNodesPipeline(passes, options);
      });
}

} // namespace mlir::graft
