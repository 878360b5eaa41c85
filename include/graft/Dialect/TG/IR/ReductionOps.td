#ifndef GRAFT_DIALECT_TG_IR_REDUCTIONOPS_TD
#define GRAFT_DIALECT_TG_IR_REDUCTIONOPS_TD

include "graft/Dialect/TG/IR/TGEnums.td"
include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_ReduceOp : TG_InferredOp<"reduce"> {
  let summary = "Combine all elements along some axes";
  let description = [{
    The result lacks those axes. `min` and `max` propagate NaN; on bools they
    are "all" and "any". No elements give 0 for `sum`, 1 for `prod`, and the
    type's highest and lowest value, infinite for floats, for `min` and `max`.

    - (C1) The axes ascend, and `0 <= axis < rank(input)` for each.
    - (C2) Bools take only `min` and `max`, and complex numbers only `sum` and
      `prod`.

    ```mlir
    %y = tg.reduce sum %x along [0, 2] : tensor<2x?x4xf32> -> tensor<?xf32>
    ```
  }];
  let arguments = (ins TG_Reduction:$kind, TG_Tensor:$input,
                       DenseI64ArrayAttr:$axes);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $kind $input `along` $axes attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_ScanOp : TG_InferredOp<"scan"> {
  let summary = "Running totals along one axis";
  let description = [{
    Element `i` combines elements `0` through `i` along `axis`, in that order.

    - (C1) `0 <= axis < rank(input)`.
    - (C2) The kind suits the element type, as for `tg.reduce`.

    ```mlir
    // [1, 2, 3] gives [1, 3, 6].
    %y = tg.scan sum %x along 0 : tensor<3xi32> -> tensor<3xi32>
    ```
  }];
  let arguments = (ins TG_Reduction:$kind, TG_Tensor:$input, TG_IntAttr:$axis);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $kind $input `along` $axis attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_ArgReduceOp : TG_InferredOp<"arg_reduce"> {
  let summary = "The position of the least or greatest element along one axis";
  let description = [{
    Ties go to the lower position.

    - (C1) The kind is `min` or `max`.
    - (C2) `0 <= axis < rank(input)`.
    - (C3) The axis is not empty. This is always checked at run time.

    ```mlir
    %y = tg.arg_reduce max %x along 1 : tensor<?x10xf32> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins TG_Reduction:$kind, TG_RealTensor:$input,
                       TG_IntAttr:$axis);
  let results = (outs TG_PositionTensor:$result);
  let assemblyFormat = [{
    $kind $input `along` $axis attr-dict `:` type($input) `->` type($result)
  }];
}

def TG_ReduceWindowOp : TG_InferredOp<"reduce_window"> {
  let summary = "Combine the elements under a sliding window";
  let description = [{
    There is no padding: put a `tg.pad` in front. Along each axis the result's
    size is `(size - window + stride) / stride`, truncated.

    - (C1) There is one positive window size and stride for each axis.
    - (C2) No size of the result is negative.

    ```mlir
    %y = tg.reduce_window max %x window [1, 2] strides [1, 2]
        : tensor<?x8xf32> -> tensor<?x4xf32>
    ```
  }];
  let arguments = (ins TG_Reduction:$kind, TG_RealTensor:$input,
                       DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides);
  let results = (outs TG_RealTensor:$result);
  let assemblyFormat = [{
    $kind $input `window` $window `strides` $strides attr-dict `:` type($input)
    `->` type($result)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_REDUCTIONOPS_TD
