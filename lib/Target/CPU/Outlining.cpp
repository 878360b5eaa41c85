#include "Outlining.h"

#include "graft/Target/Host/Memory.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::graft::cpu {

func::FuncOp startFunction(ScalarBuilder &b, StringRef name, size_t resultCount,
                           const kernel::Captures &captures,
                           IRMapping &mapping) {
  size_t pointerCount = resultCount + captures.arrays.size();
  SmallVector<Type> types(pointerCount, getPointerType(b));
  llvm::append_range(types, ValueRange(captures.scalars).getTypes());
  types.append(2, b.getIndexType());
  auto function = func::FuncOp::create(b, name, b.getFunctionType(types, {}));
  function.setPrivate();
  // Inputs may be the same buffer, which is allowed since none is written.
  for (unsigned pointer = 0; pointer < pointerCount; ++pointer)
    function.setArgAttr(pointer, LLVM::LLVMDialect::getNoAliasAttrName(),
                        b.getUnitAttr());

  b.setInsertionPointToEnd(function.addEntryBlock());
  ValueRange arguments = function.getArguments();
  mapping.map(captures.arrays, arguments.drop_front(resultCount));
  mapping.map(captures.scalars, arguments.drop_front(pointerCount));
  for (Operation *constant : captures.constants)
    b.clone(*constant, mapping);
  return function;
}

Value getGrain(Int items, Int work) {
  // A few microseconds' worth repays moving its data to another core.
  constexpr int64_t workPerThread = 20000;
  return items.ceilDiv((work / workPerThread).max(1)).max(1);
}

StringAttr FunctionSet::insert(func::FuncOp function) {
  Operation *first = bodies.insert(function.getBody())->getParentOp();
  if (first == function)
    return symbols.insert(function);
  function.erase();
  return SymbolTable::getSymbolName(first);
}

} // namespace mlir::graft::cpu
