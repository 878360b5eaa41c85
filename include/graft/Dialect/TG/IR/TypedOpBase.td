#ifndef GRAFT_DIALECT_TG_IR_TYPEDOPBASE_TD
#define GRAFT_DIALECT_TG_IR_TYPEDOPBASE_TD

include "graft/Dialect/TG/IR/TGBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar TG_Integers = [I8, I16, I32, I64, UI8, UI16, UI32, UI64];
defvar TG_Floats = [F16, BF16, F32, F64];
defvar TG_Complexes = [Complex<F32>, Complex<F64>];
defvar TG_Reals = TG_Integers # TG_Floats;
defvar TG_Numbers = TG_Reals # TG_Complexes;

class TG_TensorOf<list<Type> elements, string noun>
    : RankedTensorOf<elements> {
  let summary = "a ranked tensor of " # noun;
}

def TG_Tensor : TG_TensorOf<[I1] # TG_Numbers, "numbers or bools">;
def TG_NumberTensor : TG_TensorOf<TG_Numbers, "numbers">;
def TG_RealTensor : TG_TensorOf<TG_Reals, "real numbers">;
def TG_FloatTensor : TG_TensorOf<TG_Floats, "floats">;
def TG_InexactTensor
    : TG_TensorOf<TG_Floats # TG_Complexes, "floats or complex numbers">;
def TG_IntegerTensor : TG_TensorOf<TG_Integers, "integers">;
def TG_BitsTensor : TG_TensorOf<[I1] # TG_Integers, "integers or bools">;
def TG_BoolTensor : TG_TensorOf<[I1], "bools">;
def TG_IndexTensor : TG_TensorOf<[I32, I64], "i32 or i64">;
def TG_PositionTensor : TG_TensorOf<[I64], "i64">;

class TG_ScalarOf<I element>
    : TensorRankOf<[element], [0]>,
      BuildableType<"::mlir::RankedTensorType::get({}, " #
                    element.builderCall # ")"> {
  let summary = "tensor<i" # element.bitwidth # ">";
}

// A size, offset or stride that is known only at run time.
def TG_Size : TG_ScalarOf<I64>;
def TG_Bool : TG_ScalarOf<I1>;

// I64Attr, whose accessor is unsigned.
def TG_IntAttr
    : TypedSignlessIntegerAttrBase<I64, "int64_t", "64-bit integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

// An op whose result type follows from its operands and attributes.
//
// `inferType` accepts operands that break the op's constraints, so building an
// op never aborts: `verify` reports them. These ops are not speculatable, since
// what `verify` cannot decide may fail at run time.
class TG_InferredOp<string mnemonic, list<Trait> traits = []>
    : TG_Op<mnemonic, traits # [
        NoMemoryEffect, DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  code extraDeclaration = "";
  code extraDefinition = "";

  let extraClassDeclaration = [{
    static ::mlir::RankedTensorType inferType(Adaptor op);
    static bool isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
      return llvm::equal(lhs, rhs, areCompatible);
    }
  }] # extraDeclaration;

  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        MLIRContext *, std::optional<Location>, ValueRange operands,
        DictionaryAttr attributes, OpaqueProperties properties,
        RegionRange regions, SmallVectorImpl<Type> &types) {
      types.push_back(
          inferType(Adaptor(operands, attributes, properties, regions)));
      return success();
    }
  }] # extraDefinition;

  let hasVerifier = 1;
}

// The same for an op with several results.
class TG_InferredResultsOp<string mnemonic, list<Trait> traits = []>
    : TG_Op<mnemonic, traits # [NoMemoryEffect, InferTypeOpAdaptor]> {
  let extraClassDeclaration = [{
    static bool isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
      return llvm::equal(lhs, rhs, areCompatible);
    }
  }];
  let hasVerifier = 1;
}

// Declares getMixed<name>(), which merges the attribute static_<name> with the
// operands <name> that fill its gaps.
class TG_MixedAccessor<string name> {
  code declaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixed}] # name # [{() {
      return getMixedValues(getStatic}] # name # "(), get" # name # [{(),
                            getContext());
    }
  }];
}

#endif // GRAFT_DIALECT_TG_IR_TYPEDOPBASE_TD
