#ifndef GRAFT_DIALECT_TG_IR_RANDOMOPS_TD
#define GRAFT_DIALECT_TG_IR_RANDOMOPS_TD

include "graft/Dialect/TG/IR/ElementwiseOps.td"

def TG_WordTensor : TG_TensorOf<[UI64], "ui64">;

def TG_PhiloxOp : TG_InferredOp<"philox", [TG_Elementwise]> {
  let summary = "Pseudorandom bits as a function of their position";
  let description = [{
    Philox-4x32-10 turns a key and a 128-bit counter into a block of two 64-bit
    words. The result is word `position % 2` of the block whose counter is
    `high * 2^64 + low + position / 2`. All four operands broadcast.

    ```mlir
    %bits = tg.philox %key, %low, %high, %positions
        : tensor<ui64>, tensor<ui64>, tensor<ui64>, tensor<?xui64> -> tensor<?xui64>
    ```
  }];
  let arguments = (ins TG_WordTensor:$key, TG_WordTensor:$low,
                       TG_WordTensor:$high, TG_WordTensor:$position);
  let results = (outs TG_WordTensor:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
  let hasVerifier = 0;
}

def TG_DrawOp : TG_Op<"draw", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Reserve fresh counters for `tg.philox`";
  let description = [{
    A loaded module has a seed, and a counter for each name of a stream. The
    counters start at 0 and last from call to call. This op adds `count` to one,
    and returns its earlier value and the module's seed.

    ```mlir
    %first, %seed = tg.draw %n from "dropout/noise"
    ```
  }];
  let arguments = (ins TG_Size:$count, StrAttr:$stream);
  let results = (outs TG_ScalarOf<I64>:$first, TG_ScalarOf<I64>:$seed);
  let assemblyFormat = "$count `from` $stream attr-dict";
}

#endif // GRAFT_DIALECT_TG_IR_RANDOMOPS_TD
