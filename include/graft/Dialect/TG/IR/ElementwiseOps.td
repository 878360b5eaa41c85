#ifndef GRAFT_DIALECT_TG_IR_ELEMENTWISEOPS_TD
#define GRAFT_DIALECT_TG_IR_ELEMENTWISEOPS_TD

include "graft/Dialect/TG/IR/TGEnums.td"
include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_Elementwise : NativeOpTrait<"ElementwiseTrait"> {
  let cppNamespace = "::mlir::graft::tg";
}

def TG_ConstantOp : TG_Op<"constant", [
    ConstantLike, Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor known at compile time";
  let description = [{
    The value is `dense`, or a `dense_resource` if it is large.

    ```mlir
    %c = tg.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Unary ops
//===----------------------------------------------------------------------===//

class TG_ArithmeticOp<string mnemonic, list<Trait> traits>
    : TG_InferredOp<mnemonic,
                    traits # [TG_Elementwise, SameOperandsAndResultElementType]> {
  let extraDefinition = [{
    RankedTensorType $cppClass::inferType(Adaptor op) {
      return inferElementwiseType(op.getOperands(),
                                  getElementTypeOrSelf(op.getOperands()[0]));
    }

    OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldArithmetic(*this, adaptor.getOperands());
    }
  }];
  let hasVerifier = 0;
  let hasFolder = 1;
}

class TG_UnaryOp<string mnemonic, Type type, string meaning>
    : TG_ArithmeticOp<mnemonic, []> {
  let summary = meaning;
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = [{
    $input attr-dict `:` custom<ElementwiseTypes>(type($input), type($result))
  }];
}

def TG_NegOp : TG_UnaryOp<"neg", TG_NumberTensor, "Negation"> {
  let description = [{
    Integers wrap, and the negation of 0.0 is -0.0.

    ```mlir
    %y = tg.neg %x : tensor<?xf32>
    ```
  }];
}
def TG_AbsOp : TG_UnaryOp<"abs", TG_RealTensor, "Absolute value"> {
  let description = "The lowest signed integer is its own absolute value.";
}
def TG_SignOp : TG_UnaryOp<"sign", TG_RealTensor, "-1, 0 or 1 by sign"> {
  let description = "NaN gives NaN.";
}
def TG_FloorOp : TG_UnaryOp<"floor", TG_FloatTensor, "Round down">;
def TG_CeilOp : TG_UnaryOp<"ceil", TG_FloatTensor, "Round up">;
def TG_RoundOp : TG_UnaryOp<"round", TG_FloatTensor, "Round half to even">;
def TG_SqrtOp : TG_UnaryOp<"sqrt", TG_InexactTensor, "Square root">;
def TG_RsqrtOp : TG_UnaryOp<"rsqrt", TG_InexactTensor, "1 / sqrt(x)">;
def TG_ExpOp : TG_UnaryOp<"exp", TG_InexactTensor, "e to the power x">;
def TG_Expm1Op
    : TG_UnaryOp<"expm1", TG_InexactTensor, "exp(x) - 1, accurate near 0">;
def TG_LogOp : TG_UnaryOp<"log", TG_InexactTensor, "Natural logarithm">;
def TG_Log1pOp
    : TG_UnaryOp<"log1p", TG_InexactTensor, "log(1 + x), accurate near 0">;
def TG_SinOp : TG_UnaryOp<"sin", TG_InexactTensor, "Sine">;
def TG_CosOp : TG_UnaryOp<"cos", TG_InexactTensor, "Cosine">;
def TG_TanOp : TG_UnaryOp<"tan", TG_InexactTensor, "Tangent">;
def TG_AsinOp : TG_UnaryOp<"asin", TG_InexactTensor, "Inverse sine">;
def TG_AcosOp : TG_UnaryOp<"acos", TG_InexactTensor, "Inverse cosine">;
def TG_AtanOp : TG_UnaryOp<"atan", TG_InexactTensor, "Inverse tangent">;
def TG_SinhOp : TG_UnaryOp<"sinh", TG_InexactTensor, "Hyperbolic sine">;
def TG_CoshOp : TG_UnaryOp<"cosh", TG_InexactTensor, "Hyperbolic cosine">;
def TG_TanhOp : TG_UnaryOp<"tanh", TG_InexactTensor, "Hyperbolic tangent">;
def TG_AsinhOp : TG_UnaryOp<"asinh", TG_InexactTensor, "Inverse of sinh">;
def TG_AcoshOp : TG_UnaryOp<"acosh", TG_InexactTensor, "Inverse of cosh">;
def TG_AtanhOp : TG_UnaryOp<"atanh", TG_InexactTensor, "Inverse of tanh">;
def TG_SigmoidOp : TG_UnaryOp<"sigmoid", TG_InexactTensor, "1 / (1 + exp(-x))">;
def TG_ErfOp : TG_UnaryOp<"erf", TG_FloatTensor, "Gauss error function">;
def TG_ErfcOp
    : TG_UnaryOp<"erfc", TG_FloatTensor, "1 - erf(x), accurate for large x">;
def TG_LgammaOp : TG_UnaryOp<"lgamma", TG_FloatTensor, "log |Gamma(x)|">;
def TG_NotOp : TG_UnaryOp<"not", TG_BitsTensor, "Logical or bitwise not">;

def TG_CastOp : TG_Op<"cast", [
    NoMemoryEffect, TG_Elementwise, SameOperandsAndResultShape]> {
  let summary = "Convert to another element type";
  let description = [{
    As TensorFlow's `Cast`. Integers wrap to a narrower integer. A result that
    is a float is rounded to nearest, ties to even. A float becomes an integer
    by truncation, and the result is unspecified where that does not fit. A
    bool result says whether the input differs from 0. A complex number keeps
    only its real part, unless the result is complex too.

    ```mlir
    %y = tg.cast %x : tensor<4xbf16> to tensor<4xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input);
  let results = (outs TG_Tensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "Type":$elementType), [{
      build($_builder, $_state, getTensorType(input).clone(elementType), input);
    }]>
  ];
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasFolder = 1;
}

def TG_BitcastOp : TG_Op<"bitcast", [
    NoMemoryEffect, TG_Elementwise, SameOperandsAndResultShape]> {
  let summary = "The same bits as another element type";
  let description = [{
    - (C1) The two element types have the same width.

    ```mlir
    %y = tg.bitcast %x : tensor<4xf32> to tensor<4xui32>
    ```
  }];
  let arguments = (ins TG_RealTensor:$input);
  let results = (outs TG_RealTensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "Type":$elementType), [{
      build($_builder, $_state, getTensorType(input).clone(elementType), input);
    }]>
  ];
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Ops that broadcast
//===----------------------------------------------------------------------===//

class TG_BinaryOp<string mnemonic, Type type, string meaning,
                  list<Trait> traits = []>
    : TG_ArithmeticOp<mnemonic, traits> {
  let summary = meaning;
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:`
    custom<ElementwiseTypes>(type($lhs), type($rhs), type($result))
  }];
}

def TG_AddOp : TG_BinaryOp<"add", TG_NumberTensor, "Sum", [Commutative]> {
  let description = [{
    Integers wrap. Like every elementwise op, it broadcasts as NumPy does, at
    run time too.

    - (C1) Aligned at their last axes, the operands' sizes are equal or 1.

    ```mlir
    %y = tg.add %a, %b : tensor<4xf32>
    %z = tg.add %y, %c : tensor<4xf32>, tensor<?x1xf32> -> tensor<?x4xf32>
    ```
  }];
}
def TG_SubOp : TG_BinaryOp<"sub", TG_NumberTensor, "Difference">;
def TG_MulOp : TG_BinaryOp<"mul", TG_NumberTensor, "Product", [Commutative]>;
def TG_DivOp : TG_BinaryOp<"div", TG_NumberTensor, "Quotient"> {
  let description = [{
    An integer quotient is truncated toward zero.

    - (C1) An integer divisor is not 0, here and in `tg.rem`, `tg.floor_div` and
      `tg.floor_mod`.
  }];
}
def TG_RemOp
    : TG_BinaryOp<"rem", TG_RealTensor, "Remainder with the dividend's sign">;
def TG_FloorDivOp
    : TG_BinaryOp<"floor_div", TG_RealTensor, "Quotient, rounded down">;
def TG_FloorModOp
    : TG_BinaryOp<"floor_mod", TG_RealTensor,
                  "Remainder with the divisor's sign">;
def TG_PowOp : TG_BinaryOp<"pow", TG_NumberTensor, "Power"> {
  let description = [{
    Floats have the special cases of C's `pow`. Integers wrap. For complex
    numbers it is `exp(rhs * log(lhs))`.

    - (C1) An integer exponent is not negative.
  }];
}
def TG_Atan2Op
    : TG_BinaryOp<"atan2", TG_FloatTensor, "Angle of the point (rhs, lhs)">;
def TG_MinOp
    : TG_BinaryOp<"min", TG_RealTensor, "The lesser, or NaN if either is">;
def TG_MaxOp
    : TG_BinaryOp<"max", TG_RealTensor, "The greater, or NaN if either is">;
def TG_AndOp
    : TG_BinaryOp<"and", TG_BitsTensor, "Logical or bitwise and", [Commutative]>;
def TG_OrOp
    : TG_BinaryOp<"or", TG_BitsTensor, "Logical or bitwise or", [Commutative]>;
def TG_XorOp
    : TG_BinaryOp<"xor", TG_BitsTensor, "Logical or bitwise exclusive or",
                  [Commutative]>;
def TG_ShiftLeftOp : TG_BinaryOp<"shift_left", TG_IntegerTensor, "Shift left"> {
  let description = [{
    The count is clamped to `[0, width - 1]`, here and in `tg.shift_right`.
  }];
}
def TG_ShiftRightOp
    : TG_BinaryOp<"shift_right", TG_IntegerTensor, "Shift right, keeping the sign">;

def TG_CompareOp : TG_InferredOp<"compare", [
    TG_Elementwise, SameOperandsElementType]> {
  let summary = "Comparison";
  let description = [{
    Only `ne` holds for NaN.

    - (C1) Complex numbers are compared by `eq` or `ne`.

    ```mlir
    %p = tg.compare lt %a, %b : tensor<4xf32>, tensor<f32> -> tensor<4xi1>
    ```
  }];
  let arguments = (ins TG_Predicate:$predicate, TG_Tensor:$lhs, TG_Tensor:$rhs);
  let results = (outs TG_BoolTensor:$result);
  let assemblyFormat = [{
    $predicate $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->`
    type($result)
  }];
  let hasFolder = 1;
}

def TG_SelectOp : TG_InferredOp<"select", [
    TG_Elementwise, AllElementTypesMatch<["on_true", "on_false"]>]> {
  let summary = "Choose each element from one of two tensors";
  let description = [{
    All three operands broadcast.

    ```mlir
    %y = tg.select %p, %a, %b
        : tensor<4xi1>, tensor<4xf32>, tensor<f32> -> tensor<4xf32>
    ```
  }];
  let arguments = (ins TG_BoolTensor:$condition, TG_Tensor:$on_true,
                       TG_Tensor:$on_false);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
  let hasVerifier = 0;
  let hasFolder = 1;
}

#endif // GRAFT_DIALECT_TG_IR_ELEMENTWISEOPS_TD
