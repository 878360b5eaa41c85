// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @captured_axis_stays_constant
// CHECK-NEXT: tg.while (%{{[a-z0-9]*}} = %arg1 : tensor<2x3xf32> as tensor<?x3xf32>) {
// CHECK: along 0
func.func @captured_axis_stays_constant(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<*xf32> {
  %zero = tg.node Const "zero"() {value = dense<0> : tensor<i32>} : () -> tensor<*xi32>
  %r:2 = tg.while (%axis = %zero : tensor<*xi32>, %v = %x : tensor<2x3xf32> as tensor<*xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %same = tg.node Identity "same"(%axis) : (tensor<*xi32>) -> tensor<*xi32>
    %w = tg.node ConcatV2 "w"(%v, %v, %axis) {N = 2} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    tg.yield %same, %w : tensor<*xi32>, tensor<*xf32>
  }
  return %r#1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @any_tensor_is_a_condition
// CHECK: %[[NONZERO:.*]] = tg.compare ne {{.*}} : tensor<f32>, tensor<f32>
// CHECK-NEXT: tg.condition %[[NONZERO]]
// CHECK: %[[N:.*]] = tg.dim %arg1, 0
// CHECK-NEXT: %[[FILLED:.*]] = tg.compare ne %[[N]]
// CHECK-NEXT: tg.if %[[FILLED]]
func.func @any_tensor_is_a_condition(%x: tensor<f32>, %v: tensor<?xf32>) -> tensor<f32> {
  %r = tg.while (%u = %x : tensor<f32>) {
    tg.condition %u : tensor<f32>
  } do {
    %w = tg.if %v : tensor<?xf32> -> tensor<f32> {
      tg.yield %u : tensor<f32>
    } else {
      tg.yield %x : tensor<f32>
    }
    tg.yield %w : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// CHECK-LABEL: @untaken_branch_may_not_fit
// CHECK-NEXT: return %arg0
func.func @untaken_branch_may_not_fit(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %p = tg.node Const "p"() {value = dense<false> : tensor<i1>} : () -> tensor<*xi1>
  %r = tg.if %p : tensor<*xi1> -> tensor<*xf32> {
    %y = tg.node MatMul "y"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    tg.yield %y : tensor<*xf32>
  } else {
    tg.yield %x : tensor<2x3xf32>
  }
  return %r : tensor<*xf32>
}

// -----

// CHECK-LABEL: @filler_takes_the_other_branchs_type
// CHECK-SAME: -> tensor<?x3xf32>
// CHECK-NOT: tg.node
// CHECK: tg.yield %{{.*}} : tensor<0x3xf32>
func.func @filler_takes_the_other_branchs_type(%p: tensor<i1>, %x: tensor<?x3xf32>) -> tensor<*xf32> {
  %r = tg.if %p : tensor<i1> -> tensor<*xf32> {
    %unread = tg.node FakeParam "unread"() : () -> tensor<*xf32>
    tg.yield %unread : tensor<*xf32>
  } else {
    tg.yield %x : tensor<?x3xf32>
  }
  return %r : tensor<*xf32>
}

// -----

func.func @error_in_a_body_is_reported_once(%p: tensor<i1>, %x: tensor<3xf32>) {
  %r = tg.while (%v = %x : tensor<3xf32> as tensor<*xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    // expected-error @+1 {{must have rank 2 but has the shape [3]}}
    %w = tg.node MatMul "w"(%v, %v) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    tg.yield %w : tensor<*xf32>
  }
  return
}
