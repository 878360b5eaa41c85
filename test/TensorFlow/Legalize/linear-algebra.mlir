// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @transposed
// CHECK-SAME: -> tensor<3x3xf32>
// CHECK: %[[T:.*]] = tg.transpose %arg0 by [1, 0]
// CHECK: tg.matmul %[[T]], %arg0
func.func @transposed(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node MatMul "y"(%x, %x) {transpose_a = true} : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @batches(%x: tensor<2x3x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{input 'a' of MatMul must have rank 2 but has the shape [2, 3, 3]}}
  %y = tg.node MatMul "y"(%x, %x) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @first_version_does_not_broadcast
// CHECK: tg.assert %{{.*}}, "the batch sizes {} and {} differ"
func.func @first_version_does_not_broadcast(%x: tensor<?x3x3xf32>, %z: tensor<2x3x3xf32>) -> tensor<*xf32> {
  %y = tg.node BatchMatMul "y"(%x, %z) : (tensor<?x3x3xf32>, tensor<2x3x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
