// RUN: graft-opt %s --graft-host-to-llvm=part-length=4 | FileCheck %s
// RUN: graft-opt %s --graft-host-to-llvm | FileCheck %s --check-prefix=WHOLE

// CHECK-LABEL: llvm.func @entry0(
// CHECK: llvm.call @entry0_part0
// CHECK: llvm.cond_br
// CHECK: llvm.call @entry0_part1
// CHECK: llvm.func @entry0_part0({{.*}}noinline
// WHOLE-NOT: _part
func.func @main(%x: !kernel.array<1xf32>) -> !kernel.array<1xf32> attributes {graft.signature = (tensor<f32>) -> tensor<f32>} {
  %v = kernel.load %x[] in [] : !kernel.array<1xf32>
  %y = kernel.from_elements %v : (f32) -> !kernel.array<1xf32>
  return %y : !kernel.array<1xf32>
}
