#ifndef GRAFT_DIALECT_TG_IR_TGENUMS_TD
#define GRAFT_DIALECT_TG_IR_TGENUMS_TD

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::mlir::graft::tg" in {

def TG_Predicate : I32EnumAttr<"Predicate", "a comparison", [
  I32EnumAttrCase<"eq", 0>,
  I32EnumAttrCase<"ne", 1>,
  I32EnumAttrCase<"lt", 2>,
  I32EnumAttrCase<"le", 3>,
  I32EnumAttrCase<"gt", 4>,
  I32EnumAttrCase<"ge", 5>
]>;

def TG_Reduction : I32EnumAttr<"Reduction", "a way to combine elements", [
  I32EnumAttrCase<"sum", 0>,
  I32EnumAttrCase<"prod", 1>,
  I32EnumAttrCase<"min", 2>,
  I32EnumAttrCase<"max", 3>
]>;

} // let cppNamespace

#endif // GRAFT_DIALECT_TG_IR_TGENUMS_TD
