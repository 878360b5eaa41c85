#include "Routine.h"

#include "graft/Support/Storage.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value Memory::getOffset(ValueRange indices) const {
  Values all = prefix;
  llvm::append_range(all, indices);
  return routine->b.linearize(all, sizes);
}

Value Memory::get(ValueRange indices) const {
  Lowering &b = routine->b;
  Value stored = memref::LoadOp::create(b, routine->op.getMemories()[number],
                                        getOffset(indices));
  bool isBool = getElementTypeOrSelf(routine->types[number]).isInteger(1);
  return isBool ? b(stored).differs(0) : stored;
}

void Memory::set(ValueRange indices, Value element) const {
  Lowering &b = routine->b;
  if (element.getType().isInteger(1))
    element = arith::ExtUIOp::create(b, b.getI8Type(), element);
  memref::StoreOp::create(b, element, routine->op.getMemories()[number],
                          getOffset(indices));
}

Memory Memory::operator[](Value index) const {
  Memory part = *this;
  part.prefix.push_back(index);
  return part;
}

Tensor Memory::toTensor(ValueRange shape) const {
  return routine->b.reshape(
      {routine->op.getResult(number), {routine->counts[number]}}, shape);
}

//===----------------------------------------------------------------------===//
// Routine
//===----------------------------------------------------------------------===//

Memory Routine::update(const Tensor &init, ValueRange sizes) {
  assert(inits.size() == types.size() && "updates come first");
  inits.push_back(init.value);
  return allocate(init.elementType(), sizes);
}

Memory Routine::allocate(Type element, ValueRange sizes) {
  counts.push_back(b.product(sizes));
  types.push_back(RankedTensorType::get(
      getConstantProduct(sizes).value_or(ShapedType::kDynamic), element));
  return {*this, static_cast<unsigned>(types.size() - 1), sizes};
}

void Routine::build(ValueRange extents, Value cost, bool host,
                    function_ref<void(ValueRange)> body) {
  op = kernel::RoutineOp::create(b, types, extents, cost, counts, inits, host);
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&op.getRegion());
  for (Type type : extents.getTypes())
    block->addArgument(type, b.getLoc());
  for (Type type : types)
    block->addArgument(
        MemRefType::get(ShapedType::kDynamic,
                        getStorageType(getElementTypeOrSelf(type))),
        b.getLoc());
  body(block->getArguments());
  kernel::YieldOp::create(b, Value());
}

void Routine::run(Value outer, Value steps, Value inner,
                  function_ref<void(Int, Int, Int)> body) {
  build({outer, steps, inner}, b.index(1), /*host=*/false,
        [&](ValueRange at) { body(b(at[0]), b(at[1]), b(at[2])); });
}

void Routine::runAtOnce(ValueRange extents, Value cost,
                        function_ref<void(ValueRange)> body) {
  Value one = b.index(1);
  build({one, one, b.product(extents)}, cost, /*host=*/false,
        [&](ValueRange at) { body(b.delinearize(at[2], extents)); });
}

void Routine::runOnHost(Value count, Value cost, function_ref<void(Int)> body) {
  Value one = b.index(1);
  build({count, one, one}, cost, /*host=*/true,
        [&](ValueRange at) { body(b(at.front())); });
}

bool mayRegroup(kernel::Combiner combiner, Type type) {
  return combiner != kernel::Combiner::mul || !isa<FloatType>(type);
}

bool isTiny(ValueRange extents) {
  constexpr int64_t maxTerms = 64;
  return getConstantProduct(extents).value_or(maxTerms + 1) <= maxTerms;
}

} // namespace mlir::graft
