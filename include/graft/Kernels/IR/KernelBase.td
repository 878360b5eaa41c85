#ifndef GRAFT_KERNELS_IR_KERNELBASE_TD
#define GRAFT_KERNELS_IR_KERNELBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::mlir::graft::kernel";
  let summary = "Kernels, and the host program around them (internal)";
  let description = [{
    A kernel is a scalar function of its indices, which reads flat arrays. So
    fusion is inlining, a reshape is nothing at all, and each back end is free
    to lay the loops out for its own hardware.

    The host program is `scf` and `arith` over scalars and arrays. Every size is
    an `index` value of the host program, defined outside all kernels.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_Array : TypeDef<Kernel_Dialect, "Array"> {
  let mnemonic = "array";
  let summary = "flat array";
  let description = [{
    Elements in row-major order, as in `!kernel.array<6xf32>` or
    `!kernel.array<?xi64>`. Whoever reads an array says what shape it has.
  }];
  let parameters = (ins "int64_t":$count, "::mlir::Type":$elementType);
  let builders = [TypeBuilderWithInferredContext<
      (ins "std::optional<int64_t>":$count, "::mlir::Type":$element), [{
    return $_get(element.getContext(), count.value_or(ShapedType::kDynamic),
                 element);
  }]>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool hasStaticCount() const { return ShapedType::isStatic(getCount()); }
  }];
}

def Kernel_List : TypeDef<Kernel_Dialect, "List"> {
  let mnemonic = "list";
  let summary = "a list that the runtime holds";
  let description = [{
    Only ever the one element of a tensor or an array, which is then passed on
    and counted like any other, but never loaded from.
  }];
}

def Kernel_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat], "scalar">;

class Kernel_ElementOf<string array, string element>
    : TypesMatchWith<element # " has the element type of " # array, array,
                     element,
                     "::llvm::cast<ArrayType>($_self).getElementType()">;

def Kernel_Combiner : I32Enum<"Combiner", "associative operation", [
    I32EnumCase<"add", 0>, I32EnumCase<"mul", 1>,
    I32EnumCase<"min", 2>, I32EnumCase<"max", 3>,
    I32EnumCase<"umin", 4>, I32EnumCase<"umax", 5>]> {
  let cppNamespace = "::mlir::graft::kernel";
}
def Kernel_CombinerProp : EnumProp<Kernel_Combiner>;

#endif // GRAFT_KERNELS_IR_KERNELBASE_TD
