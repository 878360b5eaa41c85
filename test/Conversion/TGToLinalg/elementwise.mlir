// RUN: graft-opt %s --graft-tg-to-linalg --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @equal_sizes_need_no_broadcast
// CHECK-NOT: kernel.check
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : tensor<?xf32>)
// CHECK: math.exp
// CHECK-NOT: kernel.check
// CHECK: linalg.generic {{.*}} ins(%{{.*}}, %{{.*}} : tensor<?xf32>, tensor<?xf32>)
// CHECK: arith.addf
func.func @equal_sizes_need_no_broadcast(%x: tensor<?xf32>) -> tensor<?xf32> {
  %e = tg.exp %x : tensor<?xf32>
  %y = tg.add %e, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unrelated_sizes_broadcast_at_run_time
// CHECK: kernel.check %{{.*}}, "the shapes [{}] and [{}] do not broadcast"
// CHECK: linalg.generic
// CHECK: %[[AT:.*]] = arith.select
// CHECK: tensor.extract %arg0[%[[AT]]]
func.func @unrelated_sizes_broadcast_at_run_time(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = tg.mul %x, %y : tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

// CHECK-LABEL: @signedness_moves_into_the_ops
// CHECK-SAME: tensor<4xi8>
// CHECK-SAME: graft.inputs = ["x:0"]
// CHECK-SAME: graft.results = ["output0"]
// CHECK-SAME: graft.signature = (tensor<4xui8>) -> tensor<4xui8>
// CHECK: arith.divui
// CHECK: kernel.check %{{.*}}, "integer division by zero"
func.func @signedness_moves_into_the_ops(%x: tensor<4xui8> {tg.name = "x:0"}) -> tensor<4xui8> {
  %y = tg.div %x, %x : tensor<4xui8>
  return %y : tensor<4xui8>
}

// -----

// expected-error @+1 {{cannot compile tensors of 'f128'}}
func.func @unsupported_type(%x: tensor<4xf128>) -> tensor<4xf128> {
  return %x : tensor<4xf128>
}

// -----

// expected-error @+1 {{it must be a tensor of known rank}}
func.func @unknown_rank(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

func.func @foreign_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{only typed tg ops can be lowered}}
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: @a_broadcast_is_checked_once
// CHECK: do not broadcast
// CHECK-NOT: do not broadcast
func.func @a_broadcast_is_checked_once(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %a = tg.mul %x, %y : tensor<?xf32>
  %b = tg.add %a, %x : tensor<?xf32>
  %c = tg.sub %y, %b : tensor<?xf32>
  return %c : tensor<?xf32>
}
