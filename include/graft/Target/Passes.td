// Internal passes of the back ends.

#ifndef GRAFT_TARGET_PASSES_TD
#define GRAFT_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar VectorBytesOption = Option<"vectorBytes", "vector-bytes", "int64_t", "32",
                                  "The width of a vector register">;

def CPUUnrollWindowsPass
    : Pass<"graft-cpu-unroll-windows", "::mlir::func::FuncOp"> {
  let summary = "Write out the terms of small windows";
  let description = [{
    Depthwise convolutions and pools share too little between rows to gain from
    a tile. Unrolled, they are elementwise kernels along the channels.
  }];
}

def CPUSplitReductionsPass
    : Pass<"graft-cpu-split-reductions", "::mlir::func::FuncOp"> {
  let summary = "Split long reductions with few results, for the threads' sake";
  let description = [{
    The parts depend on the sizes alone, so the number of threads still does not
    change a result's bits.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def CPUTilePass : Pass<"graft-cpu-tile", "::mlir::ModuleOp"> {
  let summary = "Choose register tiles, and pack operands for them";
  let description = [{
    Gives the attribute `graft.tile` to each kernel whose elements have a
    reduction, and `graft.dot` too if that is best vectorized along its terms
    rather than across results.
    The operand that a product's rows share is laid out in panels as wide as
    the tile, here if it is a constant, and otherwise by a new kernel, in
    front of the loops that do not change it.
  }];
  let options = [
    VectorBytesOption,
    Option<"vectorRegisters", "vector-registers", "int64_t", "16",
           "The number of vector registers">,
  ];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def KernelsToCPUPass : Pass<"graft-kernels-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Make a vectorized function of each kernel";
  let description = [{
    Expects counted references. Replaces each kernel with `kernel.alloc` and
    `kernel.run`. Tails are masked, so no size needs a scalar loop.
  }];
  let options = [VectorBytesOption];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def RoutinesToCPUPass : Pass<"graft-routines-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Make a function of each routine that runs on the CPU";
  let description = [{
    Expects counted references. Replaces each such routine with the buffers that
    it writes and a `kernel.run`. Its loops are left for LLVM to vectorize.
  }];
  let options = [
    Option<"separateDevice", "separate-device", "bool", "false",
           "Take only `host` routines, and fetch the arrays that they read">,
  ];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect"];
}

def VulkanPlanPass : Pass<"graft-vulkan-plan", "::mlir::func::FuncOp"> {
  let summary = "Choose how each kernel with reductions is laid over a GPU";
  let description = [{
    Gives a kernel `graft.tile`, `graft.by_rows` or `graft.along_terms`, or
    leaves it to be computed by elements. Splits a reduction in two stages where
    it has few results, or would keep an invocation long: GPUs have watchdogs,
    and lavapipe silently ends a shader's loops after 65,535 trips. Where sizes
    are not known, the host chooses at run time.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def VulkanPassScalarsPass
    : Pass<"graft-vulkan-pass-scalars", "::mlir::func::FuncOp"> {
  let summary = "Give kernels the host's scalars themselves, not arrays of them";
  let description = [{
    Scalars go with the dispatch, where an array would need an upload.
  }];
}

def KernelsToGPUPass : Pass<"graft-kernels-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Make a compute shader of each kernel";
  let description = [{
    Expects counted references. Replaces each kernel or routine with its buffers
    and `kernel.dispatch`, and adds a `gpu.module` and a `kernel.shader` for it.
    A host load of what a shader may have written becomes `kernel.read`.
  }];
  let dependentDialects = [
    "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::spirv::SPIRVDialect", "::mlir::vector::VectorDialect",
  ];
}

def VulkanEmulateTypesPass
    : Pass<"graft-vulkan-emulate-types", "::mlir::ModuleOp"> {
  let summary = "Rewrite shaders without the types that the device lacks";
  let description = [{
    Emulates the types in the module's `tg.device_lacks`, and leaves the layout
    of buffers as it is. It is an error to compute in a float64 that is lacking.
  }];
  let dependentDialects = [
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::spirv::SPIRVDialect",
  ];
}

def GPUToSPIRVPass : Pass<"graft-gpu-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Compile each shader to SPIR-V";
  let description = [{
    Moves each `gpu.module` into its `kernel.shader` as a binary, which
    SPIRV-Tools has validated.
  }];
  let dependentDialects = ["::mlir::spirv::SPIRVDialect"];
}

def HostToLLVMPass : Pass<"graft-host-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower the host program and CPU kernels to the LLVM dialect";
  let description = [{
    Gives each function that has a `graft.signature` the runtime's calling
    convention, and lists the weights in the module's `graft.constants`.
  }];
  let options = [
    Option<"partLength", "part-length", "unsigned", "2000",
           "How many ops go into each function that a very long block is cut into">,
  ];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect",
  ];
}

#endif // GRAFT_TARGET_PASSES_TD
