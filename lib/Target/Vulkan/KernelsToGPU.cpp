#include "Words.h"

#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Support/RegionSet.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"
#include "graft/Target/Passes.h"
#include "graft/abi.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace mlir::graft {

#define GEN_PASS_DEF_KERNELSTOGPUPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// A multiple of every subgroup size, within what all devices allow.
constexpr int32_t workgroupSize = 64;
/// The most steps of a routine in one dispatch. GPUs have watchdogs, and
/// lavapipe silently ends a shader's loops after 65,535 trips.
constexpr int64_t maxSteps = 1 << 14;

MemRefType getBufferType(
    Type element, int64_t count = ShapedType::kDynamic,
    spirv::StorageClass storage = spirv::StorageClass::StorageBuffer) {
  return MemRefType::get(
      count, getStorageType(element), AffineMap(),
      spirv::StorageClassAttr::get(element.getContext(), storage));
}

/// Builds the shader in which each invocation computes one point within
/// `extents`: an element of a kernel, or a range of `steps` of a routine. Its
/// arguments are in the order of the bindings in abi.h.
class ShaderBuilder {
public:
  ShaderBuilder(Operation *kernel, ValueRange extents, ValueRange steps,
                int64_t number)
      : kernel(kernel), extents(extents), steps(steps), number(number),
        b(kernel->getLoc(), kernel->getContext()) {}

  gpu::GPUModuleOp build(const Captures &captures, int64_t wordCount,
                         bool checks) {
    auto module =
        gpu::GPUModuleOp::create(b, "shader" + std::to_string(number));
    b.setInsertionPointToStart(module.getBody());
    auto function =
        gpu::GPUFuncOp::create(b, "main", b.getFunctionType({}, {}));
    function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                      b.getUnitAttr());
    function->setAttr(
        spirv::getEntryPointABIAttrName(),
        spirv::getEntryPointABIAttr(b.getContext(), {workgroupSize, 1, 1}));
    Block &entry = function.front();
    b.setInsertionPointToStart(&entry);
    auto bind = [&](Type type) -> Value {
      return entry.addArgument(type, b.getLoc());
    };

    for (Value array : captures.arrays)
      buffers[array] = bind(getBufferType(getElementType(array)));
    for (Value result : kernel->getResults())
      outputs.push_back(bind(getBufferType(getElementType(result))));
    Value words;
    if (wordCount > GRAFT_MAX_PUSH_WORDS)
      words = bind(getBufferType(b.getI32Type()));
    if (checks)
      errors = bind(getBufferType(b.getI32Type()));
    if (!words && wordCount > 0)
      words = bind(getBufferType(b.getI32Type(), wordCount,
                                 spirv::StorageClass::PushConstant));
    function.setFunctionType(b.getFunctionType(entry.getArgumentTypes(), {}));

    int64_t nextWord = 0;
    for (Value scalar : captures.scalars)
      mapping.map(scalar, vulkan::fromWords(b, scalar.getType(), [&] {
                    return memref::LoadOp::create(b, words,
                                                  Value(b.index(nextWord++)));
                  }));
    for (Operation *constant : captures.constants)
      copyConstant(constant);
    emitPoint();
    gpu::ReturnOp::create(b);
    function.walk([&](Operation *op) { lowerAccess(op); });
    return module;
  }

private:
  Values lookUp(ValueRange values) const {
    return llvm::map_to_vector(values,
                               [&](Value v) { return mapping.lookup(v); });
  }

  /// An index that does not fit 32 bits is unused, or behind a check that
  /// fails.
  void copyConstant(Operation *constant) {
    Value value = constant->getResult(0);
    if (value.getType().isIndex())
      mapping.map(value, Value(b.index(llvm::SignExtend64<32>(
                             getConstant(value).value_or(0)))));
    else
      b.clone(*constant, mapping);
  }

  void emitPoint() {
    using enum gpu::Dimension;
    Int group = b(gpu::BlockIdOp::create(b, y)) * gpu::GridDimOp::create(b, x) +
                gpu::BlockIdOp::create(b, x);
    Int point = group * workgroupSize + gpu::ThreadIdOp::create(b, x);
    Values sizes = lookUp(extents);
    b.when(point < b.product(sizes), [&] {
      Block &body = kernel->getRegion(0).front();
      Values indices = b.delinearize(point, sizes);
      if (isa<RoutineOp>(kernel))
        return emitSteps(body, indices[0], indices[1]);
      Value element =
          inlineBody(b, body, indices, mapping,
                     [&](ReduceOp reduce) { return emitReduce(reduce); });
      if (element)
        memref::StoreOp::create(b, toStorage(b, element), outputs.front(),
                                Value(point));
    });
  }

  void emitSteps(Block &body, Value outer, Value inner) {
    Values range = lookUp(steps);
    b.loop(range[0], range[1], b.index(1), [&](Int step) {
      Values arguments{outer, step, inner};
      arguments.append(outputs);
      inlineBody(b, body, arguments, mapping);
    });
  }

  Value emitReduce(ReduceOp reduce) {
    Combiner combiner = reduce.getCombiner();
    Value identity =
        arith::ConstantOp::create(b, getIdentity(combiner, reduce.getType()));
    return b
        .loopNest(
            lookUp(reduce.getExtents()), identity,
            [&](ValueRange indices, ValueRange total) {
              Value term = inlineBody(b, *reduce.getBody(), indices, mapping);
              return Values{buildCombine(b, combiner, total.front(), term)};
            })
        .front();
  }

  void lowerAccess(Operation *op) {
    b.setInsertionPoint(op);
    if (auto load = dyn_cast<LoadOp>(op)) {
      Value offset = b.linearize(load.getIndices(), load.getSizes());
      Value stored =
          memref::LoadOp::create(b, buffers.at(load.getArray()), offset);
      load.replaceAllUsesWith(fromStorage(b, stored, load.getType()));
      op->erase();
    } else if (auto check = dyn_cast<CheckOp>(op)) {
      b.when(b(check.getCondition()).equals(0), [&] { recordFailure(check); });
      op->erase();
    }
  }

  /// Word 1 picks the one invocation that writes the rest.
  void recordFailure(CheckOp check) {
    Type word = b.getI32Type();
    Value claimed = memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::ori,
                                                b.integer(word, 1), errors,
                                                Value(b.index(1)));
    b.when(b(claimed).equals(0), [&] {
      memref::StoreOp::create(b, b.integer(word, number + 1), errors,
                              Value(b.index(0)));
      int64_t next = 2;
      for (Value value : check.getValues())
        for (Value part : vulkan::toWords(b, value))
          memref::StoreOp::create(b, part, errors, Value(b.index(next++)));
    });
  }

  Operation *kernel;
  ValueRange extents, steps;
  int64_t number;
  ScalarBuilder b;
  IRMapping mapping;
  DenseMap<Value, Value> buffers;
  Values outputs;
  Value errors;
};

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
    Value invocations = countPoints(b, kernel.getExtents());
    Int work = b(invocations);
    kernel.walk([&](ReduceOp op) { work = work * b.product(op.getExtents()); });
    Values outputs;
    if (Value result = kernel.getResult())
      outputs.push_back(AllocOp::create(b, result.getType(), Memory::device,
                                        kernel.getExtents()));
    kernel->replaceAllUsesWith(outputs);
    dispatch(b, kernel, kernel.getExtents(), /*steps=*/{}, invocations, work,
             outputs,
             checks.empty() ? StringAttr() : checks.front().getMessageAttr());
    kernel.erase();
    return success();
  }

  void outline(RoutineOp routine) {
    ScalarBuilder b(routine);
    Values extents{routine.getExtents()[0], routine.getExtents()[2]};
    Value steps = routine.getExtents()[1];
    Value invocations = countPoints(b, extents);
    for (Value count : routine.getCounts())
      countPoints(b, count);
    Values outputs = buildRoutineBuffers(b, routine, Memory::device);
    b.loop(b.index(0), steps, b.index(maxSteps), [&](Int first) {
      Int end = (first + maxSteps).min(steps);
      dispatch(b, routine, extents, Values{first, end}, invocations,
               (end - first) * invocations * routine.getCost(), outputs,
               /*errorFormat=*/{});
    });
    routine.erase();
  }

private:
  static Value countPoints(ScalarBuilder &b, ValueRange extents) {
    Int count = b.product(extents);
    buildCheck(b, count <= llvm::maxIntN(32),
               "a tensor of {} elements is too large for a Vulkan device",
               {count});
    return count;
  }

  void dispatch(ScalarBuilder &b, Operation *kernel, ValueRange extents,
                ValueRange steps, Value invocations, Value work,
                ValueRange outputs, StringAttr errorFormat) {
    Captures captures(kernel,
                      llvm::to_vector(llvm::concat<Value>(extents, steps)));
    Values words, buffers = captures.arrays;
    llvm::append_range(buffers, outputs);
    for (Value scalar : captures.scalars)
      words.append(vulkan::toWords(b, scalar));
    gpu::GPUModuleOp shader =
        ShaderBuilder(kernel, extents, steps, numbers.size())
            .build(captures, std::ssize(words), errorFormat != nullptr);
    auto [entry, isNew] = numbers.try_emplace(
        bodies.insert(shader.getBodyRegion()), numbers.size());
    DispatchOp::create(b, entry->second, invocations, work, buffers, words);
    if (!isNew)
      return shader.erase();

    StringAttr name = symbols.insert(shader);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(module.getBody());
    ShaderOp::create(b, name, workgroupSize, /*shared_bytes=*/0, buffers.size(),
                     outputs.size(), words.size(), errorFormat,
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
