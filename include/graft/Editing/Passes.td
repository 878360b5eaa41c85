#ifndef GRAFT_EDITING_PASSES_TD
#define GRAFT_EDITING_PASSES_TD

include "mlir/Pass/PassBase.td"

// Each pass expects nodes or typed ops, and leaves the same. One that fails
// changes nothing. docs/editing.md has the notation for ops and tensors.
class EditingPass<string name, list<Option> own>
    : Pass<name, "::mlir::ModuleOp"> {
  let options = own # [
    Option<"function", "function", "std::string", "",
           "The function to edit; default: the graph, @main or the only one">
  ];
}

class Names<string variable, string flag, string help>
    : ListOption<variable, flag, "std::string", help>;

class Switch<string variable, string flag, string help>
    : Option<variable, flag, "bool", "false", help>;

defvar Members = Names<"ops", "ops", "The ops of the subgraph">;
defvar Inputs =
    Names<"inputs", "inputs", "Its inputs, in order; default: all">;
defvar Outputs =
    Names<"outputs", "outputs", "Its outputs, in order; default: all">;
defvar Kept =
    Names<"outputs", "outputs",
          "Tensors to keep, or ^node for its effect; default: the results, the "
          "signatures' outputs, or those that nothing consumes">;
defvar Consumers = [
  Names<"only", "only", "The only ops that may change; default: any">,
  Names<"except", "except", "Ops that may not change">
];
defvar Scopes = [
  Option<"scope", "scope", "std::string", [{"copy"}],
         "The scope of the copies, which gets a suffix if it is taken">,
  Option<"sourceScope", "source-scope", "std::string", "",
         "The start of each name that the scope replaces">
];

def ExtractSubgraphPass : EditingPass<"tg-extract-subgraph", [
    Names<"inputs", "inputs", "Tensors to cut at">, Kept]> {
  let summary = "Keep only what lies between some tensors and others";
  let description = [{
    Each input becomes a placeholder, with the input's name if that is then free,
    or an argument of a typed function. The rest is as for `--tg-prune`.
  }];
}

def PrunePass : EditingPass<"tg-prune", [Kept]> {
  let summary = "Delete what the outputs do not need";
  let description = [{
    Unused library functions go too, and signatures that name a deleted node. A
    variable keeps its saved value or its initializer. A typed function returns
    the outputs, and keeps the assertions whose inputs it still has.
  }];
}

def InlineCallsPass : EditingPass<"tg-inline-calls", []> {
  let summary = "Replace calls with the nodes of their functions";
  let description = [{
    The nodes are named `call/node`. The call's own node stays, as an IdentityN
    of the results, so signatures still hold.
  }];
}

def ReroutePass : EditingPass<"tg-reroute", [
    Names<"oldTensors", "old", "Tensors whose users move">,
    Names<"newTensors", "new", "What they use instead">] # Consumers> {
  let summary = "Have the users of some tensors use others";
  let description = [{
    Tensors are paired by position, and must have compatible dtypes and shapes.

    ```mlir
    // Before old=a new=b
    %y = tg.exp %a : tensor<2xf32>
    // After
    %y = tg.exp %b : tensor<2xf32>
    ```
  }];
}

def SwapPass : EditingPass<"tg-swap", [
    Names<"first", "first", "Tensors">,
    Names<"second", "second", "Those that they change places with">
  ] # Consumers> {
  let summary = "Exchange the users of two lists of tensors";
  let description = [{
    As `--tg-reroute`, both ways at once: `a - b` becomes `b - a`.
  }];
}

def ConnectPass : EditingPass<"tg-connect", [
    Names<"source", "source", "The ops of the subgraph that feeds">,
    Names<"target", "target", "The ops of the subgraph that is fed">,
    Names<"outputs", "outputs", "The source's outputs, in order; default: all">,
    Names<"inputs", "inputs", "The target's inputs, in order; default: all">,
    Switch<"disconnectFirst", "disconnect-first",
           "Feed the source's other consumers from placeholders">]> {
  let summary = "Feed one subgraph from another";
  let description = [{
    Each output takes the place of the input at its position, within the target
    alone.
  }];
}

def DetachPass : EditingPass<"tg-detach", [
    Members, Inputs, Outputs,
    Option<"side", "side", "std::string", [{"both"}], "inputs, outputs or both">,
    Switch<"control", "control", "Remove the control edges that cross too">]> {
  let summary = "Cut a subgraph off with placeholders";
  let description = [{
    The subgraph is fed from placeholders, and so are its consumers. In a typed
    function they are new arguments.
  }];
}

def BypassPass : EditingPass<"tg-bypass", [Members, Inputs, Outputs]> {
  let summary = "Give a subgraph's consumers its inputs";
  let description = [{
    Each input takes the place of the output at its position. The subgraph's ops
    are deleted, but for those that something still uses or waits for.
  }];
}

def CopySubgraphPass : EditingPass<"tg-copy-subgraph", [
    Members, Inputs,
    Names<"replace", "replace", "OLD=NEW for each input that the copy replaces">,
    Switch<"keepInputs", "keep-inputs",
           "Share inputs with the original, as is done if any is replaced">
  ] # Scopes> {
  let summary = "Copy a subgraph";
  let description = [{
    The copy's inputs are new placeholders. A hidden input, which `inputs` leaves
    out, is shared. A TensorFlow 1 loop gets a frame of its own.
  }];
}

def ReplacePass : EditingPass<"tg-replace", [
    Names<"outputs", "outputs", "The tensors to compute again">,
    Names<"replace", "replace", "OLD=NEW for each tensor that is replaced">
  ] # Scopes> {
  let summary = "Compute tensors again, from other tensors";
  let description = [{
    Copies the ops between the replaced tensors and the outputs. The originals
    stay as they are.
  }];
}

def ControlEdgesPass : EditingPass<"tg-control-edges", [
    Names<"ops", "ops", "The nodes that wait">,
    Names<"add", "add", "Nodes that they are to wait for">,
    Names<"remove", "remove", "Nodes that they are no longer to wait for">]> {
  let summary = "Add and remove control edges";
  let description = [{
    Expects the nodes of a graph, since typed ops run in order.
  }];
}

#endif // GRAFT_EDITING_PASSES_TD
