#ifndef GRAFT_DIALECT_TG_IR_LINEARALGEBRAOPS_TD
#define GRAFT_DIALECT_TG_IR_LINEARALGEBRAOPS_TD

include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_MatMulOp : TG_InferredOp<"matmul", [SameOperandsAndResultElementType]> {
  let summary = "Matrix product over the last two axes";
  let description = [{
    `[..., M, K]` times `[..., K, N]` gives `[..., M, N]`.

    - (C1) Both operands have a rank of at least 2.
    - (C2) They agree in `K`.
    - (C3) Their leading sizes broadcast.

    ```mlir
    %y = tg.matmul %a, %b : tensor<?x3x4xf32>, tensor<4x5xf32> -> tensor<?x3x5xf32>
    ```
  }];
  let arguments = (ins TG_NumberTensor:$lhs, TG_NumberTensor:$rhs);
  let results = (outs TG_NumberTensor:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
}

def TG_ConvOp : TG_InferredOp<"conv", [SameOperandsAndResultElementType]> {
  let summary = "Convolution with the channels last";
  let description = [{
    An input `[N, spatial..., C]` and a filter `[window..., C / groups, O]` give
    `[N, spatial..., O]`. The filter is not flipped. Input and output channels
    are each cut into `groups` runs, and each run of outputs reads its own run
    of inputs.

    There is no padding: put a `tg.pad` in front. A window spans
    `(window - 1) * dilation + 1` elements, and along each spatial axis the
    result's size is `(size - span + stride) / stride`, truncated.

    - (C1) The input and the filter have the same rank, at least 3.
    - (C2) There is one positive stride and dilation for each spatial axis.
    - (C3) `groups` is positive and divides `O`, and the filter has
      `C / groups` input channels.
    - (C4) No size of the result is negative.

    ```mlir
    %y = tg.conv %x, %w strides [2, 2] dilations [1, 1]
        : tensor<?x9x9x3xf32>, tensor<3x3x3x8xf32> -> tensor<?x4x4x8xf32>
    ```
  }];
  let arguments = (ins TG_RealTensor:$input, TG_RealTensor:$filter,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DefaultValuedAttr<TG_IntAttr, "1">:$groups);
  let results = (outs TG_RealTensor:$result);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations (`groups` $groups^)?
    attr-dict `:` type(operands) `->` type($result)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_LINEARALGEBRAOPS_TD
