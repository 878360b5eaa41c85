#ifndef GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD
#define GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def InferShapesPass : Pass<"tg-infer-shapes", "::mlir::func::FuncOp"> {
  let summary = "Give every value the most specific type that always holds";
  let description = [{
    Expects typed `tg` ops. Leaves them canonical, with sharper types, and
    updates the function's result types. What a type already says is kept.

    A loop variable starts from the type of its initial value, and loses each
    size that a trip may change. It is an error if a variable cannot fit its
    invariant, or if a rank changes between trips or differs between branches.

    ```mlir
    // Before
    %r = tg.while (%v = %x : tensor<1x3xf32> as tensor<?x?xf32>) { ... } do {
      %w = tg.concat %v, %v along 0 : ...
      tg.yield %w : tensor<?x?xf32>
    }
    // After
    %r = tg.while (%v = %x : tensor<1x3xf32> as tensor<?x3xf32>) ...
    ```
  }];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

#endif // GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD
