#ifndef GRAFT_TENSORFLOW_TONODES_PASSES_TD
#define GRAFT_TENSORFLOW_TONODES_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToNodesPass : Pass<"tg-to-nodes", "::mlir::ModuleOp"> {
  let summary = "Rewrite typed ops as a graph of TensorFlow's nodes";
  let description = [{
    Expects functions of typed `tg` ops, as `--tg-from-nodes` leaves them, and
    their `tg.variable`s. Leaves one `tg.graph`, with a library function for each
    region. Ports keep their names, and other nodes are named after their
    locations. If there are several functions, names begin with theirs.

    ```mlir
    // Before
    func.func @main(%x: tensor<?xf32> {tg.name = "x:0"})
        -> (tensor<?xf32> {tg.name = "y:0"}) {
      %y = tg.exp %x : tensor<?xf32> loc("exp")
      return %y : tensor<?xf32>
    }
    // After, without the types
    tg.graph producer 2129 {
      %x = tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape<?>}
      %exp = tg.node Exp "exp"(%x) {T = f32}
      %y = tg.node Identity "y"(%exp) {T = f32}
    }
    ```
  }];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

#endif // GRAFT_TENSORFLOW_TONODES_PASSES_TD
