#ifndef GRAFT_TENSORFLOW_LEGALIZE_PASSES_TD
#define GRAFT_TENSORFLOW_LEGALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

def LegalizeNodesPass : Pass<"tg-legalize-nodes", "::mlir::func::FuncOp"> {
  let summary = "Rewrite TensorFlow's nodes as typed ops";
  let description = [{
    Expects a function with ranked arguments, whose nodes are in dependency
    order and have no control edges. Leaves only typed `tg` ops on ranked
    tensors, with a `tensor<i1>` for every condition, and shapes inferred as by
    `--tg-infer-shapes`. What TensorFlow checks at run time is a constraint of
    those ops, or becomes a `tg.assert`.

    All unsupported ops are listed in one error, before anything is rewritten.

    ```mlir
    // Before
    %y = tg.node Square "y"(%x) {T = f32} : (tensor<?xf32>) -> tensor<*xf32>
    // After
    %y = tg.mul %x, %x : tensor<?xf32>
    ```
  }];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

#endif // GRAFT_TENSORFLOW_LEGALIZE_PASSES_TD
