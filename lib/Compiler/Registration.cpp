#include "graft/Compiler/Registration.h"

#include "graft/Dialect/TG/IR/TGDialect.h"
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
}

} // namespace mlir::graft
