// RUN: graft-opt %s --graft-hoist-invariants | FileCheck %s

!vector = tensor<?xf32>

// CHECK-LABEL: @a_loop_without_trips_does_not_fail
// CHECK: %[[RUNS:.*]] = tg.compare gt %arg2
// CHECK: tg.if %[[RUNS]]
// CHECK-NEXT: %[[SUM:.*]] = tg.add %arg0, %arg1
// CHECK-NEXT: tg.while
// CHECK: tg.mul %{{.*}}, %[[SUM]]
// CHECK: } else {
// CHECK-NEXT: tg.yield %arg2, %arg0
func.func @a_loop_without_trips_does_not_fail(%x: !vector, %y: !vector, %n: tensor<i32>) -> !vector {
  %one = tg.constant dense<1> : tensor<i32>
  %r:2 = tg.while (%i = %n : tensor<i32>, %v = %x : !vector) {
    %more = tg.compare gt %i, %one : tensor<i32>, tensor<i32> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %j = tg.sub %i, %one : tensor<i32>
    %sum = tg.add %x, %y : !vector
    %w = tg.mul %v, %sum : !vector
    tg.yield %j, %w : tensor<i32>, !vector
  }
  return %r#1 : !vector
}

// CHECK-LABEL: @a_sure_trip_needs_no_guard_and_a_branch_keeps_its_ops
// CHECK-NOT: tg.if
// CHECK: tg.exp
// CHECK-NEXT: tg.while
// CHECK: tg.if
// CHECK-NEXT: tg.add %arg0, %arg1
func.func @a_sure_trip_needs_no_guard_and_a_branch_keeps_its_ops(%x: !vector, %y: !vector) -> !vector {
  %true = tg.constant dense<true> : tensor<i1>
  %r:2 = tg.while (%go = %true : tensor<i1>, %v = %x : !vector) {
    tg.condition %go : tensor<i1>
  } do {
    %stop = tg.not %go : tensor<i1>
    %e = tg.exp %x : !vector
    %w = tg.if %stop : tensor<i1> -> !vector {
      %sum = tg.add %x, %y : !vector
      tg.yield %sum : !vector
    } else {
      tg.yield %e : !vector
    }
    tg.yield %stop, %w : tensor<i1>, !vector
  }
  return %r#1 : !vector
}
