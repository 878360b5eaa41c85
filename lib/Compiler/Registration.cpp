#include "graft/Compiler/Registration.h"

#include "graft/Compiler/Frontend.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::graft {

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, tg::TGDialect>();
}

void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  tf::registerNodesToRegionsPasses();
  tf::registerLegalizePasses();
  tg::registerTGPasses();
  registerFromNodesPipeline();
}

} // namespace mlir::graft
