// Internal passes between the phases that both targets share.

#ifndef GRAFT_CONVERSION_PASSES_TD
#define GRAFT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandFFTPass : Pass<"graft-expand-fft", "::mlir::func::FuncOp"> {
  let summary = "Write Fourier transforms as products by small matrices";
  let description = [{
    Leaves no `tg.fft`. A static length gives a fixed chain of stages, and any
    other a loop. A length with a prime factor above 32 becomes a convolution.
  }];
}

def SplitComplexPass : Pass<"graft-split-complex", "::mlir::func::FuncOp"> {
  let summary = "Compute complex tensors as two real ones";
  let description = [{
    Expects typed `tg` ops other than `tg.fft`, and leaves no complex type. The
    function's own inputs and results get a last axis of 2 instead, and it keeps
    its first type in the attribute `graft.signature`.
  }];
}

def WidenNarrowFloatsPass
    : Pass<"graft-widen-narrow-floats", "::mlir::func::FuncOp"> {
  let summary = "Compute float16 and bfloat16 ops in float32";
  let description = [{
    Expects typed `tg` ops. Each op's result is rounded once, as in TensorFlow,
    so sums accumulate in float32. Narrow floats are then only moved, or cast
    to and from float32.
  }];
}

def HoistInvariantsPass : Pass<"graft-hoist-invariants", "::mlir::func::FuncOp"> {
  let summary = "Move work that every trip repeats in front of its loop";
  let description = [{
    Expects typed `tg` ops. What moves may fail, so it goes with the loop into a
    `tg.if` on the loop's first condition. A loop whose condition has effects
    stays as it is.
  }];
}

def HoistProjectionsPass
    : Pass<"graft-hoist-projections", "::mlir::func::FuncOp"> {
  let summary = "Multiply a recurrence's whole input in front of its loop";
  let description = [{
    Expects typed `tg` ops. In a loop that counts along `xs`, `xs[t] @ w` becomes
    `(xs @ w)[t]`, whose product `--graft-hoist-invariants` then moves out. One
    tall product reads `w` once, where many thin ones read it on every trip.
  }];
}

def StackSmallElementsPass
    : Pass<"graft-stack-small-elements", "::mlir::func::FuncOp"> {
  let summary = "Keep a small tensor of each trip in a tensor, not in a list";
  let description = [{
    For a list that gains one element on each trip and is then only read, as
    those of a gradient are. The rows of a growing tensor need no buffers of
    their own. On Vulkan they would leave the host, so this is for the CPU.
  }];
}

def LeadWithGrowthPass : Pass<"graft-lead-with-growth", "::mlir::func::FuncOp"> {
  let summary = "Carry a growing tensor with its growing axis outermost";
  let description = [{
    Expects typed `tg` ops. Only along that axis can a concatenation append in
    place. Readers get a transpose, which fusion turns into indexing.
  }];
}

def TGToLinalgPass : Pass<"graft-tg-to-linalg", "::mlir::func::FuncOp"> {
  let summary = "Lower typed tg ops to linalg and scf on tensors";
  let description = [{
    Expects ranked `tg` ops that compute in no narrow float.
    Leaves `linalg`, `tensor`, `scf`, `arith` and
    `math` over signless types, with a `kernel.check` for each thing that
    TensorFlow checks at run time, and a `kernel.routine` for what linalg cannot
    say. The function keeps its first type in the attribute `graft.signature`.

    Sizes that are known to be equal are the same SSA value, also across the
    trips of a loop.
  }];
  let options = [
    Option<"indexBits", "index-bits", "int64_t", "64",
           "The width of the target's indices, which every tensor must fit">,
    Option<"winograd", "winograd", "bool", "false",
           "Use Winograd's algorithm for the convolutions that gain from it">,
    Option<"gpu", "gpu", "bool", "false",
           "Scan, sort and scatter in several passes of short invocations">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::graft::kernel::KernelDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

def LinalgToKernelsPass
    : Pass<"graft-linalg-to-kernels", "::mlir::func::FuncOp"> {
  let summary = "Rewrite linalg on tensors as kernels on flat arrays";
  let description = [{
    Makes one `kernel.generate` of each linalg op. Wherever a tensor crosses
    the edge of a function or a region, its sizes travel beside it: a function
    takes and returns all its arrays, then all their sizes, but for the 2 of a
    complex input or result.
  }];
  let dependentDialects = ["::mlir::graft::kernel::KernelDialect"];
}

#endif // GRAFT_CONVERSION_PASSES_TD
