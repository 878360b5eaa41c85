// RUN: graft-opt %s --tg-infer-shape-invariants --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @no_invariant_is_needed
// CHECK-SAME: -> tensor<?x3xf32>
// CHECK: tensor<1x3xf32> as tensor<?x3xf32>
// CHECK: tg.concat {{.*}} -> tensor<?x3xf32>
// CHECK: tg.exp {{.*}} : tensor<?x3xf32>
func.func @no_invariant_is_needed(%p: tensor<i1>, %x: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %r = tg.while (%v = %x : tensor<1x3xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %w = tg.concat %v, %v along 0 : tensor<1x3xf32>, tensor<1x3xf32> -> tensor<2x3xf32>
    tg.yield %w : tensor<2x3xf32>
  }
  %y = tg.exp %r : tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// CHECK-LABEL: @a_counter_gets_its_rank
// CHECK-SAME: -> tensor<i32>
// CHECK: tg.while (%{{.*}} = %arg1 : tensor<i32>)
func.func @a_counter_gets_its_rank(%p: tensor<i1>, %n: tensor<i32>) -> tensor<*xi32> {
  %r = tg.while (%v = %n : tensor<i32> as tensor<*xi32>) {
    tg.condition %p : tensor<i1>
  } do {
    %i = tg.ensure_shape %v : tensor<*xi32> to tensor<i32>
    %j = tg.add %i, %n : tensor<i32>
    tg.yield %j : tensor<i32>
  }
  return %r : tensor<*xi32>
}

// -----

// CHECK-LABEL: @a_changing_rank_is_unrolled
// CHECK-SAME: -> tensor<4xf32>
// CHECK-NEXT: tg.reduce {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: tg.reduce {{.*}} -> tensor<4xf32>
// CHECK-NEXT: return
func.func @a_changing_rank_is_unrolled(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %zero = tg.constant dense<0> : tensor<i32>
  %one = tg.constant dense<1> : tensor<i32>
  %two = tg.constant dense<2> : tensor<i32>
  %r:2 = tg.while (%i = %zero : tensor<i32>, %v = %x : tensor<2x3x4xf32>) {
    %more = tg.compare lt %i, %two : tensor<i32>, tensor<i32> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %j = tg.add %i, %one : tensor<i32>
    %w = tg.reduce sum %v along [0] : tensor<2x3x4xf32> -> tensor<3x4xf32>
    tg.yield %j, %w : tensor<i32>, tensor<3x4xf32>
  }
  return %r#1 : tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: @only_the_trips_that_change_it_are_unrolled
// CHECK: %[[FIRST:.*]] = tg.add %arg0, %arg1 : tensor<f32>, tensor<3xf32>
// CHECK: tg.while ({{.*}} = %[[FIRST]] : tensor<3xf32>)
func.func @only_the_trips_that_change_it_are_unrolled(%start: tensor<f32>, %x: tensor<3xf32>, %p: tensor<i1>) -> tensor<f32> {
  %true = tg.constant dense<true> : tensor<i1>
  %r:2 = tg.while (%more = %true : tensor<i1>, %v = %start : tensor<f32>) {
    tg.condition %more : tensor<i1>
  } do {
    %w = tg.add %v, %x : tensor<f32>, tensor<3xf32> -> tensor<3xf32>
    tg.yield %p, %w : tensor<i1>, tensor<3xf32>
  }
  return %r#1 : tensor<f32>
}

// -----

func.func @a_rank_that_depends_on_an_input(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{variable 0 of the loop enters with the shape [] but a trip gives it [3], and the number of trips depends on input values}}
  %r = tg.while (%v = %x : tensor<f32>) {
    tg.condition %p : tensor<i1>
  } do {
    // expected-note @+1 {{the rank changes here}}
    %w = tg.broadcast_to %x [3] : tensor<f32> -> tensor<3xf32>
    tg.yield %w : tensor<3xf32>
  }
  return %r : tensor<f32>
}

// -----

func.func @a_loop_that_never_ends_is_not_unrolled_for_ever(%x: tensor<f32>, %y: tensor<3xf32>) -> tensor<f32> {
  %true = tg.constant dense<true> : tensor<i1>
  // expected-error @+2 {{there are too many trips to unroll}}
  // expected-note @+1 {{the rank changes here}}
  %r:2 = tg.while (%a = %x : tensor<f32>, %b = %y : tensor<3xf32>) {
    tg.condition %true : tensor<i1>
  } do {
    tg.yield %b, %a : tensor<3xf32>, tensor<f32>
  }
  return %r#0 : tensor<f32>
}

// -----

func.func @a_written_invariant_is_kept(%p: tensor<i1>, %x: tensor<1x3xf32>) -> tensor<1x?xf32> {
  // expected-error @+1 {{does not fit its shape invariant [1, ?]; the invariant [?, ?] would fit}}
  %r = tg.while (%v = %x : tensor<1x3xf32> as tensor<1x?xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    // expected-note @+1 {{the shape changes here}}
    %w = tg.concat %v, %v along 0 : tensor<1x?xf32>, tensor<1x?xf32> -> tensor<2x?xf32>
    tg.yield %w : tensor<2x?xf32>
  }
  return %r : tensor<1x?xf32>
}
