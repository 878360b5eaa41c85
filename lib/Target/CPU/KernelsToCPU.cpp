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
  IndexAnalysis analysis(kernel);
  std::optional<cpu::Tile> tile = cpu::Tile::of(kernel);
  ValueRange extents = kernel.getExtents();
  Int elements = b.product(extents);
  Int rows = extents.empty() ? elements : b.product(extents.drop_back());
  int64_t elementCost = estimateTotalCost(kernel) + 1;
  Int work = b.index(0);
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>()) {
    elementCost -= estimateTotalCost(reduce);
    // A tile of several rows shares its loads, and waits for none.
    int64_t termCost = tile && tile->rows > 2 ? 1 : estimateTotalCost(reduce);
    work = work + (analysis.isPerRow(reduce) ? rows : elements) *
                      b.product(reduce.getExtents()) * termCost;
  }
  work = work + elements * elementCost;
  return cpu::getGrain(b(items), work / lanes);
}

std::unique_ptr<cpu::Schedule> chooseSchedule(GenerateOp kernel,
                                              int64_t lanes) {
  IndexAnalysis analysis(kernel);
  if (!kernel.getIndices().empty() &&
      cpu::getElementReduction(kernel, analysis))
    return cpu::createTiledSchedule(
        cpu::Tile::of(kernel).value_or(cpu::Tile{.isDot = true}), lanes);
  if (auto schedule = cpu::createTransposingSchedule(kernel, lanes))
    return schedule;
  return cpu::createRowSchedule(kernel);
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
  Int begin = b(arguments.drop_back().back()), end = b(arguments.back());
  if (items.size() == 1) {
    schedule.emitItems(frame, {}, begin, end);
  } else {
    Int length = b(items.pop_back_val()).max(1);
    b.loop(begin / length, end.ceilDiv(length), b.index(1), [&](Int line) {
      schedule.emitItems(frame, b.delinearize(line, items),
                         (begin - line * length).max(0),
                         (end - line * length).min(length));
    });
  }
  func::ReturnOp::create(b);
  return function;
}

struct KernelsToCPU : impl::KernelsToCPUPassBase<KernelsToCPU> {
  using Base::Base;

  void convert(GenerateOp kernel, size_t number, cpu::FunctionSet &functions) {
    int64_t lanes = cpu::getLaneCount(kernel, vectorBytes);
    std::unique_ptr<cpu::Schedule> schedule = chooseSchedule(kernel, lanes);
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
