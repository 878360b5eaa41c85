#include "Report.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::graft {
namespace {

using namespace kernel;

std::string formatExtents(ValueRange extents) {
  if (extents.empty())
    return "1";
  return llvm::join(llvm::map_range(extents,
                                    [](Value extent) {
                                      std::optional<int64_t> size =
                                          getConstant(extent);
                                      return size ? std::to_string(*size) : "?";
                                    }),
                    "x");
}

std::string describeWork(GenerateOp kernel) {
  std::string text = (kernel.getResult() ? "map " : "check ") +
                     formatExtents(kernel.getExtents());
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>())
    text += llvm::formatv(", {0} over {1}", reduce.getCombiner(),
                          formatExtents(reduce.getExtents()));
  return text;
}

std::string describeWork(RoutineOp routine) {
  return (routine.getInits().empty() ? "routine " : "update ") +
         formatExtents(routine.getExtents());
}

std::string describeBytes(Operation *kernel) {
  auto routine = dyn_cast<RoutineOp>(kernel);
  int64_t bytes = 0;
  for (OpResult result : kernel->getResults()) {
    std::optional<int64_t> count =
        routine ? getConstant(routine.getCounts()[result.getResultNumber()])
                : getConstantProduct(cast<GenerateOp>(kernel).getExtents());
    if (!count)
      return "?";
    bytes += *count * getStorageBytes(getElementType(result));
  }
  return std::to_string(bytes);
}

} // namespace

void reportKernels(ModuleOp module, StringRef device, raw_ostream &output) {
  constexpr const char *row = "  {0,-7} {1,-9} {2,12}  {3,-40} {4}\n";
  DenseSet<ElementsAttr> weights;
  for (auto function : module.getOps<func::FuncOp>()) {
    output << "function " << function.getName() << "\n"
           << llvm::formatv(row, "runs on", "how often", "bytes", "work",
                            "node");
    int64_t count = 0;
    function.walk([&](Operation *kernel) {
      auto routine = dyn_cast<RoutineOp>(kernel);
      if (!routine && !isa<GenerateOp>(kernel))
        return;
      ++count;
      output << llvm::formatv(
          row, routine && routine.getHost() ? "cpu" : device,
          kernel->getParentOfType<scf::WhileOp>() ? "per trip" : "once",
          describeBytes(kernel),
          routine ? describeWork(routine)
                  : describeWork(cast<GenerateOp>(kernel)),
          tg::getNodeName(kernel->getLoc()));
    });
    output << "  kernels: " << count
           << "; the rest is scalar code on the host\n";
    function.walk(
        [&](ConstantOp constant) { weights.insert(constant.getValue()); });
  }
  int64_t bytes = 0;
  for (ElementsAttr weight : weights)
    bytes += weight.getNumElements() * getStorageBytes(weight.getElementType());
  output << "weights: " << bytes << " bytes\n";
}

void reportEmulatedTypes(ModuleOp module, raw_ostream &output) {
  if (auto findings = module->getAttrOfType<ArrayAttr>(emulatedAttrName))
    for (StringRef finding : findings.getAsValueRange<StringAttr>())
      output << "emulated: " << finding << "\n";
}

} // namespace mlir::graft
