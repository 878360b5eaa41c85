#ifndef GRAFT_DIALECT_TG_IR_NODEOPS_TD
#define GRAFT_DIALECT_TG_IR_NODEOPS_TD

include "graft/Dialect/TG/IR/NodeTypes.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/Interfaces/FunctionInterfaces.td"

def TG_Edge : AnyTypeOf<[AnyTensor, TG_ControlType], "tensor or control edge">;

def TG_GraphOp : TG_Op<"graph", [
    HasOnlyGraphRegion, HasParent<"::mlir::ModuleOp">, IsolatedFromAbove,
    NoRegionArguments, NoTerminator, RegionKindInterface, SingleBlock]> {
  let summary = "The nodes of a GraphDef";
  let description = [{
    Holds nodes in the order of the file. A node may use a later one, and
    TensorFlow 1 loops are cycles. `producer` is the GraphDef's version.

    `residue` is a serialized GraphDef with what the file says and the ops do
    not: debug information, full signatures, and how each constant and input was
    spelled. It has no effect on what the graph computes.

    - (C1) The body holds only nodes.
    - (C2) No two nodes have the same name.

    ```mlir
    tg.graph producer 2129 {
      %x = tg.node Placeholder "x"() {dtype = f32} : () -> tensor<*xf32>
      %y = tg.node Exp "y"(%x) {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
    }
    ```
  }];
  let arguments = (ins I32Attr:$producer, OptionalAttr<ElementsAttr>:$residue);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `producer` $producer attr-dict-with-keyword $region (`residue` $residue^)?
  }];
  let hasRegionVerifier = 1;
}

def TG_SignatureOp : TG_Op<"signature", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "One way to call the graph of a SavedModel";
  let description = [{
    Gives keys to the tensors that the call feeds and returns. `shapes` has the
    inputs' shapes where the signature states them, and `runs` names the nodes
    that the call runs for their effect alone.

    - (C1) Each input and output is a string, and each shape a `#tg.shape`.

    ```mlir
    tg.signature "serving_default" {x = "input:0"} -> {y = "dense/BiasAdd:0"}
        shapes {x = #tg.shape<?x3>}
    ```
  }];
  let arguments = (ins StrAttr:$key, DictionaryAttr:$inputs,
                       DictionaryAttr:$outputs,
                       OptionalAttr<DictionaryAttr>:$shapes,
                       OptionalAttr<StrArrayAttr>:$runs);
  let assemblyFormat = [{
    $key $inputs `->` $outputs (`shapes` $shapes^)? (`runs` $runs^)?
    attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def TG_VariableOp : TG_Op<"variable", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "A tensor that lasts from one call of a module to the next";
  let description = [{
    Functions stay pure. One that reads the variable takes its value as an
    argument, and one that assigns it returns the new value as a result. Such
    ports come last, and name the variable in a `tg.variable` attribute. The
    runtime supplies the arguments, and keeps the results of a call that
    succeeds.

    - (C1) `type` is ranked, and the initial value fits it.

    ```mlir
    tg.variable "total" : tensor<f32> = dense<0.0> : tensor<f32>
    func.func @main(%x: tensor<f32>, %old: tensor<f32> {tg.variable = "total"})
        -> (tensor<f32>, tensor<f32> {tg.variable = "total"}) {
      %new = tg.add %old, %x : tensor<f32>
      return %old, %new : tensor<f32>, tensor<f32>
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, TypeAttrOf<AnyRankedTensor>:$type,
                       ElementsAttr:$initial_value);
  let assemblyFormat = [{
    $name `:` $type `=` $initial_value attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def TG_FunctionOp : TG_Op<"function", [
    FunctionOpInterface, HasOnlyGraphRegion, IsolatedFromAbove,
    RegionKindInterface, SingleBlock]> {
  let summary = "A function of a GraphDef's library";
  let description = [{
    A graph with arguments and results, each named by a `tg.name` attribute.
    Nodes refer to it with `#tg.func`, or have its name as their op.

    - (C1) The body holds only nodes, and then a `tg.return`.
    - (C2) No two nodes have the same name.

    ```mlir
    tg.function @exp(%x: tensor<*xf32> {tg.name = "x"}) -> tensor<*xf32> {
      %y = tg.node Exp "y"(%x) {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
      tg.return %y : tensor<*xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$region);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::FunctionType":$type), [{
      build($_builder, $_state, name, type, nullptr, nullptr);
    }]>];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    ::mlir::Region *getCallableRegion() { return &getRegion(); }
  }];
}

def TG_ReturnOp : TG_Op<"return", [HasParent<"FunctionOp">, Terminator]> {
  let summary = "The results of a library function";
  let description = [{
    Lists the results, then control edges from the nodes that must run whether
    or not a result depends on them.

    - (C1) The results have the function's result types.

    ```mlir
    tg.return %y, %check.done : tensor<*xf32>, !tg.control
    ```
  }];
  let arguments = (ins Variadic<TG_Edge>:$edges);
  let assemblyFormat = "attr-dict ($edges^ `:` type($edges))?";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::OperandRange getInputs();
  }];
}

def TG_NodeOp : TG_Op<"node", [
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "One TensorFlow op, whether or not Graft can compile it";
  let description = [{
    A NodeDef: an op, a name, data inputs, control inputs (`after`), a device
    (`on`) and attributes. A node that others wait for has one more result, a
    `!tg.control`.

    | TensorFlow attribute | Here |
    |---|---|
    | string, int, float, bool | `"a"`, `1`, `1.0 : f32`, `true` |
    | type | the element type |
    | shape, function, placeholder | `#tg.shape`, `#tg.func`, `#tg.parameter` |
    | tensor | `dense<...>` or `dense_resource<...>` |
    | list | an array |
    | no value, or one that only the node's `tg.opaque` can hold | `unit` |

    - (C1) Control edges follow the data inputs.
    - (C2) Only the last result may be a control edge.

    ```mlir
    %check.done = tg.node Assert "check"(%ok) : (tensor<*xi1>) -> !tg.control
    %y = tg.node Exp "y"(%x) after(%check.done) on "/cpu:0" {T = f32}
        : (tensor<*xf32>) -> tensor<*xf32>
    ```
  }];
  let arguments = (ins Variadic<TG_Edge>:$edges, StrAttr:$op_type,
                       StrAttr:$node_name, DictionaryAttr:$node_attrs,
                       OptionalAttr<StrAttr>:$device);
  let results = (outs Variadic<TG_Edge>);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::OperandRange getInputs();
    ::mlir::OperandRange getControlInputs();
    ::mlir::ResultRange getOutputs();
    /// The control result, or null.
    ::mlir::Value getControlOutput();
  }];
}

#endif // GRAFT_DIALECT_TG_IR_NODEOPS_TD
