#ifndef GRAFT_DIALECT_TG_IR_SHAPEOPS_TD
#define GRAFT_DIALECT_TG_IR_SHAPEOPS_TD

include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_DimOp : TG_Op<"dim", [NoMemoryEffect]> {
  let summary = "The size of one axis";
  let description = [{
    - (C1) `0 <= axis < rank(input)`.

    ```mlir
    %n = tg.dim %x, 0 : tensor<?x4xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input, TG_IntAttr:$axis);
  let results = (outs TG_Size:$result);
  let assemblyFormat = "$input `,` $axis attr-dict `:` type($input)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

// An op that gives its input the shape `sizes`.
class TG_ResizingOp<string mnemonic> : TG_InferredOp<mnemonic> {
  let arguments = (ins TG_Tensor:$input, Variadic<TG_Size>:$sizes,
                       DenseI64ArrayAttr:$static_sizes);
  let results = (outs TG_Tensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "ArrayRef<OpFoldResult>":$sizes), [{
      auto [fixed, values] = decomposeMixedValues(sizes);
      build($_builder, $_state, input, values, fixed);
    }]>
  ];
  let extraDeclaration = TG_MixedAccessor<"Sizes">.declaration;
  let extraDefinition = [{
    RankedTensorType $cppClass::inferType(Adaptor op) {
      return getTypeWithSizes(op.getStaticSizes(),
                              getElementTypeOrSelf(op.getInput()));
    }
  }];
  let hasFolder = 1;
}

def TG_ReshapeOp : TG_ResizingOp<"reshape"> {
  let summary = "The same elements in row-major order, in another shape";
  let description = [{
    - (C1) No size is negative.
    - (C2) The product of the sizes is the number of elements in the input.

    ```mlir
    %y = tg.reshape %x to [%n, 4] : tensor<?x2x2xf32> -> tensor<?x4xf32>
    ```
  }];
  let assemblyFormat = [{
    $input `to` custom<DynamicIndexList>($sizes, $static_sizes) attr-dict `:`
    type($input) `->` type($result)
  }];
}

def TG_BroadcastToOp : TG_ResizingOp<"broadcast_to"> {
  let summary = "Repeat a tensor along new leading axes and axes of size 1";
  let description = [{
    - (C1) No size is negative.
    - (C2) There are at least `rank(input)` sizes.
    - (C3) Aligned at the last axis, each of the input's sizes is 1 or the size
      asked for.

    ```mlir
    %y = tg.broadcast_to %x [%n, 4] : tensor<1xf32> -> tensor<?x4xf32>
    ```
  }];
  let assemblyFormat = [{
    $input custom<DynamicIndexList>($sizes, $static_sizes) attr-dict `:`
    type($input) `->` type($result)
  }];
}

def TG_IotaOp : TG_InferredOp<"iota"> {
  let summary = "The vector 0, 1, 2, ...";
  let description = [{
    - (C1) There is one size, and it is not negative.

    ```mlir
    %y = tg.iota [%n] : tensor<?xi64>
    ```
  }];
  let arguments = (ins Variadic<TG_Size>:$sizes,
                       DenseI64ArrayAttr:$static_sizes);
  let results = (outs TG_TensorOf<[I64], "i64">:$result);
  let builders = [
    OpBuilder<(ins "ArrayRef<OpFoldResult>":$sizes), [{
      auto [fixed, values] = decomposeMixedValues(sizes);
      build($_builder, $_state, values, fixed);
    }]>
  ];
  let extraDeclaration = TG_MixedAccessor<"Sizes">.declaration;
  let assemblyFormat = [{
    custom<DynamicIndexList>($sizes, $static_sizes) attr-dict `:`
    type($result)
  }];
  let hasFolder = 1;
}

def TG_TransposeOp : TG_InferredOp<"transpose"> {
  let summary = "Reorder the axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input.

    - (C1) `permutation` names each axis of the input once.

    ```mlir
    %y = tg.transpose %x by [1, 0] : tensor<?x4xf32> -> tensor<4x?xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $input `by` $permutation attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_EnsureShapeOp : TG_Op<"ensure_shape", [NoMemoryEffect]> {
  let summary = "Check that a tensor has the result's type";
  let description = [{
    Returns its input. The result type may also say less than the input's.

    - (C1) The input has the result type's element type, and its rank and sizes
      where it gives them.

    ```mlir
    %y = tg.ensure_shape %x : tensor<?x?xf32> to tensor<?x4xf32>
    ```
  }];
  let arguments = (ins AnyTensor:$input);
  let results = (outs AnyTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // GRAFT_DIALECT_TG_IR_SHAPEOPS_TD
