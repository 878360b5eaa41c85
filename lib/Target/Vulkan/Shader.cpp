#include "Shader.h"

#include "Plan.h"
#include "Rounding.h"
#include "Words.h"

#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"
#include "graft/abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::vulkan {

using namespace kernel;
using spirv::StorageClass;

static MemRefType
getBufferType(Type element, int64_t count = ShapedType::kDynamic,
              StorageClass storage = StorageClass::StorageBuffer) {
  return MemRefType::get(
      count, element, AffineMap(),
      spirv::StorageClassAttr::get(element.getContext(), storage));
}

Shader::Shader(Operation *kernel, int64_t number)
    : kernel(kernel), number(number), b(kernel->getLoc(), kernel->getContext()),
      module(gpu::GPUModuleOp::create(b, "shader" + std::to_string(number))) {
  b.setInsertionPointToStart(module.getBody());
  function = gpu::GPUFuncOp::create(b, "main", b.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  b.setInsertionPointToStart(&function.front());
}

bool Shader::hasSubgroups() const { return !isForMinimalDevice(kernel); }

Int Shader::getThread() {
  return b(gpu::ThreadIdOp::create(b, gpu::Dimension::x));
}

Int Shader::getGroup() {
  using enum gpu::Dimension;
  Int row = b(gpu::BlockIdOp::create(b, y));
  Int first = row * gpu::GridDimOp::create(b, x);
  return first + gpu::BlockIdOp::create(b, x);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value Shader::addArgument(Type type) {
  return function.front().addArgument(type, b.getLoc());
}

Value Shader::getView(Value array, bool quads) {
  Value &view = views[{array, quads}];
  if (!view) {
    Type stored = getStorageType(getElementType(array));
    view = addArgument(
        getBufferType(quads ? VectorType::get(quad, stored) : stored));
  }
  return view;
}

bool Shader::movesQuads(Type element) const {
  return getStorageBytes(element) <= 4 &&
         !tg::deviceLacks(kernel->getParentOfType<ModuleOp>(),
                          getStorageType(element));
}

Values Shader::loadQuad(Value array, Value offset) {
  Value stored = memref::LoadOp::create(b, getView(array, /*quads=*/true),
                                        Value(b(offset) / quad));
  Values elements;
  for (int64_t lane = 0; lane < quad; ++lane)
    elements.push_back(fromStorage(
        b, vector::ExtractOp::create(b, stored, lane), getElementType(array)));
  return elements;
}

void Shader::storeQuad(Value offset, ValueRange elements) {
  if (!movesQuads(elements.front().getType())) {
    for (int64_t lane = 0; lane < quad; ++lane)
      store(b(offset) + lane, elements[lane]);
    return;
  }
  Values stored = llvm::map_to_vector(
      elements, [&](Value element) { return toStorage(b, element); });
  Value packed = vector::FromElementsOp::create(
      b, VectorType::get(quad, stored.front().getType()), stored);
  memref::StoreOp::create(b, packed,
                          getView(kernel->getResult(0), /*quads=*/true),
                          Value(b(offset) / quad));
}

void Shader::store(Value offset, Value element) {
  memref::StoreOp::create(b, toStorage(b, element),
                          getMemory(kernel->getResult(0)), offset);
}

Value Shader::share(Type element, int64_t count) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  sharedBytes += count * getStorageBytes(element);
  return memref::AllocOp::create(
      b, getBufferType(element, count, StorageClass::Workgroup));
}

void Shader::barrier() { gpu::BarrierOp::create(b); }

//===----------------------------------------------------------------------===//
// The interface to the host
//===----------------------------------------------------------------------===//

void Shader::lowerAccess(Operation *op) {
  b.setInsertionPoint(op);
  if (auto load = dyn_cast<LoadOp>(op)) {
    Value offset = b.linearize(load.getIndices(), load.getSizes());
    Value stored = memref::LoadOp::create(
        b, getView(load.getArray(), /*quads=*/false), offset);
    load.replaceAllUsesWith(fromStorage(b, stored, load.getType()));
    op->erase();
  } else if (auto check = dyn_cast<CheckOp>(op)) {
    b.when(b(check.getCondition()).equals(0), [&] { recordFailure(check); });
    op->erase();
  }
}

/// Word 1 picks the one invocation that writes the rest.
void Shader::recordFailure(CheckOp check) {
  Type word = b.getI32Type();
  if (!errors)
    errors = addArgument(getBufferType(word));
  Value claimed = memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::ori,
                                              b.integer(word, 1), errors,
                                              Value(b.index(1)));
  b.when(b(claimed).equals(0), [&] {
    memref::StoreOp::create(b, b.integer(word, number + 1), errors,
                            Value(b.index(0)));
    int64_t next = 2;
    for (Value value : check.getValues())
      for (Value part : toWords(b, value))
        memref::StoreOp::create(b, part, errors, Value(b.index(next++)));
  });
}

Values Shader::passScalars(ScalarBuilder &host, int64_t binding) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> uses;
  function.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!function.getBody().isAncestor(use.get().getParentRegion()))
        uses[use.get()].push_back(&use);
  });
  Values words;
  for (Value scalar : llvm::make_first_range(uses))
    if (!matchPattern(scalar, m_Constant()))
      words.append(toWords(host, scalar));

  Value given;
  if (words.size() > GRAFT_MAX_PUSH_WORDS)
    given = addArgument(getBufferType(b.getI32Type()));
  else if (!words.empty())
    given = addArgument(getBufferType(b.getI32Type(), std::ssize(words),
                                      StorageClass::PushConstant));
  if (given)
    bindings[given] = binding;

  b.setInsertionPointToStart(&function.front());
  int64_t next = 0;
  auto readWord = [&]() -> Value {
    return memref::LoadOp::create(b, given, Value(b.index(next++)));
  };
  for (auto &[scalar, operands] : uses) {
    Value own = matchPattern(scalar, m_Constant())
                    ? b.clone(*scalar.getDefiningOp())->getResult(0)
                    : fromWords(b, scalar.getType(), readWord);
    for (OpOperand *use : operands)
      use->set(own);
  }
  return words;
}

/// An index that does not fit 32 bits is unused, or behind a check that fails.
static void narrowIndex(arith::ConstantOp constant) {
  if (constant.getType().isIndex())
    constant.setValueAttr(IntegerAttr::get(
        constant.getType(),
        llvm::SignExtend64<32>(getConstant(constant).value_or(0))));
}

Shader::Interface Shader::finish(ScalarBuilder &host) {
  gpu::ReturnOp::create(b);
  function.walk([&](Operation *op) { lowerAccess(op); });
  correctQuotients(function);
  expandFloat64Rounding(function);

  // The order of the bindings is that of abi.h.
  SetVector<Value> buffers;
  for (auto [array, quads] : llvm::make_first_range(views))
    if (array.getDefiningOp() != kernel)
      buffers.insert(array);
  Values arrays(buffers.getArrayRef());
  buffers.insert_range(kernel->getResults());
  for (auto &[key, view] : views)
    bindings[view] = llvm::find(buffers, key.first) - buffers.begin();
  Values words = passScalars(host, std::ssize(buffers));
  if (errors)
    bindings[errors] =
        std::ssize(buffers) + (words.size() > GRAFT_MAX_PUSH_WORDS ? 1 : 0);
  function.walk(narrowIndex);

  function.setFunctionType(
      b.getFunctionType(function.front().getArgumentTypes(), {}));
  for (BlockArgument argument : function.front().getArguments())
    function.setArgAttr(
        argument.getArgNumber(), spirv::getInterfaceVarABIAttrName(),
        spirv::getInterfaceVarABIAttr(/*descriptorSet=*/0,
                                      bindings.at(argument), std::nullopt,
                                      b.getContext()));
  function->setAttr(
      spirv::getEntryPointABIAttrName(),
      spirv::getEntryPointABIAttr(b.getContext(),
                                  {static_cast<int32_t>(workgroupSize), 1, 1}));
  return {module, arrays, words, sharedBytes};
}

} // namespace mlir::graft::vulkan
