#ifndef GRAFT_DIALECT_TG_IR_TGBASE_TD
#define GRAFT_DIALECT_TG_IR_TGBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TG_Dialect : Dialect {
  let name = "tg";
  let cppNamespace = "::mlir::graft::tg";
  let summary = "Tensor graphs with TensorFlow's semantics";
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerNodes();
    void registerTypedOps();
  }];
}

class TG_Op<string mnemonic, list<Trait> traits = []>
    : Op<TG_Dialect, mnemonic, traits>;

class TG_Type<string name, string keyword> : TypeDef<TG_Dialect, name> {
  let mnemonic = keyword;
}

#endif // GRAFT_DIALECT_TG_IR_TGBASE_TD
