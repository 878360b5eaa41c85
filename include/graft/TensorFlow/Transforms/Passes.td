#ifndef GRAFT_TENSORFLOW_TRANSFORMS_PASSES_TD
#define GRAFT_TENSORFLOW_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def NoteInitializersPass : Pass<"graft-note-initializers", "::mlir::ModuleOp"> {
  let summary = "Note the constants that variables' initializers would assign";
  let description = [{
    Expects a `tg.graph`, and gives each such variable a `tg.initializer`
    attribute, which outlasts the pruning of the initializer.
  }];
}

def SelectTensorsPass : Pass<"graft-select-tensors", "::mlir::ModuleOp"> {
  let summary = "Cut a graph at its inputs and outputs";
  let description = [{
    Expects a `tg.graph`. Leaves a `tg.function @main` with the nodes that the
    outputs depend on, by data or by control, up to the inputs. `tg.name` names
    each argument and result after its tensor.

    A `tg.signature` gives a function named after its key instead, marked
    `tg.entry`, whose ports have the signature's keys for names. The passes that
    follow treat each such function as they do `@main`.

    An input's shape is the one in `input-shapes`, or else its placeholder's, or
    else its entry in `_output_shapes`, or else the signature's.

    A module that has no graph is past this step, and stays as it is.
  }];
  let options = [
    ListOption<"inputs", "inputs", "std::string",
               "Tensors to feed; default: the placeholders that are needed">,
    ListOption<"outputs", "outputs", "std::string",
               "Tensors to return; default: those that nothing consumes">,
    ListOption<"inputShapes", "input-shapes", "std::string",
               "Shapes of inputs, as in x=1x?x3 or x=scalar">,
    ListOption<"signatures", "signatures", "std::string",
               "Signatures to compile; default: serving_default, or the only one">,
    ListOption<"grad", "grad", "std::string",
               "Tensors or variables whose gradients follow the one output">
  ];
}

def PruneLibraryPass : Pass<"graft-prune-library", "::mlir::ModuleOp"> {
  let summary = "Drop the functions and nodes that @main does not need";
  let description = [{
    Expects `tg.function`s, one of them `@main`. Leaves those that `@main` can
    reach, each with only the nodes that its `tg.return` depends on.
  }];
}

def RaiseDataflowPass : Pass<"graft-raise-dataflow", "::mlir::ModuleOp"> {
  let summary = "Turn TensorFlow 1 control flow into regions, and order nodes";
  let description = [{
    Expects pruned `tg.function`s. Leaves a `func.func` for each, in which a
    frame is a `tg.while`, Switch and Merge are `tg.if`, and every node follows
    those that it depends on. Order replaces control edges: a node that another
    waited for is marked `tg.keep`.

    A gradient's branch uses values from the forward branch. These leave the
    first `tg.if` as extra results, for which its other side yields a
    `FakeParam` node: a value that is never read, and whose shape means nothing.

    ```mlir
    // Before
    %s:2 = tg.node Switch "s"(%x, %p) : ...
    %n = tg.node Neg "n"(%s#1) : ...
    %y:2 = tg.node Merge "y"(%s#0, %n) : ...
    // After
    %y = tg.if %p : tensor<i1> -> tensor<*xf32> {
      %n = tg.node Neg "n"(%x) : ...
      tg.yield %n : tensor<*xf32>
    } else {
      tg.yield %x : tensor<f32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def WatchInputsPass : Pass<"graft-watch-inputs", "::mlir::ModuleOp"> {
  let summary = "Keep apart the tensors that gradients are taken by";
  let description = [{
    Puts a GraftWatch node between each such tensor and all its users, since
    the passes that follow merge tensors that are equal.
  }];
}

def InlineFunctionsPass : Pass<"graft-inline-functions", "::mlir::ModuleOp"> {
  let summary = "Inline calls, and turn While, If and Case into regions";
  let description = [{
    Expects `func.func`s of nodes. Leaves `@main` alone in the module. An inlined
    node's name starts with its caller's. A While's `output_shapes` become shape
    invariants. Recursion is refused.
  }];
}

def LiftVariablesPass : Pass<"graft-lift-variables", "::mlir::ModuleOp"> {
  let summary = "Turn variables into values";
  let description = [{
    Expects functions of ordered nodes, without calls. Leaves no handles and no
    references: a read is the value that was last assigned, which loops and
    branches pass on. A node that updates variables takes their values, gives
    their new ones, and is marked `tg.updates`.

    The value that a variable has when a call starts is a constant if no function
    assigns it, and otherwise a port for a `tg.variable`. A variable that every
    call assigns before it reads it needs neither.

    ```mlir
    // Before
    %v = tg.node VarHandleOp "v"() attributes {tg.saved = dense<1.0> : ...} : ...
    tg.node AssignAddVariableOp "add"(%v, %x) : ...
    %y = tg.node ReadVariableOp "y"(%v) : ...
    return %y
    // After, where %v is an argument
    %new = tg.node AssignAddVariableOp "add"(%v, %x) attributes {tg.updates} : ...
    return %new, %new
    ```
  }];
}

def LiftFeaturesPass : Pass<"graft-lift-features", "::mlir::func::FuncOp"> {
  let summary = "Take the features of serialized Examples as inputs";
  let description = [{
    Expects nodes without calls or dead work. Replaces an argument of strings,
    and the nodes that parse it, with the tensors of each feature that is used.
    `tg.feature` tells a reader how to parse each.

    ```mlir
    // Before
    func.func @main(%examples: tensor<?x!tg.string>) {
      %x = tg.node ParseExampleV2 "parse"(%examples, ...) : ...
    // After
    func.func @main(%x: tensor<?x3xf32> {
        tg.name = "x", tg.feature = {key = "x", layout = "fixed", fill = array<f32: 0.0>}}) {
    ```
  }];
}

def UndoOptimizationsPass : Pass<"graft-undo-optimizations", "::mlir::func::FuncOp"> {
  let summary = "Write fused nodes as their parts, and dequantize weights";
  let description = [{
    Expects nodes. Replaces those that TensorFlow's tools write when they prepare
    a graph for deployment, such as `_FusedConv2D`, and the first form of batch
    norm. Graft's own fusion then applies to them as to any others.
  }];
}

def InferInputRanksPass : Pass<"graft-infer-input-ranks", "::mlir::func::FuncOp"> {
  let summary = "Give inputs of unknown rank the rank that their uses require";
  let description = [{
    Expects nodes. An input stays unranked if several ranks would do, as they
    would for one that is only reshaped or broadcast.
  }];
}

def SimplifyMessagesPass
    : Pass<"graft-simplify-messages", "::mlir::func::FuncOp"> {
  let summary = "Keep computed text out of what must run";
  let description = [{
    Expects nodes without control edges. Gives each Assert the tensors that its
    data was formatted from, and drops Print and PrintV2 with a warning.
  }];
}

def DropDeadNodesPass
    : Pass<"graft-drop-dead-nodes", "::mlir::func::FuncOp"> {
  let summary = "Drop nodes that neither a result nor a control edge needs";
  let description = [{
    Expects nodes, of which those that must run are marked `tg.keep`. Leaves
    those, what they and the results depend on, and no marks. This removes the
    work for results of a call, a branch or a loop that nothing uses.
  }];
}

#endif // GRAFT_TENSORFLOW_TRANSFORMS_PASSES_TD
