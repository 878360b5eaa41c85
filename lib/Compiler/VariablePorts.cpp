#include "VariablePorts.h"

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Support/Limits.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

using VariableTypes = DenseMap<Attribute, Type>;

/// Whether every tensor of type `narrow` is one of type `wide`.
static bool implies(Type narrow, Type wide) {
  return tg::areCompatible(narrow, wide) &&
         tg::meetTypes(narrow, wide) == narrow;
}

static LogicalResult verifyPorts(func::FuncOp function, bool areResults,
                                 const VariableTypes &variables) {
  ArrayAttr ports =
      areResults ? function.getResAttrsAttr() : function.getArgAttrsAttr();
  if (!ports)
    return success();
  bool followsVariable = false;
  for (auto [index, port, type] :
       llvm::enumerate(ports.getAsRange<DictionaryAttr>(),
                       areResults ? function.getResultTypes()
                                  : function.getArgumentTypes())) {
    auto refuse = [&, index = index] {
      return emitError(function.getLoc())
             << (areResults ? "result " : "argument ") << index << " of @"
             << function.getName() << " ";
    };
    Attribute name = port.get(tg::kVariableAttr);
    if (!name && followsVariable)
      return refuse() << "follows a variable; put the variables last";
    if (!name)
      continue;
    followsVariable = true;
    Type declared = variables.lookup(name);
    if (!declared)
      return refuse() << "stands for " << name
                      << ", which no tg.variable declares";
    if (!(areResults ? implies(type, declared) : implies(declared, type)))
      return refuse() << "is " << type << ", but the variable " << name
                      << " is " << declared;
  }
  return success();
}

LogicalResult verifyVariablePorts(ModuleOp module) {
  VariableTypes variables;
  for (auto variable : module.getOps<tg::VariableOp>()) {
    if (failed(verifyConstantLimits(variable.getInitialValue(),
                                    variable.getLoc())))
      return failure();
    if (!variables.try_emplace(variable.getNameAttr(), variable.getType())
             .second)
      return emitError(variable.getLoc())
             << "two variables are named " << variable.getNameAttr()
             << "; rename one of them";
  }
  for (auto function : module.getOps<func::FuncOp>())
    for (bool areResults : {false, true})
      if (failed(verifyPorts(function, areResults, variables)))
        return failure();
  return success();
}

} // namespace mlir::graft
