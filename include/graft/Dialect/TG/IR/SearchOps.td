// Ops that find positions by looking at values. `tg.gather` gets what is there.

#ifndef GRAFT_DIALECT_TG_IR_SEARCHOPS_TD
#define GRAFT_DIALECT_TG_IR_SEARCHOPS_TD

include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_TopKOp : TG_InferredOp<"top_k"> {
  let summary = "The positions of the greatest elements along the last axis";
  let description = [{
    The greatest comes first, and ties go to the lower position. NaN is greater
    than any number. With `k` the size of the axis, this is a stable sort.

    - (C1) The input is no scalar.
    - (C2) `0 <= k <= size(input, -1)`. This is always checked at run time.

    ```mlir
    %best = tg.top_k %x, %k : tensor<8x100xf32> -> tensor<8x?xi64>
    ```
  }];
  let arguments = (ins TG_RealTensor:$input, TG_Size:$k);
  let results = (outs TG_PositionTensor:$result);
  let assemblyFormat = [{
    $input `,` $k attr-dict `:` type($input) `->` type($result)
  }];
}

def TG_NonzeroOp : TG_InferredOp<"nonzero"> {
  let summary = "The positions at which a vector of bools is true";
  let description = [{
    They ascend. Their number is known only at run time.

    - (C1) The input is a vector.

    ```mlir
    %kept = tg.nonzero %mask : tensor<100xi1> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins TG_BoolTensor:$input);
  let results = (outs TG_PositionTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasFolder = 1;
}

def TG_FindOp : TG_InferredOp<"find", [AllElementTypesMatch<["keys", "table"]>]> {
  let summary = "For each row of keys, the first equal row of a table";
  let description = [{
    Gives -1 where there is none. NaN equals nothing. It takes linear time, by
    hashing.

    - (C1) The shapes are `[M, W]` and `[N, W]`.

    ```mlir
    %first = tg.find %keys in %table
        : tensor<?x1xi32>, tensor<9x1xi32> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins TG_RealTensor:$keys, TG_RealTensor:$table);
  let results = (outs TG_PositionTensor:$result);
  let assemblyFormat = [{
    $keys `in` $table attr-dict `:` type(operands) `->` type($result)
  }];
  let hasFolder = 1;
}

def TG_SearchSortedOp : TG_InferredOp<"search_sorted", [
    AllElementTypesMatch<["keys", "table"]>]> {
  let summary = "Where keys belong in ascending rows";
  let description = [{
    Gives the position before any equal elements, or with `right`, after them.

    - (C1) The shapes are `[B, M]` and `[B, N]`.

    ```mlir
    %bucket = tg.search_sorted right %x in %edges
        : tensor<1x?xf32>, tensor<1x9xf32> -> tensor<1x?xi64>
    ```
  }];
  let arguments = (ins TG_RealTensor:$keys, TG_RealTensor:$table,
                       UnitAttr:$right);
  let results = (outs TG_PositionTensor:$result);
  let assemblyFormat = [{
    (`right` $right^)? $keys `in` $table attr-dict `:` type(operands) `->`
    type($result)
  }];
}

def TG_Float32Tensor : TG_TensorOf<[F32], "f32">;
def TG_Float32 : TensorRankOf<[F32], [0]>,
    BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getF32Type())"> {
  let summary = "tensor<f32>";
}

def TG_SuppressOp : TG_InferredResultsOp<"suppress"> {
  let summary = "Non-maximum suppression of overlapping boxes";
  let description = [{
    Selects up to `limit` boxes in each batch, best first, among those that
    score more than `min_score`. A box is four numbers: two opposite corners. It
    is dropped if its intersection over union with a selected one is more than
    `max_overlap`. If `sigma` is positive, its score is multiplied by
    `exp(-overlap^2 / (2 sigma))` instead. The results are filled up with the
    position -1 and the score 0.

    - (C1) The boxes are `[B, N, 4]`, and the scores `[B, N]`.
    - (C2) The limit is not negative. This is always checked at run time.

    ```mlir
    %best, %kept = tg.suppress %boxes, %scores limit %n min_score %low
        max_overlap %half sigma %zero
        : tensor<1x?x4xf32>, tensor<1x?xf32> -> tensor<1x?xi64>, tensor<1x?xf32>
    ```
  }];
  let arguments = (ins TG_Float32Tensor:$boxes, TG_Float32Tensor:$scores,
                       TG_Size:$limit, TG_Float32:$min_score,
                       TG_Float32:$max_overlap, TG_Float32:$sigma);
  let results = (outs TG_PositionTensor:$positions,
                      TG_Float32Tensor:$selected_scores);
  let assemblyFormat = [{
    $boxes `,` $scores `limit` $limit `min_score` $min_score `max_overlap`
    $max_overlap `sigma` $sigma attr-dict `:` type($boxes) `,` type($scores) `->`
    type(results)
  }];
}

#endif // GRAFT_DIALECT_TG_IR_SEARCHOPS_TD
