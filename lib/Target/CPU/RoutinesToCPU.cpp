#include "Outlining.h"

#include "graft/Target/Host/Memory.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft {

#define GEN_PASS_DEF_ROUTINESTOCPUPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// One work item takes this much of the inner axis through all the steps.
constexpr int64_t itemWidth = 256;

/// Rewrites a read or write whose array or memref has become a pointer.
void lowerAccess(Operation *op) {
  ScalarBuilder b(op);
  if (auto load = dyn_cast<LoadOp>(op))
    load.replaceAllUsesWith(
        loadElement(b, op->getOperand(0), load.getType(),
                    b.linearize(load.getIndices(), load.getSizes())));
  else if (auto read = dyn_cast<memref::LoadOp>(op))
    read.replaceAllUsesWith(loadElement(b, op->getOperand(0), read.getType(),
                                        read.getIndices().front()));
  else if (auto write = dyn_cast<memref::StoreOp>(op))
    storeElement(b, write.getValue(), op->getOperand(1),
                 write.getIndices().front());
  else
    return;
  op->erase();
}

func::FuncOp buildFunction(RoutineOp routine, StringRef name,
                           const Captures &captures) {
  ScalarBuilder b(routine.getLoc(), routine.getContext());
  IRMapping mapping;
  func::FuncOp function =
      cpu::startFunction(b, name, routine.getNumResults(), captures, mapping);
  ValueRange arguments = function.getArguments();
  Value steps = mapping.lookup(routine.getExtents()[1]);
  Int inner = b(mapping.lookup(routine.getExtents()[2]));
  Int itemsPerRow = inner.ceilDiv(itemWidth), one = b.index(1);

  b.loop(arguments.drop_back().back(), arguments.back(), one, [&](Int item) {
    Int outer = item / itemsPerRow, first = item % itemsPerRow * itemWidth;
    Int end = (first + itemWidth).min(inner);
    b.loop(b.index(0), steps, one, [&](Int step) {
      b.loop(first, end, one, [&](Int position) {
        Values bound{outer, step, position};
        llvm::append_range(bound,
                           arguments.take_front(routine.getNumResults()));
        inlineBody(b, *routine.getBody(), bound, mapping);
      });
    });
  });
  func::ReturnOp::create(b);
  function.walk(lowerAccess);
  return function;
}

struct RoutinesToCPU : impl::RoutinesToCPUPassBase<RoutinesToCPU> {
  using Base::Base;

  void convert(RoutineOp routine, size_t number, cpu::FunctionSet &functions) {
    ValueRange extents = routine.getExtents();
    Captures captures(routine, extents);
    StringAttr callee = functions.insert(
        buildFunction(routine, "routine" + std::to_string(number), captures));

    ScalarBuilder b(routine);
    Values arrays = captures.arrays;
    if (separateDevice)
      for (Value &array : arrays)
        array = FetchOp::create(b, array.getType(), array);
    Values arguments = buildRoutineBuffers(b, routine, Memory::host);
    arguments.append(arrays);
    arguments.append(captures.scalars);
    Int items = b(extents[0]) * b(extents[2]).ceilDiv(itemWidth);
    RunOp::create(b, callee, items,
                  cpu::getGrain(items, b.product(extents) * routine.getCost()),
                  arguments, /*counted=*/separateDevice);
    if (separateDevice)
      for (Value array : arrays)
        ReleaseOp::create(b, array);
    routine.erase();
  }

  void runOnOperation() override {
    SmallVector<RoutineOp> routines;
    getOperation().walk([&](RoutineOp op) {
      if (op.getHost() || !separateDevice)
        routines.push_back(op);
    });
    cpu::FunctionSet functions(getOperation());
    for (auto [number, routine] : llvm::enumerate(routines))
      convert(routine, number, functions);
  }
};

} // namespace
} // namespace mlir::graft
