// RUN: graft-opt %s --graft-count-references | FileCheck %s --implicit-check-not=kernel.retain --implicit-check-not=kernel.release
// RUN: graft-opt %s --graft-count-references=stack-bytes=4 | FileCheck %s --check-prefix=STACK

!array = !kernel.array<1xf32>

// CHECK-LABEL: @a_temporary_goes_after_its_last_use
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK: kernel.load
// CHECK-NEXT: kernel.release %[[A]]
// CHECK: kernel.release
// STACK-LABEL: @a_temporary_goes_after_its_last_use
// STACK: kernel.from_elements stack
// STACK-NOT: kernel.release
// STACK: kernel.from_elements %
// STACK: kernel.release
func.func @a_temporary_goes_after_its_last_use(%x: f32) -> f32 {
  %a = kernel.from_elements %x : (f32) -> !array
  %y = kernel.load %a[] in [] : !array
  %b = kernel.from_elements %y : (f32) -> !array
  %z = kernel.load %b[] in [] : !array
  return %z : f32
}

// CHECK-LABEL: @each_result_carries_a_reference
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK-DAG: kernel.retain %arg0
// CHECK-DAG: kernel.retain %[[A]]
// CHECK: return
func.func @each_result_carries_a_reference(%borrowed: !array, %x: f32) -> (!array, !array, !array) {
  %a = kernel.from_elements %x : (f32) -> !array
  return %borrowed, %a, %a : !array, !array, !array
}

// CHECK-LABEL: @a_loop_also_reads_its_initial_value
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK-NEXT: kernel.retain %[[A]]
// CHECK-NEXT: scf.while
// CHECK: ^bb0(%[[OLD:.*]]: !kernel.array<1xf32>):
// CHECK-NEXT: kernel.release %[[OLD]]
// CHECK-NEXT: kernel.retain %[[A]]
// CHECK-NEXT: scf.yield
// CHECK: kernel.release %[[A]]
func.func @a_loop_also_reads_its_initial_value(%x: f32, %go: i1) -> !array {
  %a = kernel.from_elements %x : (f32) -> !array
  %y = scf.while (%v = %a) : (!array) -> !array {
    scf.condition(%go) %v : !array
  } do {
  ^bb0(%v: !array):
    scf.yield %a : !array
  }
  return %y : !array
}

// CHECK-LABEL: @an_alias_outlives_its_source
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select
// CHECK-NEXT: kernel.retain %[[CHOSEN]]
// CHECK-NEXT: kernel.release %[[A]]
func.func @an_alias_outlives_its_source(%other: !array, %x: f32, %p: i1) -> !array {
  %a = kernel.from_elements %x : (f32) -> !array
  %chosen = arith.select %p, %a, %other : !array
  return %chosen : !array
}

// CHECK-LABEL: @a_branch_takes_over_the_last_reference
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK: scf.if
// CHECK-NEXT: kernel.routine
// CHECK: } else {
// CHECK-NEXT: kernel.release %[[A]]
// CHECK-NEXT: kernel.retain %arg0
func.func @a_branch_takes_over_the_last_reference(%other: !array, %x: f32, %go: i1, %n: index) -> !array {
  %a = kernel.from_elements %x : (f32) -> !array
  %y = scf.if %go -> !array {
    %b = kernel.routine [%n, %n, %n] cost %n counts [%n] from (%a : !array) -> !array {
    ^bb0(%o: index, %s: index, %i: index, %out: memref<?xf32>):
      kernel.yield
    }
    scf.yield %b : !array
  } else {
    scf.yield %other : !array
  }
  return %y : !array
}

// CHECK-LABEL: @a_cast_in_a_branch_retains_before_its_input_goes
// CHECK: %[[A:.*]] = kernel.from_elements
// CHECK: %[[CAST:.*]] = kernel.cast
// CHECK-NEXT: kernel.retain %[[CAST]]
// CHECK-NEXT: kernel.release %[[A]]
// CHECK: } else {
// CHECK-NEXT: kernel.release %[[A]]
// CHECK-NEXT: kernel.retain %arg0
func.func @a_cast_in_a_branch_retains_before_its_input_goes(%other: !kernel.array<?xf32>, %x: f32, %go: i1) -> !kernel.array<?xf32> {
  %a = kernel.from_elements %x : (f32) -> !array
  %y = scf.if %go -> !kernel.array<?xf32> {
    %b = kernel.cast %a : !array to !kernel.array<?xf32>
    scf.yield %b : !kernel.array<?xf32>
  } else {
    scf.yield %other : !kernel.array<?xf32>
  }
  return %y : !kernel.array<?xf32>
}
