// RUN: graft-opt %s --graft-split-complex | FileCheck %s

// CHECK-LABEL: @ports_hold_pairs
// CHECK-SAME: (%arg0: tensor<?x2xf32> {tg.name = "z"}, %arg1: tensor<?xf32> {tg.name = "x"}) -> tensor<?x2xf32>
// CHECK-SAME: graft.signature = (tensor<?xcomplex<f32>>, tensor<?xf32>) -> tensor<?xcomplex<f32>>
// CHECK-NOT: complex
// CHECK: tg.concat {{.*}} along 1
func.func @ports_hold_pairs(%z: tensor<?xcomplex<f32>> {tg.name = "z"}, %x: tensor<?xf32> {tg.name = "x"}) -> tensor<?xcomplex<f32>> {
  %y = tg.imag %z : tensor<?xcomplex<f32>> -> tensor<?xf32>
  %w = tg.complex %x, %y : tensor<?xf32>, tensor<?xf32> -> tensor<?xcomplex<f32>>
  return %w : tensor<?xcomplex<f32>>
}

// CHECK-LABEL: @an_unused_part_is_not_computed
// CHECK-NEXT: %[[XX:.*]] = tg.mul %arg0, %arg0
// CHECK-NEXT: %[[YY:.*]] = tg.mul %arg1, %arg1
// CHECK-NEXT: %[[RE:.*]] = tg.sub %[[XX]], %[[YY]]
// CHECK-NEXT: return %[[RE]]
func.func @an_unused_part_is_not_computed(%x: tensor<4xf64>, %y: tensor<4xf64>) -> tensor<4xf64> {
  %z = tg.complex %x, %y : tensor<4xf64>, tensor<4xf64> -> tensor<4xcomplex<f64>>
  %w = tg.mul %z, %z : tensor<4xcomplex<f64>>
  %re = tg.real %w : tensor<4xcomplex<f64>> -> tensor<4xf64>
  return %re : tensor<4xf64>
}

// CHECK-LABEL: @a_loop_carries_both_parts
// CHECK: tg.while (%{{.*}} = %{{.*}} : tensor<f32>, %{{.*}} = %{{.*}} : tensor<f32>)
// CHECK: tg.yield %{{.*}}, %{{.*}} : tensor<f32>, tensor<f32>
func.func @a_loop_carries_both_parts(%start: tensor<complex<f32>>) -> tensor<complex<f32>> {
  %one = tg.constant dense<(1.0, 0.0)> : tensor<complex<f32>>
  %last = tg.while (%z = %start : tensor<complex<f32>>) {
    %more = tg.compare ne %z, %one : tensor<complex<f32>>, tensor<complex<f32>> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %w = tg.mul %z, %z : tensor<complex<f32>>
    tg.yield %w : tensor<complex<f32>>
  }
  return %last : tensor<complex<f32>>
}
