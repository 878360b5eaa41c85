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

def TG_CholeskyOp : TG_InferredOp<"cholesky"> {
  let summary = "The lower triangular factor of positive definite matrices";
  let description = [{
    Gives the `L` whose product with its adjoint is the input, of which only the
    lower triangle is read. Where a matrix is not positive definite, that
    triangle of its factor is NaN.

    With `pairs`, here and in `tg.lu` and `tg.triangular_solve`, the elements
    are complex numbers whose two parts lie along one more axis, the last.

    - (C1) The last two sizes are equal.

    ```mlir
    %l = tg.cholesky %a : tensor<?x4x4xf32> -> tensor<?x4x4xf32>
    ```
  }];
  let arguments = (ins TG_InexactTensor:$input, UnitAttr:$pairs);
  let results = (outs TG_InexactTensor:$result);
  let assemblyFormat = [{
    (`pairs` $pairs^)? $input attr-dict `:` type($input) `->` type($result)
  }];
}

def TG_LUOp : TG_InferredResultsOp<"lu"> {
  let summary = "Factor matrices by elimination with partial pivoting";
  let description = [{
    Row `rows[i]` of the input is row `i` of `L U`. `factors` holds `U`, and
    below it `L` without its diagonal of ones. A singular matrix is no error: it
    leaves a zero on the diagonal.

    - (C1) The last two sizes are equal.

    ```mlir
    %factors, %rows = tg.lu %a : tensor<4x4xf32> -> tensor<4x4xf32>, tensor<4xi64>
    ```
  }];
  let arguments = (ins TG_InexactTensor:$input, UnitAttr:$pairs);
  let results = (outs TG_InexactTensor:$factors, TG_PositionTensor:$rows);
  let assemblyFormat = [{
    (`pairs` $pairs^)? $input attr-dict `:` type($input) `->` type(results)
  }];
}

def TG_TriangularSolveOp : TG_InferredOp<"triangular_solve", [
    SameOperandsAndResultElementType]> {
  let summary = "Solve lower triangular systems";
  let description = [{
    Gives the `X` for which `matrix X = rhs`, reading only the lower triangle of
    the matrix. For an upper one, reverse the axes. A zero on the diagonal gives
    infinities or NaN.

    - (C1) The shapes are `[..., N, N]` and `[..., N, M]`.

    ```mlir
    %x = tg.triangular_solve %l, %b
        : tensor<4x4xf32>, tensor<4x?xf32> -> tensor<4x?xf32>
    ```
  }];
  let arguments = (ins TG_InexactTensor:$matrix, TG_InexactTensor:$rhs,
                       UnitAttr:$pairs);
  let results = (outs TG_InexactTensor:$result);
  let assemblyFormat = [{
    (`pairs` $pairs^)? operands attr-dict `:` type(operands) `->` type($result)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_LINEARALGEBRAOPS_TD
