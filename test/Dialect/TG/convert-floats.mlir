// RUN: graft-opt %s --tg-convert-floats=type=float16 --canonicalize | FileCheck %s
// RUN: graft-opt %s --tg-convert-floats='type=bfloat16 exempt=^dense$' | FileCheck %s --check-prefix=EXEMPT
// RUN: not graft-opt %s --tg-convert-floats=type=half 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: 'half' is not float16, bfloat16, float32 or float64

// CHECK-LABEL: @layer(%arg0: tensor<?x2xf32>) -> tensor<?x2xf32>
// CHECK: tg.constant {{.*}} : tensor<2x2xf16>
// CHECK: tg.matmul {{.*}} -> tensor<?x2xf16>
// CHECK: tg.tanh {{.*}} : tensor<?x2xf16>
// CHECK: tg.cast {{.*}} to tensor<?x2xf32>
// EXEMPT: tg.matmul {{.*}} -> tensor<?x2xf32>
func.func @layer(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = tg.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %y = tg.matmul %x, %w : tensor<?x2xf32>, tensor<2x2xf32> -> tensor<?x2xf32> loc("dense")
  %z = tg.tanh %y : tensor<?x2xf32>
  return %z : tensor<?x2xf32>
}

// CHECK-LABEL: @a_norm_and_a_mask_stay_wide
// CHECK-NOT: f16
func.func @a_norm_and_a_mask_stay_wide(%x: tensor<?xf32>) -> (tensor<f32>, tensor<?xf32>) {
  %squares = tg.mul %x, %x : tensor<?xf32>
  %sum = tg.reduce sum %squares along [0] : tensor<?xf32> -> tensor<f32>
  %norm = tg.sqrt %sum : tensor<f32>
  %mask = tg.constant dense<-1.0e9> : tensor<f32>
  %masked = tg.add %x, %mask : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %norm, %masked : tensor<f32>, tensor<?xf32>
}

// CHECK-LABEL: @a_counter_stays_wide
// CHECK: tg.while (%{{.*}} : tensor<f32>, %{{.*}} : tensor<4xf16>)
func.func @a_counter_stays_wide(%t: tensor<f32>, %x: tensor<4xf32>, %go: tensor<i1>) -> (tensor<f32>, tensor<4xf32>) {
  %r:2 = tg.while (%i = %t : tensor<f32>, %v = %x : tensor<4xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %j = tg.add %i, %t : tensor<f32>
    %w = tg.sin %v : tensor<4xf32>
    tg.yield %j, %w : tensor<f32>, tensor<4xf32>
  }
  return %r#0, %r#1 : tensor<f32>, tensor<4xf32>
}
