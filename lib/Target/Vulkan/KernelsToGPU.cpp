#include "Schedule.h"

#include "graft/Kernels/Builders.h"
#include "graft/Support/RegionSet.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_KERNELSTOGPUPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;
using namespace vulkan;

/// The most steps of a routine in one dispatch. GPUs have watchdogs, and
/// lavapipe silently ends a shader's loops after 65,535 trips.
constexpr int64_t maxSteps = 1 << 14;

Int countPoints(ScalarBuilder &b, ValueRange extents) {
  Int count = b.product(extents);
  buildCheck(b, count <= maxPoints,
             "a tensor of {} elements is too large for a Vulkan device",
             {count});
  return count;
}

Int estimateWork(ScalarBuilder &b, GenerateOp kernel, Int points) {
  int64_t ownCost = estimateTotalCost(kernel) + 1;
  Int work = b.index(0);
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>()) {
    int64_t cost = estimateTotalCost(reduce);
    ownCost -= cost;
    Int runs = kernel->hasAttr(byRowsAttrName)
                   ? b.product(kernel.getExtents().drop_back())
                   : points;
    work = work + runs * b.product(reduce.getExtents()) * cost;
  }
  return work + points * ownCost;
}

Value schedule(GenerateOp kernel, Shader &shader, ScalarBuilder &host) {
  if (auto tile = kernel->getAttrOfType<DenseI64ArrayAttr>(tileAttrName))
    return scheduleTiles(kernel, Tile::fromAttr(tile), shader, host);
  bool byRows = kernel->hasAttr(byRowsAttrName);
  if (byRows || kernel->hasAttr(alongTermsAttrName))
    return scheduleRows(kernel, /*hasColumns=*/byRows, shader, host);
  return scheduleElements(kernel, shader, host);
}

/// Replaces kernels with dispatches, and numbers the distinct shaders.
class Outliner {
public:
  explicit Outliner(ModuleOp module) : module(module), symbols(module) {}

  LogicalResult outline(GenerateOp kernel) {
    SmallVector<CheckOp> checks;
    kernel.walk([&](CheckOp check) { checks.push_back(check); });
    if (checks.size() > 1)
      return kernel.emitOpError("may hold one check for Vulkan");

    ScalarBuilder b(kernel);
    Int work = estimateWork(b, kernel, countPoints(b, kernel.getExtents()));
    Values outputs;
    if (Value result = kernel.getResult())
      outputs.push_back(AllocOp::create(b, result.getType(), Memory::device,
                                        kernel.getExtents()));
    kernel->replaceAllUsesWith(outputs);
    Shader shader(kernel, numbers.size());
    Value groups = schedule(kernel, shader, b);
    dispatch(b, shader, groups, work, outputs,
             checks.empty() ? StringAttr() : checks.front().getMessageAttr());
    kernel.erase();
    return success();
  }

  void outline(RoutineOp routine) {
    ScalarBuilder b(routine);
    Value steps = routine.getExtents()[1];
    Value columns =
        countPoints(b, {routine.getExtents()[0], routine.getExtents()[2]});
    for (Value count : routine.getCounts())
      countPoints(b, count);
    // Steps follow each other, so few columns take as long as a full device.
    Int stepWork = b(columns).max(busyInvocations) * routine.getCost();
    Values outputs = buildRoutineBuffers(b, routine, Memory::device);
    b.loop(b.index(0), steps, b.index(maxSteps), [&](Int first) {
      Int end = (first + maxSteps).min(steps);
      Shader shader(routine, numbers.size());
      Value groups = scheduleSteps(routine, first, end, shader, b);
      dispatch(b, shader, groups, (end - first) * stepWork, outputs,
               /*errorFormat=*/{});
    });
    routine.erase();
  }

private:
  void dispatch(ScalarBuilder &b, Shader &shader, Value groups, Value work,
                ValueRange outputs, StringAttr errorFormat) {
    auto [source, buffers, words, sharedBytes] = shader.finish(b);
    llvm::append_range(buffers, outputs);
    auto [entry, isNew] = numbers.try_emplace(
        bodies.insert(source.getBodyRegion()), numbers.size());
    DispatchOp::create(b, entry->second, b(groups) * shader.getWorkgroupSize(),
                       work, buffers, words);
    if (!isNew)
      return source.erase();

    StringAttr name = symbols.insert(source);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(module.getBody());
    ShaderOp::create(b, name, shader.getWorkgroupSize(), sharedBytes,
                     buffers.size(), outputs.size(), words.size(), errorFormat,
                     /*code=*/nullptr);
  }

  ModuleOp module;
  SymbolTable symbols;
  RegionSet bodies;
  DenseMap<Region *, int64_t> numbers;
};

bool hasHostCopy(Value array) {
  if (auto argument = dyn_cast<BlockArgument>(array))
    return isa<func::FuncOp>(argument.getOwner()->getParentOp());
  return isa<ConstantOp, FromElementsOp>(array.getDefiningOp());
}

struct KernelsToGPU : impl::KernelsToGPUPassBase<KernelsToGPU> {
  void runOnOperation() override {
    SmallVector<Operation *> kernels;
    getOperation().walk([&](Operation *op) {
      if (isa<GenerateOp, RoutineOp>(op))
        kernels.push_back(op);
    });
    Outliner outliner(getOperation());
    for (Operation *kernel : kernels) {
      if (auto routine = dyn_cast<RoutineOp>(kernel))
        outliner.outline(routine);
      else if (failed(outliner.outline(cast<GenerateOp>(kernel))))
        return signalPassFailure();
    }

    for (LoadOp load : getLoads(getOperation())) {
      if (hasHostCopy(load.getArray()))
        continue;
      ScalarBuilder b(load);
      Value offset = b.linearize(load.getIndices(), load.getSizes());
      load.replaceAllUsesWith(
          ReadOp::create(b, load.getType(), load.getArray(), offset)
              .getResult());
      load.erase();
    }
  }
};

} // namespace
} // namespace mlir::graft
