// Ops that ask for derivatives, or say what they are. `--tg-grad` removes them.

#ifndef GRAFT_DIALECT_TG_IR_GRADIENTOPS_TD
#define GRAFT_DIALECT_TG_IR_GRADIENTOPS_TD

include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_GradientOp : TG_InferredResultsOp<"gradient", [AttrSizedOperandSegments]> {
  let summary = "The gradient of some tensors' sum with respect to others";
  let description = [{
    Gives a tensor like each of `xs`. Only the ops before this one in its block
    count, with their regions, and what they take from outside is independent.
    With `seeds`, each element of `ys` is weighted by its seed. With
    `sqrt_memory`, loops keep about the square root of their trips, and compute
    the others again.

    - (C1) Without seeds, each of `ys` is a real scalar.
    - (C2) Otherwise there is one seed like each of `ys`.
    - (C3) `ys` and `xs` hold floats or complex numbers.

    ```mlir
    %x = tg.watch %input : tensor<f32>
    %y = tg.sin %x : tensor<f32>
    %slope = tg.gradient %y by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
    ```
  }];
  let arguments = (ins Variadic<TG_Tensor>:$ys, Variadic<TG_Tensor>:$seeds,
                       Variadic<TG_Tensor>:$xs, UnitAttr:$sqrt_memory);
  let results = (outs Variadic<TG_Tensor>:$results);
  let assemblyFormat = [{
    $ys (`seeds` $seeds^)? `by` $xs attr-dict `:`
    functional-type(operands, results)
  }];
}

// An op that returns its input.
class TG_MarkerOp<string mnemonic, list<Trait> traits>
    : TG_Op<mnemonic, traits # [SameOperandsAndResultShape,
                                SameOperandsAndResultElementType,
                                InferTypeOpAdaptor]> {
  let arguments = (ins TG_Tensor:$input);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $input attr-dict `:` custom<ElementwiseTypes>(type($input), type($result))
  }];
  let extraClassDeclaration = [{
    static bool isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
      return llvm::equal(lhs, rhs, areCompatible);
    }
  }];
  let extraClassDefinition = [{
    LogicalResult $cppClass::inferReturnTypes(MLIRContext *,
                                              std::optional<Location>,
                                              Adaptor op,
                                              SmallVectorImpl<Type> &types) {
      types.push_back(op.getInput().getType());
      return success();
    }
  }];
}

def TG_WatchOp : TG_MarkerOp<"watch", []> {
  let summary = "A copy that stays apart, to differentiate by";
  let description = "It is never folded, nor merged with another.";
  let results = (outs Res<TG_Tensor, "", [MemAlloc]>:$result);
}

def TG_StopGradientOp : TG_MarkerOp<"stop_gradient", [NoMemoryEffect]> {
  let summary = "A copy that gradients take for a constant";
  let hasFolder = 1;
}

def TG_CustomGradientOp : TG_InferredResultsOp<"custom_gradient", [
    AttrSizedOperandSegments]> {
  let summary = "Copies whose derivatives are given by a formula";
  let description = [{
    Returns `values`. Their gradients bypass the ops that computed them, and go
    through the region to `inputs`. It receives the results and then their
    gradients, and may use values from outside.

    - (C1) The region has two arguments for each value.
    - (C2) It yields one tensor like each input.

    ```mlir
    // Rounds, but with a slope of 1.
    %z = tg.custom_gradient %rounded of %x {
    ^bb0(%y: tensor<4xf32>, %dy: tensor<4xf32>):
      tg.yield %dy : tensor<4xf32>
    } : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Variadic<TG_Tensor>:$values, Variadic<TG_Tensor>:$inputs);
  let results = (outs Variadic<TG_Tensor>:$results);
  let regions = (region SizedRegion<1>:$backward);
  let assemblyFormat = [{
    $values `of` $inputs $backward attr-dict `:`
    functional-type(operands, results)
  }];
}

def TG_PreventGradientOp : TG_InferredResultsOp<"prevent_gradient"> {
  let summary = "A copy that has no derivative";
  let description = [{
    Returns `value`. A gradient that would pass through it to one of `inputs` is
    an error, which gives the `reason`.

    ```mlir
    %z = tg.prevent_gradient %y of %x because "Unique has no derivative"
        : (tensor<?xf32>, tensor<9xf32>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins TG_Tensor:$value, Variadic<TG_Tensor>:$inputs,
                       StrAttr:$reason);
  let results = (outs TG_Tensor:$result);
  let assemblyFormat = [{
    $value `of` $inputs `because` $reason attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 0;
}

#endif // GRAFT_DIALECT_TG_IR_GRADIENTOPS_TD
