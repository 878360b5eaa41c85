// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @one_row
// CHECK-SAME: -> tensor<3xf32>
// CHECK-NOT: tg.assert
// CHECK: %[[ROW:.*]] = tg.select
// CHECK-NEXT: tg.slice %arg0 starts [%[[ROW]], 0] sizes [1, 3] strides [1, 1]
func.func @one_row(%x: tensor<?x3xf32>, %i: tensor<1xi32>) -> tensor<*xf32> {
  %one = tg.constant dense<1> : tensor<1xi32>
  %y = tg.node StridedSlice "y"(%x, %i, %i, %one) {shrink_axis_mask = 1} : (tensor<?x3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @ellipsis_new_axis_and_reversal
// CHECK-SAME: -> tensor<?x1x2xf32>
// CHECK: %[[N:.*]] = tg.dim %arg0, 0
// CHECK: tg.slice %arg0 starts [0, 2] sizes [%[[N]], 2] strides [1, -2]
func.func @ellipsis_new_axis_and_reversal(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %zeros = tg.constant dense<0> : tensor<3xi32>
  %steps = tg.constant dense<[1, 1, -2]> : tensor<3xi32>
  %y = tg.node StridedSlice "y"(%x, %zeros, %zeros, %steps) {begin_mask = 4, ellipsis_mask = 1, end_mask = 4, new_axis_mask = 2} : (tensor<?x3xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @stride_at_run_time
// CHECK: tg.assert %{{.*}}, "a stride must not be 0"
// CHECK: tg.slice {{.*}} strides [%{{.*}}, 1]
func.func @stride_at_run_time(%x: tensor<?x3xf32>, %i: tensor<1xi32>) -> tensor<*xf32> {
  %y = tg.node StridedSlice "y"(%x, %i, %i, %i) : (tensor<?x3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @too_many_subscripts(%x: tensor<?xf32>, %i: tensor<2xi32>) -> tensor<*xf32> {
  // expected-error @+1 {{cannot apply 2 subscripts to a tensor of rank 1}}
  %y = tg.node StridedSlice "y"(%x, %i, %i, %i) : (tensor<?xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @split_checks_the_size
// CHECK: tg.assert %{{.*}}, "cannot split an axis of size {} into 2 equal parts"
func.func @split_checks_the_size(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %axis = tg.constant dense<0> : tensor<i32>
  %a, %b = tg.node Split "a"(%axis, %x) {num_split = 2} : (tensor<i32>, tensor<?x3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %a : tensor<*xf32>
}

// -----

func.func @split_never_fits(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %axis = tg.constant dense<-1> : tensor<i32>
  // expected-error @+1 {{cannot split an axis of size 3 into 2 equal parts}}
  %a, %b = tg.node Split "a"(%axis, %x) {num_split = 2} : (tensor<i32>, tensor<?x3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %a : tensor<*xf32>
}

// -----

// CHECK-LABEL: @split_infers_a_size
// CHECK-SAME: -> tensor<?x2xf32>
func.func @split_infers_a_size(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %axis = tg.constant dense<1> : tensor<i32>
  %sizes = tg.constant dense<[-1, 1]> : tensor<2xi32>
  %a, %b = tg.node SplitV "a"(%x, %sizes, %axis) {num_split = 2} : (tensor<?x3xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %a : tensor<*xf32>
}

// -----

func.func @axis_at_run_time(%x: tensor<?x3xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  // expected-error @+1 {{input 'axis' of ConcatV2 must be known at compile time}}
  %y = tg.node ConcatV2 "y"(%x, %x, %axis) {N = 2} : (tensor<?x3xf32>, tensor<?x3xf32>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @pad
// CHECK: low [0, 2] high [1, 3] : tensor<?x3xf32> -> tensor<?x8xf32>
func.func @pad(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %amounts = tg.constant dense<[[0, 1], [2, 3]]> : tensor<2x2xi32>
  %y = tg.node Pad "y"(%x, %amounts) : (tensor<?x3xf32>, tensor<2x2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @gather_counts_from_the_end
// CHECK: tg.gather %arg0[%arg1] along 1 batch_dims 1
func.func @gather_counts_from_the_end(%x: tensor<?x3xf32>, %i: tensor<?x5xi64>) -> tensor<*xf32> {
  %axis = tg.constant dense<-1> : tensor<i32>
  %y = tg.node GatherV2 "y"(%x, %i, %axis) {batch_dims = -1} : (tensor<?x3xf32>, tensor<?x5xi64>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @one_hot
// CHECK-SAME: -> tensor<3x?xf32>
// CHECK{LITERAL}: dense<[[0], [1], [2]]>
func.func @one_hot(%i: tensor<?xi32>, %on: tensor<f32>, %off: tensor<f32>) -> tensor<*xf32> {
  %depth = tg.constant dense<3> : tensor<i32>
  %y = tg.node OneHot "y"(%i, %depth, %on, %off) {axis = 0} : (tensor<?xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
