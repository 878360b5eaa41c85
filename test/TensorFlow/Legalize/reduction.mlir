// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @keep_dims
// CHECK-SAME: -> tensor<?x1xf32>
// CHECK: tg.reduce max %arg0 along [1]
func.func @keep_dims(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %axis = tg.constant dense<-1> : tensor<i32>
  %y = tg.node Max "y"(%x, %axis) {keep_dims = true} : (tensor<?x3xf32>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @integer_mean_sums_in_64_bits
// CHECK: tg.reduce sum {{.*}} -> tensor<i64>
// CHECK: tg.div
func.func @integer_mean_sums_in_64_bits(%x: tensor<?xi8>) -> tensor<*xi8> {
  %axis = tg.constant dense<0> : tensor<i32>
  %y = tg.node Mean "y"(%x, %axis) : (tensor<?xi8>, tensor<i32>) -> tensor<*xi8>
  return %y : tensor<*xi8>
}

// -----

func.func @repeated_axis(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %axes = tg.constant dense<[1, -1]> : tensor<2xi32>
  // expected-error @+1 {{input 'reduction_indices' of Sum names axis 1 twice}}
  %y = tg.node Sum "y"(%x, %axes) : (tensor<?x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @axis_past_rank(%x: tensor<?x3xf32>) -> tensor<*xi64> {
  %axis = tg.constant dense<2> : tensor<i32>
  // expected-error @+1 {{axis 2 is out of range for rank 2; use an axis in [-2, 2)}}
  %y = tg.node ArgMax "y"(%x, %axis) : (tensor<?x3xf32>, tensor<i32>) -> tensor<*xi64>
  return %y : tensor<*xi64>
}

// -----

// CHECK-LABEL: @narrow_softmax_computes_in_f32
// CHECK: tg.reduce max {{.*}} -> tensor<f32>
// CHECK: tg.exp
// CHECK: tg.reduce sum
// CHECK: tg.cast {{.*}} to tensor<?xf16>
func.func @narrow_softmax_computes_in_f32(%x: tensor<?xf16>) -> tensor<*xf16> {
  %y = tg.node Softmax "y"(%x) : (tensor<?xf16>) -> tensor<*xf16>
  return %y : tensor<*xf16>
}

// -----

// CHECK-LABEL: @batch_norm_folds
// CHECK-DAG: %[[FACTOR:.*]] = tg.constant dense<[2.000000e+00, 4.000000e+00]>
// CHECK-DAG: %[[CENTRED:.*]] = tg.sub %arg0
// CHECK-NEXT: %[[SCALED:.*]] = tg.mul %[[CENTRED]], %[[FACTOR]]
// CHECK-NEXT: tg.add %[[SCALED]]
func.func @batch_norm_folds(%x: tensor<?x?x?x2xf32>) -> tensor<*xf32> {
  %scale = tg.constant dense<[4.0, 8.0]> : tensor<2xf32>
  %one = tg.constant dense<1.0> : tensor<2xf32>
  %variance = tg.constant dense<3.0> : tensor<2xf32>
  %y, %m, %v, %r1, %r2 = tg.node FusedBatchNorm "y"(%x, %scale, %one, %one, %variance) {epsilon = 1.0 : f32, is_training = false} : (tensor<?x?x?x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  return %y : tensor<*xf32>
}
