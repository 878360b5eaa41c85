// RUN: graft-opt %s --tg-check-shape-invariants --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @unknown_sizes_and_ranks_admit_anything
// CHECK: tensor<2x3xf32> as tensor<?x?xf32>, {{.*}} tensor<2x3xf32> as tensor<*xf32>
// CHECK-NOT: tg.assert
func.func @unknown_sizes_and_ranks_admit_anything(%p: tensor<i1>, %x: tensor<2x3xf32>, %y: tensor<5x6xf32>, %z: tensor<f32>) {
  %r:2 = tg.while (%a = %x : tensor<2x3xf32> as tensor<?x?xf32>, %b = %x : tensor<2x3xf32> as tensor<*xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %y, %z : tensor<5x6xf32>, tensor<f32>
  }
  return
}

// -----

// CHECK-LABEL: @the_undecided_is_checked_at_run_time
// CHECK: tg.assert %{{.*}}, "variable 1 of the loop enters with the shape [{}, {}], which does not fit its shape invariant [?, 3]"
// CHECK: tg.while
// CHECK: tg.assert %{{.*}}, "variable 1 of the loop ends a trip with the shape [{}, {}], which does not fit its shape invariant [?, 3]"
func.func @the_undecided_is_checked_at_run_time(%p: tensor<i1>, %x: tensor<2x?xf32>, %y: tensor<?x?xf32>) {
  %r:2 = tg.while (%q = %p : tensor<i1>, %v = %x : tensor<2x?xf32> as tensor<?x3xf32>) {
    tg.condition %q : tensor<i1>
  } do {
    tg.yield %q, %y : tensor<i1>, tensor<?x?xf32>
  }
  return
}

// -----

// expected-note @+1 {{the initial value comes from here}}
func.func @the_initial_value_does_not_fit(%p: tensor<i1>, %x: tensor<2x3xf32>) {
  // expected-error @+1 {{variable 0 of the loop enters with the shape [2, 3], which does not fit its shape invariant [2, 4]; the invariant [2, ?] would fit}}
  %r = tg.while (%v = %x : tensor<2x3xf32> as tensor<2x4xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %v : tensor<2x4xf32>
  }
  return
}

// -----

// The first variable is unused, but keeps its number.
func.func @a_trip_does_not_fit(%p: tensor<i1>, %x: tensor<2x3xf32>) {
  // expected-error @+1 {{variable 1 of the loop enters with the shape [2, 3] but a trip gives it [4, 3], which does not fit its shape invariant [2, 3]; the invariant [?, 3] would fit}}
  %r:2 = tg.while (%q = %p : tensor<i1>, %v = %x : tensor<2x3xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %u = tg.exp %v : tensor<2x3xf32>
    // expected-note @+1 {{the shape changes here}}
    %w = tg.concat %u, %v along 0 : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<?x?xf32>
    %t = tg.tanh %w : tensor<?x?xf32>
    tg.yield %q, %t : tensor<i1>, tensor<?x?xf32>
  }
  return
}

// -----

func.func @the_advice_holds_for_later_trips(%p: tensor<i1>, %x: tensor<1x1x5xf32>) {
  // expected-error @+1 {{gives it [1, 2, 5], which does not fit its shape invariant [1, 1, 5]; the invariant [?, ?, 5] would fit}}
  %r = tg.while (%v = %x : tensor<1x1x5xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    %w = tg.concat %v, %v along 0 : tensor<1x1x5xf32>, tensor<1x1x5xf32> -> tensor<2x1x5xf32>
    // expected-note @+1 {{the shape changes here}}
    %t = tg.transpose %w by [1, 0, 2] : tensor<2x1x5xf32> -> tensor<1x2x5xf32>
    tg.yield %t : tensor<1x2x5xf32>
  }
  return
}

// -----

func.func @a_trip_changes_the_rank(%p: tensor<i1>, %x: tensor<f32>) {
  // expected-error @+1 {{a trip gives it [3], which does not fit its shape invariant []; only an invariant of unknown rank would fit}}
  %r = tg.while (%v = %x : tensor<f32>) {
    tg.condition %p : tensor<i1>
  } do {
    // expected-note @+1 {{the shape changes here}}
    %w = tg.broadcast_to %v [3] : tensor<f32> -> tensor<3xf32>
    tg.yield %w : tensor<3xf32>
  }
  return
}

// -----

tg.graph producer 0 {
  // expected-error @+1 {{shape invariants need typed ops, but this is a node; run --tg-from-nodes first}}
  %x = tg.node Placeholder "x"() {dtype = f32} : () -> tensor<*xf32>
}
