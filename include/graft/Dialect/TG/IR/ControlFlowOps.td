#ifndef GRAFT_DIALECT_TG_IR_CONTROLFLOWOPS_TD
#define GRAFT_DIALECT_TG_IR_CONTROLFLOWOPS_TD

include "graft/Dialect/TG/IR/ListTypes.td"
include "graft/Dialect/TG/IR/TypedOpBase.td"

def TG_WhileOp : TG_Op<"while", [RecursiveMemoryEffects]> {
  let summary = "A loop whose variables may change shape";
  let description = [{
    Runs the body for as long as the condition holds, and returns the variables'
    last values. Both regions receive all the variables, and may use values from
    outside.

    The type of a variable's result, which its argument in each region shares,
    is its *shape invariant*. It follows `as` where it differs from the type of
    the initial value.

    - (C1) Each variable has one initial value, one argument in each region, one
      yielded value and one result.
    - (C2) These all have the same element type.
    - (C3) Initial and yielded values fit their invariants. This is for
      `--tg-check-shape-invariants` to check, so that a loop without invariants
      can be written for `--tg-infer-shape-invariants`.

    ```mlir
    // Doubles the length of %x, %n times.
    %r:2 = tg.while (%i = %n : tensor<i32>,
                     %v = %x : tensor<1xf32> as tensor<?xf32>) {
      %more = tg.compare gt %i, %zero : tensor<i32>, tensor<i32> -> tensor<i1>
      tg.condition %more : tensor<i1>
    } do {
      %j = tg.sub %i, %one : tensor<i32>
      %w = tg.concat %v, %v along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
      tg.yield %j, %w : tensor<i32>, tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<TG_Value>:$inits);
  let results = (outs Variadic<TG_Value>:$results);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);

  let skipDefaultBuilders = 1;
  let builders = [
    // Each region gets a block with its arguments, and no terminator.
    OpBuilder<(ins "TypeRange":$invariants, "ValueRange":$inits)>
  ];
  let extraClassDeclaration = [{
    Block *getCondBlock() { return &getCond().front(); }
    Block *getBodyBlock() { return &getBody().front(); }
    ConditionOp getConditionOp();
    YieldOp getYieldOp();

    /// Sets the type of a variable's result and region arguments.
    void setInvariant(unsigned variable, Type type);

    /// Makes the users of each variable that no trip changes use its initial
    /// value instead. Fails if there are none.
    LogicalResult forwardUnchangedVariables(RewriterBase &rewriter);
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TG_IfOp : TG_Op<"if", [RecursiveMemoryEffects, NoRegionArguments]> {
  let summary = "Run one of two regions";
  let description = [{
    The other region does not run, so it cannot fail. Both may use values from
    outside. The condition is as for `tg.condition`.

    - (C1) Each region yields one value for each result, which fits its type.

    ```mlir
    %y = tg.if %p : tensor<i1> -> tensor<?xf32> {
      tg.yield %a : tensor<2xf32>
    } else {
      tg.yield %b : tensor<3xf32>
    }
    ```
  }];
  let arguments = (ins AnyTensor:$condition);
  let results = (outs Variadic<TG_Value>:$results);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);

  let skipDefaultBuilders = 1;
  let builders = [
    // Each region gets an empty block.
    OpBuilder<(ins "TypeRange":$resultTypes, "Value":$condition)>
  ];
  let extraClassDeclaration = [{
    Block *getThenBlock() { return &getThenRegion().front(); }
    Block *getElseBlock() { return &getElseRegion().front(); }
    YieldOp getThenYield();
    YieldOp getElseYield();
  }];
  let assemblyFormat = [{
    $condition `:` type($condition) (`->` type($results)^)? $then_region
    `else` $else_region attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TG_CaseOp : TG_Op<"case", [RecursiveMemoryEffects, NoRegionArguments]> {
  let summary = "Run one of several regions";
  let description = [{
    Runs the region with the number `index`, or the last if there is no such
    region. The others do not run. All may use values from outside.

    - (C1) There is at least one region.
    - (C2) Each region yields one value for each result, which fits its type.
    - (C3) The index is a scalar.

    ```mlir
    %y = tg.case %i : tensor<i32> -> tensor<2xf32> {
      tg.yield %a : tensor<2xf32>
    }, {
      tg.yield %b : tensor<2xf32>
    }, {
      tg.yield %c : tensor<2xf32>
    }
    ```
  }];
  let arguments = (ins TensorOf<[I32]>:$index);
  let results = (outs Variadic<TG_Value>:$results);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = [{
    $index `:` type($index) (`->` type($results)^)? $branches attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def TG_ConditionOp : TG_Op<"condition", [
    Pure, Terminator, HasParent<"WhileOp">]> {
  let summary = "Say whether a loop goes on";
  let description = [{
    Legalization leaves a `tensor<i1>`. Before that any tensor will do, as in
    TensorFlow: a scalar holds unless it is 0, and another tensor unless it is
    empty.
  }];
  let arguments = (ins AnyTensor:$condition);
  let assemblyFormat = "$condition attr-dict `:` type($condition)";
}

def TG_YieldOp : TG_Op<"yield", [
    Pure, Terminator,
    ParentOneOf<["WhileOp", "IfOp", "CaseOp", "CustomGradientOp"]>]> {
  let summary = "End a loop's body, a branch or a gradient's formula";
  let arguments = (ins Variadic<TG_Value>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def TG_AssertOp : TG_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fail the call unless a condition holds";
  let description = [{
    Each `{}` in the message stands for the next value, of which it shows the
    first `summarize` elements. A `{}` beyond the values is printed as it is.
    Types may be left out if all are `tensor<i64>`.

    ```mlir
    tg.assert %ok, "expected {} rows in {}" [%m, %x : tensor<i64>, tensor<?x2xf32>]
    ```
  }];
  let arguments = (ins TG_Bool:$condition, StrAttr:$message,
                       Variadic<TG_TensorOf<[I1] # TG_Reals,
                                            "real numbers or bools">>:$values,
                       DefaultValuedAttr<
                           ConfinedAttr<TG_IntAttr, [IntMinValue<0>, IntMaxValue<64>]>,
                           "3">:$summarize);
  let assemblyFormat = [{
    $condition `,` $message `` custom<ShownValues>($values, type($values)) attr-dict
  }];
  let hasCanonicalizeMethod = 1;
}

#endif // GRAFT_DIALECT_TG_IR_CONTROLFLOWOPS_TD
