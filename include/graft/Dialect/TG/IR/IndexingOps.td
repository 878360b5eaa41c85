#ifndef GRAFT_DIALECT_TG_IR_INDEXINGOPS_TD
#define GRAFT_DIALECT_TG_IR_INDEXINGOPS_TD

include "graft/Dialect/TG/IR/TGEnums.td"
include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_SliceOp : TG_InferredOp<"slice", [AttrSizedOperandSegments]> {
  let summary = "Evenly spaced elements along each axis";
  let description = [{
    Along each axis, element `i` of the result is element `start + i * stride`
    of the input. Strides may be negative.

    - (C1) There is one start, size and stride for each axis of the input.
    - (C2) No size is negative.
    - (C3) Along each axis, every position that is read lies in the input. This
      is always checked at run time.

    ```mlir
    // Row %i, reversed.
    %y = tg.slice %x starts [%i, 3] sizes [1, 4] strides [1, -1]
        : tensor<?x4xf32> -> tensor<1x4xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input,
                       Variadic<TG_Size>:$starts,
                       Variadic<TG_Size>:$sizes,
                       Variadic<TG_Size>:$strides,
                       DenseI64ArrayAttr:$static_starts,
                       DenseI64ArrayAttr:$static_sizes,
                       DenseI64ArrayAttr:$static_strides);
  let results = (outs TG_Tensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "ArrayRef<OpFoldResult>":$starts,
                   "ArrayRef<OpFoldResult>":$sizes,
                   "ArrayRef<OpFoldResult>":$strides)>
  ];
  let extraDeclaration = TG_MixedAccessor<"Starts">.declaration #
                         TG_MixedAccessor<"Sizes">.declaration #
                         TG_MixedAccessor<"Strides">.declaration # [{
    /// Whether all the lists are constant, and the op cannot fail.
    bool isStaticallyInBounds();
  }];
  let assemblyFormat = [{
    $input `starts` custom<DynamicIndexList>($starts, $static_starts)
    `sizes` custom<DynamicIndexList>($sizes, $static_sizes)
    `strides` custom<DynamicIndexList>($strides, $static_strides)
    attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_ConcatOp : TG_InferredOp<"concat", [SameOperandsAndResultElementType]> {
  let summary = "Join tensors along one axis";
  let description = [{
    - (C1) There is at least one input, and `0 <= axis < rank(inputs)`.
    - (C2) The inputs have the same rank, and the same sizes except along `axis`.

    ```mlir
    %y = tg.concat %a, %b along 0
        : tensor<?x4xf32>, tensor<1x4xf32> -> tensor<?x4xf32>
    ```
  }];
  let arguments = (ins Variadic<TG_Tensor>:$inputs, TG_IntAttr:$axis);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $inputs `along` $axis attr-dict `:` type($inputs) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_PadOp : TG_InferredOp<"pad", [
    AttrSizedOperandSegments,
    TypesMatchWith<"the padding value is a scalar of the input's element type",
                   "input", "padding_value",
                   "RankedTensorType::get({}, getElementTypeOrSelf($_self))">]> {
  let summary = "Surround a tensor with copies of one value";
  let description = [{
    Puts `low[i]` elements before axis `i`, and `high[i]` after it.

    - (C1) There is one low and one high amount for each axis of the input.
    - (C2) No amount is negative.

    ```mlir
    %y = tg.pad %x with %zero low [0, 1] high [%n, 1]
        : tensor<2x4xf32> -> tensor<?x6xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input,
                       TG_Tensor:$padding_value,
                       Variadic<TG_Size>:$low,
                       Variadic<TG_Size>:$high,
                       DenseI64ArrayAttr:$static_low,
                       DenseI64ArrayAttr:$static_high);
  let results = (outs TG_Tensor:$result);
  let builders = [
    OpBuilder<(ins "Value":$input, "Value":$paddingValue,
                   "ArrayRef<OpFoldResult>":$low,
                   "ArrayRef<OpFoldResult>":$high)>
  ];
  let extraDeclaration = TG_MixedAccessor<"Low">.declaration #
                         TG_MixedAccessor<"High">.declaration;
  let assemblyFormat = [{
    $input `with` $padding_value
    `low` custom<DynamicIndexList>($low, $static_low)
    `high` custom<DynamicIndexList>($high, $static_high)
    attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_GatherOp : TG_InferredOp<"gather"> {
  let summary = "Look up positions along one axis";
  let description = [{
    As TensorFlow's `GatherV2`. With `b` ranging over the first `batch_dims`
    axes, `p` over the others before `axis`, and `q` over those after it:

        result[b, p, i, q] = input[b, p, indices[b, i], q]

    - (C1) `0 <= batch_dims <= axis < rank(input)`, and
      `batch_dims <= rank(indices)`.
    - (C2) The input and the indices agree in their first `batch_dims` sizes.
    - (C3) `0 <= index < size(input, axis)` for every index. This is always
      checked at run time.

    ```mlir
    %y = tg.gather %table[%ids] along 0
        : tensor<100x8xf32>, tensor<?xi64> -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$input, TG_IndexTensor:$indices,
                       TG_IntAttr:$axis,
                       DefaultValuedAttr<TG_IntAttr, "0">:$batch_dims);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $input `[` $indices `]` `along` $axis (`batch_dims` $batch_dims^)? attr-dict
    `:` type($input) `,` type($indices) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_ScatterOp : TG_InferredOp<"scatter", [
    AllElementTypesMatch<["input", "updates"]>]> {
  let summary = "Replace or update chosen rows";
  let description = [{
    The result is the input, but that for each `i` in order, `updates[i]` takes
    the place of row `indices[i]`, or is combined with it by `kind`. Where
    nothing else needs the input, this costs only the rows that it touches.

    - (C1) The indices are a vector, and the updates have one row for each.
    - (C2) The rows of the input and of the updates have the same shape.
    - (C3) `0 <= index < size(input, 0)` for every index. This is always checked
      at run time; with `drop`, the other updates are left out instead.
    - (C4) The kind suits the element type, as for `tg.reduce`.

    ```mlir
    %y = tg.scatter sum %x[%ids], %rows
        : tensor<100x8xf32>, tensor<?xi64>, tensor<?x8xf32> -> tensor<100x8xf32>
    ```
  }];
  let arguments = (ins OptionalAttr<TG_Reduction>:$kind, TG_Tensor:$input,
                       TG_IndexTensor:$indices, TG_Tensor:$updates,
                       UnitAttr:$drop);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    ($kind^)? $input `[` $indices `]` `,` $updates (`drop` $drop^)? attr-dict
    `:` type(operands) `->` type($result)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_INDEXINGOPS_TD
