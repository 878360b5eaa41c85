// RUN: graft-opt %s --graft-vulkan-pass-scalars | FileCheck %s

// CHECK-LABEL: @chooses_among_scalars
// CHECK: kernel.generate
// CHECK-NOT: kernel.load
// CHECK: arith.select %{{.*}}, %arg1, %arg0 : f32
func.func @chooses_among_scalars(%x: f32, %y: f32, %n: index) -> !kernel.array<?xf32> {
  %c2 = arith.constant 2 : index
  %pair = kernel.from_elements %x, %y : (f32, f32) -> !kernel.array<2xf32>
  %rows = kernel.generate [%n, %c2] -> !kernel.array<?xf32> {
  ^bb0(%i: index, %j: index):
    %element = kernel.load %pair[%j] in [%c2] : !kernel.array<2xf32>
    kernel.yield %element : f32
  }
  return %rows : !kernel.array<?xf32>
}
