// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels -o %t
// RUN: graft-opt %t --graft-place-scalars --canonicalize | FileCheck %s --check-prefixes=CHECK,SHARED
// RUN: graft-opt %t --graft-place-scalars=separate-device --canonicalize | FileCheck %s --check-prefixes=CHECK,DEVICE
// RUN: graft-opt %t --graft-place-scalars=max-elements=0 --canonicalize | FileCheck %s --check-prefix=NONE

// CHECK-LABEL: @small_state_is_scalars
// CHECK-NOT: kernel.generate
// CHECK: scf.while {{.*}} : (f32, f32) -> (f32, f32)
// CHECK-NOT: kernel.generate
// CHECK: kernel.from_elements
// NONE-LABEL: @small_state_is_scalars
// NONE: scf.while {{.*}} : (!kernel.array<2xf32>
// NONE: kernel.generate
func.func @small_state_is_scalars(%x: tensor<2xf32>, %limit: tensor<f32>) -> tensor<2xf32> {
  %y = tg.while (%v = %x : tensor<2xf32>) {
    %sum = tg.reduce sum %v along [0] : tensor<2xf32> -> tensor<f32>
    %go = tg.compare lt %sum, %limit : tensor<f32>, tensor<f32> -> tensor<i1>
    tg.condition %go : tensor<i1>
  } do {
    %w = tg.mul %v, %v : tensor<2xf32>
    tg.yield %w : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @what_a_device_computed_stays_there
// SHARED: scf.while {{.*}} : (f32) -> f32
// DEVICE: scf.while {{.*}} : (!kernel.array<1xf32>) -> !kernel.array<1xf32>
// CHECK: kernel.reduce
// SHARED-NOT: kernel.generate
// DEVICE: kernel.generate []
// CHECK: arith.addf
func.func @what_a_device_computed_stays_there(%x: tensor<?xf32>, %start: tensor<f32>, %go: tensor<i1>) -> tensor<f32> {
  %y = tg.while (%v = %start : tensor<f32>) {
    tg.condition %go : tensor<i1>
  } do {
    %sum = tg.reduce sum %x along [0] : tensor<?xf32> -> tensor<f32>
    %w = tg.add %v, %sum : tensor<f32>
    tg.yield %w : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @an_input_is_checked_on_the_host
// CHECK: scf.for
// CHECK: kernel.check
// CHECK: kernel.generate
func.func @an_input_is_checked_on_the_host(%table: tensor<9xf32>, %ids: tensor<?xi32>) -> tensor<?xf32> {
  %y = tg.gather %table[%ids] along 0 : tensor<9xf32>, tensor<?xi32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}
