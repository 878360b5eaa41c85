#ifndef GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD
#define GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def LegalizeDTypesPass : Pass<"tg-legalize-dtypes", "::mlir::ModuleOp"> {
  let summary = "Fit a module to the types that its device has";
  let description = [{
    Expects typed `tg` ops. The options describe a device, which may lack
    `int8`, `int16`, `int64` and `float64`. The pass records what it lacks, and
    the Vulkan back end emulates just those types, exactly. The CPU has them all.

    Without float64, a device can still move it and cast it to and from other
    floats. Other float64 work is an error here if it is too large for the host,
    and in the back end if it turns out to need a shader.

    ```mlir
    // After --tg-legalize-dtypes="profile=minimal has=int16"
    module attributes {tg.device_lacks = [i8, i64, f64]} { ... }
    ```
  }];
  let options = [
    Option<"profile", "profile", "std::string", [{"default"}],
           "default, which has every type, or minimal, which has 32-bit ones">,
    ListOption<"has", "has", "std::string", "Types to add to the profile">,
    ListOption<"lacks", "lacks", "std::string", "Types to take from it">,
    Option<"maxHostElements", "max-host-elements", "int64_t", "16",
           "The size of the largest tensor that the host may compute">,
  ];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def InferShapesPass : Pass<"tg-infer-shapes", "::mlir::func::FuncOp"> {
  let summary = "Give every value the most specific type that always holds";
  let description = [{
    Expects typed `tg` ops. Leaves them canonical, with sharper types, and
    updates the function's result types. What a type already says is kept.

    A loop variable starts from the type of its initial value, and loses each
    size that a trip may change. Invariants are checked as by
    `--tg-check-shape-invariants`, and loops unrolled as by
    `--tg-infer-shape-invariants`. It is an error if branches differ in rank.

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

def CheckShapeInvariantsPass : Pass<"tg-check-shape-invariants"> {
  let summary = "Verify each loop variable against its shape invariant";
  let description = [{
    Expects typed `tg` ops. A variable may have any shape that its invariant
    admits, and an unknown size or rank admits anything. It is an error if its
    initial value or its next one cannot fit. Where that is undecided, a
    `tg.assert` checks it at run time. Invariants stay as they are, and the
    other types are inferred from them.

    ```
    error: variable 0 of loop 'while' enters with the shape [1, 3] but a trip
    gives it [2, 3], which does not fit its shape invariant [1, 3]; the
    invariant [?, 3] would fit
    ```
  }];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def InferShapeInvariantsPass : Pass<"tg-infer-shape-invariants"> {
  let summary = "Give each loop variable the tightest invariant that holds";
  let description = [{
    Expects typed `tg` ops. A variable without an `as` may change shape freely,
    and the types that followed from it are inferred anew. An invariant that is
    written is checked, and then sharpened. Otherwise as `--tg-infer-shapes`.

    A loop in which a rank changes is unrolled for as long as it does. It is an
    error if the condition is then not known at compile time.

    ```mlir
    // Before
    %r = tg.while (%v = %x : tensor<1x3xf32>) { ... } do {
      %w = tg.concat %v, %v along 0 : ...
      tg.yield %w : tensor<2x3xf32>
    }
    // After
    %r = tg.while (%v = %x : tensor<1x3xf32> as tensor<?x3xf32>) ...
    ```
  }];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

defvar ReportOption = Option<"report", "report", "bool", "false",
                             "Say in a remark what was changed, and what was left and why">;

def ConvertFloatsPass : Pass<"tg-convert-floats", "::mlir::func::FuncOp"> {
  let summary = "Store weights and compute in another float type";
  let description = [{
    Expects typed `tg` ops. The signature stays as it is, and so do lists and
    complex numbers. Work that a narrow type's range or digits could spoil stays
    wide; docs/converting.md lists it. Leaves casts of constants for
    `--canonicalize` to fold.
  }];
  let options = [
    Option<"type", "type", "std::string", [{"float16"}],
           "float16, bfloat16, float32 or float64">,
    Option<"exempt", "exempt", "std::string", "",
           "A regular expression; nodes whose names contain a match keep their types">,
    ReportOption,
  ];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def NarrowInt64Pass : Pass<"tg-narrow-int64", "::mlir::func::FuncOp"> {
  let summary = "Compute in int32 what is known to fit";
  let description = [{
    Expects typed `tg` ops. The signature stays as it is, and each call checks
    that its int64 inputs fit in 32 bits. From there, ranges show which tensors
    can be int32 with the same meaning.
  }];
  let options = [ReportOption];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def CheckNumericsPass : Pass<"tg-check-numerics", "::mlir::func::FuncOp"> {
  let summary = "Fail a call at the first node that gives NaN or infinity";
  let description = [{
    Expects typed `tg` ops. Checks each input, and each result of floats or
    complex numbers that an op with another location uses. The error gives the
    node, the index, and the trip of each loop around it.
  }];
  let options = [ReportOption];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

defvar MemoryOption = Option<"memory", "memory", "std::string", [{"linear"}],
                             "How a gradient's memory grows with a loop's trips: linear or sqrt">;

def GradPass : Pass<"tg-grad", "::mlir::func::FuncOp"> {
  let summary = "Differentiate in reverse mode";
  let description = [{
    Expects typed `tg` ops. Replaces each `tg.gradient` by the ops that compute
    it, and leaves none of the ops that mark derivatives.

    With `inputs`, or if it has no `tg.gradient`, the function must have one
    output, a scalar. It then returns that, and its gradient for each of the
    inputs, which by default are all that hold floats or complex numbers.

    ```mlir
    // Before
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %y = tg.sin %x : tensor<f32>
      return %y : tensor<f32>
    }
    // After
    func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
      %y = tg.sin %x : tensor<f32>
      %slope = tg.cos %x : tensor<f32>
      %dx = tg.mul %one, %slope : tensor<f32>
      return %y, %dx : tensor<f32>, tensor<f32>
    }
    ```
  }];
  let options = [
    ListOption<"inputs", "inputs", "std::string",
               "Arguments to differentiate by, each a tg.name or else a number">,
    MemoryOption,
  ];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def ExpandGradientsPass
    : Pass<"graft-expand-gradients", "::mlir::func::FuncOp"> {
  let summary = "Compute the gradients that a function asks for";
  let description = [{
    As `--tg-grad`, but it never changes the function's results. Internal.
  }];
  let options = [MemoryOption];
  let dependentDialects = ["::mlir::graft::tg::TGDialect"];
}

def SinkListUpdatesPass
    : Pass<"graft-sink-list-updates", "::mlir::func::FuncOp"> {
  let summary = "Update each list after its other uses";
  let description = [{
    A graph does not order a list's readers and its update, but an update that
    comes first must copy the list. Internal.
  }];
}

#endif // GRAFT_DIALECT_TG_TRANSFORMS_PASSES_TD
