// Internal passes that both targets share, in the order that they run.

#ifndef GRAFT_KERNELS_PASSES_TD
#define GRAFT_KERNELS_PASSES_TD

include "mlir/Pass/PassBase.td"

def PlaceScalarsPass : Pass<"graft-place-scalars", "::mlir::func::FuncOp"> {
  let summary = "Turn small arrays into scalars of the host program";
  let description = [{
    Unrolls each kernel that is small, statically sized and reads nothing that
    a device computed, and passes such arrays through `scf.while` and `scf.if`
    element by element. Kernels that only check such data become host loops.
    Every kernel that is left runs on the target.
  }];
  let options = [
    Option<"maxElements", "max-elements", "int64_t", "16",
           "The most elements that an array of host scalars may have">,
    Option<"separateDevice", "separate-device", "bool", "false",
           "Whether the host must wait to read what a kernel wrote">,
  ];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def FusePass : Pass<"graft-fuse", "::mlir::func::FuncOp"> {
  let summary = "Inline kernels into the kernels that read them";
  let description = [{
    Inlines a producer where that saves a pass over memory and repeats little
    work. Expects canonical kernels. Afterwards a kernel has at most one
    reduction per element, or else any number per row.
  }];
  let options = [
    Option<"rows", "rows", "bool", "false",
           "Also inline values that a kernel reads once for each row">,
    Option<"padding", "padding", "bool", "false",
           "Also let windows read around their padding, and never store it">,
    Option<"wideViews", "wide-views", "bool", "false",
           "Take an array that is padded, or cast to a wider float, for a view">,
  ];
}

def KeepRowsPass : Pass<"graft-keep-rows", "::mlir::func::FuncOp"> {
  let summary = "Compute a row in the kernel that reads it several times";
  let description = [{
    Turns a kernel into a `kernel.row` of its one consumer, if their rows match
    and are short. So a normalisation or a softmax takes one pass over memory,
    and computes nothing twice.
  }];
  let options = [
    Option<"recompute", "recompute", "bool", "false",
           "Compute an element wherever it is read instead, as suits a GPU">,
  ];
}

def CollapseAxesPass : Pass<"graft-collapse-axes", "::mlir::func::FuncOp"> {
  let summary = "Merge adjacent axes that every load walks together";
  let description = [{
    Makes inner loops long and index arithmetic short. An elementwise kernel
    without broadcasts ends with one axis.
  }];
}

def EmulateNarrowFloatsPass
    : Pass<"graft-emulate-narrow-floats", "::mlir::func::FuncOp"> {
  let summary = "Hold float16 and bfloat16 as 16-bit integers";
  let description = [{
    Expects narrow floats to be only moved, or cast to and from float32, and
    writes those casts out. SPIR-V has no bfloat16, a device may round or flush
    float16 as it likes, and LLVM would call routines that libgcc lacks.
  }];
  let dependentDialects = ["::mlir::math::MathDialect"];
}

def ExpandMathPass : Pass<"graft-expand-math", "::mlir::func::FuncOp"> {
  let summary = "Rewrite elementary functions as arithmetic";
  let description = [{
    Gives both targets and the host the same definition of each function.
    Expects scalar `f32` and `f64`, and refuses other types. Leaves no elementary
    `math` function and no `arith.remf`, and adds no loops. Rare arguments, such
    as large angles, are handled in an `scf.if`.
  }];
  let dependentDialects = ["::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def CountReferencesPass
    : Pass<"graft-count-references", "::mlir::func::FuncOp"> {
  let summary = "Release each array after its last use";
  let description = [{
    Adds `kernel.retain` and `kernel.release`. Loops, branches and returns take
    over a reference, so no array is ever copied to cross a region's edge.
    Arguments and constants are borrowed. Nothing may move or fold array ops
    afterwards.
  }];
  let options = [
    Option<"stackBytes", "stack-bytes", "int64_t", "0",
           "How much of the stack small arrays that do not escape may take">,
  ];
}

#endif // GRAFT_KERNELS_PASSES_TD
