// RUN: graft-opt %s --tg-grad --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @returns_the_value_and_each_float_inputs_gradient
// CHECK-SAME: -> (tensor<f32>, tensor<f32> {tg.name = "gradients/x:0"}, tensor<2xf32> {tg.name = "gradients/2"})
// CHECK-DAG: %[[ZEROS:.*]] = tg.constant dense<0.0{{.*}}> : tensor<2xf32>
// CHECK-DAG: tg.cos %arg0
// CHECK: return %{{.*}}, %{{.*}}, %[[ZEROS]]
func.func @returns_the_value_and_each_float_inputs_gradient(
    %x: tensor<f32> {tg.name = "x:0"}, %n: tensor<i32>, %unused: tensor<2xf32>) -> tensor<f32> {
  %y = tg.sin %x : tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @equal_sizes_need_no_test_for_a_broadcast
// CHECK-NOT: tg.if
// CHECK: return
func.func @equal_sizes_need_no_test_for_a_broadcast(%x: tensor<?x4xf32>, %w: tensor<4x4xf32>) -> tensor<f32> {
  %h = tg.matmul %x, %w : tensor<?x4xf32>, tensor<4x4xf32> -> tensor<?x4xf32>
  %z = tg.mul %h, %x : tensor<?x4xf32>
  %y = tg.reduce sum %z along [0, 1] : tensor<?x4xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// Neither the counter, the row, the invariant nor the product is saved.
// CHECK-LABEL: @a_trip_saves_only_what_cannot_be_had_cheaply
// CHECK: tg.while
// CHECK: %[[TANH:.*]] = tg.tanh
// CHECK: tg.list_write grow %{{.*}}, %[[TANH]]
// CHECK-NOT: tg.list_write
// CHECK: tg.while
// CHECK: tg.scatter sum
func.func @a_trip_saves_only_what_cannot_be_had_cheaply(%x: tensor<?x8xf32>, %start: tensor<1x8xf32>) -> tensor<f32> {
  %zero = tg.constant dense<0> : tensor<i64>
  %one = tg.constant dense<1> : tensor<i64>
  %n = tg.dim %x, 0 : tensor<?x8xf32>
  %r:2 = tg.while (%i = %zero : tensor<i64>, %h = %start : tensor<1x8xf32>) {
    %more = tg.compare lt %i, %n : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %row = tg.slice %x starts [%i, 0] sizes [1, 8] strides [1, 1] : tensor<?x8xf32> -> tensor<1x8xf32>
    %invariant = tg.exp %start : tensor<1x8xf32>
    %squashed = tg.tanh %h : tensor<1x8xf32>
    %product = tg.mul %squashed, %row : tensor<1x8xf32>
    %next = tg.mul %product, %invariant : tensor<1x8xf32>
    %j = tg.add %i, %one : tensor<i64>
    tg.yield %j, %next : tensor<i64>, tensor<1x8xf32>
  }
  %y = tg.reduce sum %r#1 along [0, 1] : tensor<1x8xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @a_growing_tensor_saves_only_its_size
// CHECK-NOT: tg.list_write {{.*}}xf32>
// CHECK: tg.list_write {{.*}}i64>
// CHECK-NOT: tg.list_write {{.*}}xf32>
// CHECK: return
func.func @a_growing_tensor_saves_only_its_size(%x: tensor<?xf32>, %n: tensor<i64>) -> tensor<f32> {
  %r = tg.while (%v = %x : tensor<?xf32>) {
    %size = tg.dim %v, 0 : tensor<?xf32>
    %more = tg.compare lt %size, %n : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %squares = tg.mul %v, %v : tensor<?xf32>
    %w = tg.concat %v, %squares along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    tg.yield %w : tensor<?xf32>
  }
  %y = tg.reduce sum %r along [0] : tensor<?xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @a_request_is_expanded_and_the_marks_go
// CHECK-NEXT: %[[SLOPE:.*]] = tg.mul %arg1, %arg0
// CHECK-NEXT: return %[[SLOPE]]
func.func @a_request_is_expanded_and_the_marks_go(%x: tensor<4xf32>, %seed: tensor<4xf32>) -> tensor<4xf32> {
  %rounded = tg.round %x : tensor<4xf32>
  %through = tg.custom_gradient %rounded of %x {
  ^bb0(%y: tensor<4xf32>, %dy: tensor<4xf32>):
    tg.yield %dy : tensor<4xf32>
  } : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %fixed = tg.stop_gradient %x : tensor<4xf32>
  %y = tg.mul %through, %fixed : tensor<4xf32>
  %dx = tg.gradient %y seeds %seed by %x : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// -----

func.func @prevented(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot differentiate: it is secret}}
  %y = tg.prevent_gradient %x of %x because "it is secret" : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @no_scalar(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{a gradient needs an output that is a real scalar, but this one is 'tensor<2xf32>'}}
  %y = tg.sin %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @gradient_c2_seed_of_another_shape(%x: tensor<2xf32>, %seed: tensor<3xf32>) {
  // expected-error @+1 {{the seeds 'tensor<3xf32>' must be like the outputs 'tensor<2xf32>'}}
  %dx = tg.gradient %x seeds %seed by %x : (tensor<2xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @custom_gradient_c2_yields_another_shape(%x: tensor<2xf32>, %z: tensor<3xf32>) {
  // expected-error @+1 {{must yield one tensor like each input}}
  %r = tg.custom_gradient %x of %z {
  ^bb0(%y: tensor<2xf32>, %dy: tensor<2xf32>):
    tg.yield %dy : tensor<2xf32>
  } : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}
