#include "Outlining.h"
#include "Schedule.h"

#include "graft/Kernels/Builders.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_KERNELSTOCPUPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// How many of a kernel's `items` are worth a thread.
Value buildGrain(ScalarBuilder &b, GenerateOp kernel, Value items,
                 int64_t lanes) {
  auto costOf = [](Operation *op) {
    int64_t cost = 0;
    op->walk([&](Operation *nested) { cost += estimateCost(nested); });
    return cost;
  };
  IndexAnalysis analysis(kernel);
  ValueRange extents = kernel.getExtents();
  int64_t elementCost = costOf(kernel) + 1;
  Int work = b.index(0);
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>()) {
    elementCost -= costOf(reduce);
    // In a tile, loads are shared and a product is one instruction.
    int64_t termCost = cpu::Tile::of(kernel) ? 1 : costOf(reduce);
    work =
        work + b.product(extents.drop_back(analysis.isPerRow(reduce) ? 1 : 0)) *
                   b.product(reduce.getExtents()) * termCost;
  }
  work = work + b.product(extents) * elementCost;
  return cpu::getGrain(b(items), work / lanes);
}

func::FuncOp buildFunction(ScalarBuilder &b, GenerateOp kernel, StringRef name,
                           const Captures &captures,
                           const cpu::Schedule &schedule, int64_t lanes) {
  cpu::KernelFrame frame{b, kernel, IndexAnalysis(kernel), lanes, {}, {}};
  func::FuncOp function =
      cpu::startFunction(b, name, /*resultCount=*/1, captures, frame.captures);
  ValueRange arguments = function.getArguments();
  frame.output = arguments.front();

  Values items =
      schedule.getItemExtents(b, frame.getExtents(kernel.getExtents()));
  b.loop(
      arguments.drop_back().back(), arguments.back(), b.index(1),
      [&](Int item) { schedule.emitItem(frame, b.delinearize(item, items)); });
  func::ReturnOp::create(b);
  return function;
}

struct KernelsToCPU : impl::KernelsToCPUPassBase<KernelsToCPU> {
  using Base::Base;

  void convert(GenerateOp kernel, size_t number, cpu::FunctionSet &functions) {
    int64_t lanes = cpu::getLaneCount(kernel, vectorBytes);
    std::optional<cpu::Tile> tile = cpu::Tile::of(kernel);
    std::unique_ptr<cpu::Schedule> schedule =
        tile ? cpu::createTiledSchedule(*tile, lanes)
             : cpu::createRowSchedule(kernel);
    Captures captures(kernel);

    ScalarBuilder b(kernel.getLoc(), &getContext());
    func::FuncOp function =
        buildFunction(b, kernel, "kernel" + std::to_string(number), captures,
                      *schedule, lanes);
    StringAttr callee = functions.insert(function);

    b.setInsertionPoint(kernel);
    Value result = AllocOp::create(
        b, kernel.getResult().getType(),
        kernel.getStack() ? Memory::stack : Memory::host, kernel.getExtents());
    Values arguments{result};
    arguments.append(captures.arrays);
    arguments.append(captures.scalars);
    Value items = b.product(schedule->getItemExtents(b, kernel.getExtents()));
    RunOp::create(b, callee, items, buildGrain(b, kernel, items, lanes),
                  arguments);
    kernel.getResult().replaceAllUsesWith(result);
    kernel.erase();
  }

  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    cpu::FunctionSet functions(getOperation());
    for (auto [number, kernel] : llvm::enumerate(kernels)) {
      if (!kernel.getResult()) {
        kernel.emitOpError(
            "must have a result; run --graft-place-scalars first");
        return signalPassFailure();
      }
      convert(kernel, number, functions);
    }
  }
};

} // namespace
} // namespace mlir::graft
