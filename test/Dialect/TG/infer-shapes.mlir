// RUN: graft-opt %s --tg-infer-shapes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @types_and_constants_flow_together
// CHECK-SAME: -> tensor<3xi64>
// CHECK-NEXT: dense<[0, 1, 2]>
func.func @types_and_constants_flow_together(%x: tensor<2x3xf32>) -> tensor<?xi64> {
  %loose = tg.ensure_shape %x : tensor<2x3xf32> to tensor<?x?xf32>
  %n = tg.dim %loose, 1 : tensor<?x?xf32>
  %r = tg.iota [%n] : tensor<?xi64>
  return %r : tensor<?xi64>
}

// -----

// CHECK-LABEL: @only_the_growing_size_is_lost
// CHECK-SAME: -> tensor<?x3xf32>
// CHECK: tg.concat {{.*}} -> tensor<?x3xf32>
func.func @only_the_growing_size_is_lost(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %r = tg.while (%v = %x : tensor<2x3xf32> as tensor<?x?xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %w = tg.concat %v, %v along 0 : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
    tg.yield %w : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @growth_reaches_a_variable_on_a_later_trip
// CHECK-SAME: -> tensor<?x3xf32>
func.func @growth_reaches_a_variable_on_a_later_trip(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %r:2 = tg.while (%a = %x : tensor<2x3xf32> as tensor<?x?xf32>, %b = %x : tensor<2x3xf32> as tensor<?x?xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %c = tg.concat %b, %b along 0 : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
    tg.yield %b, %c : tensor<?x?xf32>, tensor<?x?xf32>
  }
  return %r#0 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @the_first_trips_size_is_not_folded
// CHECK: tg.dim %{{.*}}, 0 : tensor<?x3xf32>
func.func @the_first_trips_size_is_not_folded(%p: tensor<i1>, %x: tensor<2x3xf32>, %zero: tensor<i64>) -> tensor<i64> {
  %r:2 = tg.while (%v = %x : tensor<2x3xf32> as tensor<?x?xf32>, %n = %zero : tensor<i64>) {
    tg.condition %p : tensor<i1>
  } do {
    %w = tg.concat %v, %v along 0 : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
    %m = tg.dim %v, 0 : tensor<?x?xf32>
    tg.yield %w, %m : tensor<?x?xf32>, tensor<i64>
  }
  return %r#1 : tensor<i64>
}

// -----

// CHECK-LABEL: @nested_loops
// CHECK-SAME: -> tensor<?x3xf32>
func.func @nested_loops(%p: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %r = tg.while (%v = %x : tensor<2x3xf32> as tensor<?x?xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %inner = tg.while (%u = %v : tensor<?x?xf32>) {
      tg.condition %p : tensor<i1>
    } do {
      %w = tg.concat %u, %u along 0 : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
      tg.yield %w : tensor<?x?xf32>
    }
    tg.yield %inner : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @an_invariant_adds_knowledge
// CHECK-SAME: -> tensor<2x3xf32>
func.func @an_invariant_adds_knowledge(%p: tensor<i1>, %x: tensor<2x?xf32>, %y: tensor<2x?xf32>) -> tensor<?x3xf32> {
  %r = tg.while (%v = %x : tensor<2x?xf32> as tensor<?x3xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %y : tensor<2x?xf32>
  }
  return %r : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: @an_error_on_the_first_trip_widens
// CHECK-SAME: -> tensor<?xf32>
// CHECK: tg.if %arg0 : tensor<i1> -> tensor<6xf32>
func.func @an_error_on_the_first_trip_widens(%p: tensor<i1>, %x: tensor<3xf32>, %six: tensor<6xf32>) -> tensor<?xf32> {
  %r = tg.while (%v = %x : tensor<3xf32> as tensor<?xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %w = tg.if %p : tensor<i1> -> tensor<?xf32> {
      %sum = tg.add %v, %six : tensor<?xf32>, tensor<6xf32> -> tensor<?xf32>
      tg.yield %sum : tensor<?xf32>
    } else {
      tg.yield %six : tensor<6xf32>
    }
    tg.yield %w : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// CHECK-LABEL: @branches_join
// CHECK-SAME: -> tensor<?x3xf32>
func.func @branches_join(%p: tensor<i1>, %a: tensor<2x3xf32>, %b: tensor<4x3xf32>) -> tensor<*xf32> {
  %r = tg.if %p : tensor<i1> -> tensor<*xf32> {
    tg.yield %a : tensor<2x3xf32>
  } else {
    tg.yield %b : tensor<4x3xf32>
  }
  return %r : tensor<*xf32>
}

// -----

func.func @branches_differ_in_rank(%p: tensor<i1>, %a: tensor<2x3xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{result 0 of the conditional is 'tensor<2x3xf32>' in one branch and 'tensor<f32>' in another, so its rank depends on input values}}
  %r = tg.if %p : tensor<i1> -> tensor<*xf32> {
    tg.yield %a : tensor<2x3xf32>
  } else {
    tg.yield %b : tensor<f32>
  }
  return
}
