// RUN: graft-opt %s --tg-legalize-nodes --split-input-file --verify-diagnostics | FileCheck %s

!handle = tensor<*x!tg.resource>

// CHECK-LABEL: @known_sizes_pass_through_a_stack
// CHECK-SAME: -> tensor<?x3xf32>
// CHECK: tg.list_write grow {{.*}} : !tg.mutable_list, tensor<2xi32>
// CHECK: tg.list_read {{.*}} -> tensor<2xi32>
func.func @known_sizes_pass_through_a_stack(%x: tensor<?x3xf32>, %limit: tensor<i32>, %one: tensor<f32>) -> tensor<*xf32> {
  %stack = tg.node StackV2 "stack"(%limit) {elem_type = i32} : (tensor<i32>) -> !handle
  %shape = tg.node Shape "shape"(%x) : (tensor<?x3xf32>) -> tensor<*xi32>
  %pushed = tg.node StackPushV2 "push"(%stack, %shape) : (!handle, tensor<*xi32>) -> tensor<*xi32>
  %popped = tg.node StackPopV2 "pop"(%stack) : (!handle) -> tensor<*xi32>
  %ones = tg.node Fill "ones"(%popped, %one) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
  return %ones : tensor<*xf32>
}

// -----

!handle = tensor<*x!tg.resource>

// CHECK-LABEL: @a_read_covers_the_writes_of_earlier_trips
// CHECK: tg.while
// CHECK: tg.list_read {{.*}} -> tensor<?x3xf32>
func.func @a_read_covers_the_writes_of_earlier_trips(%p: tensor<i1>, %a: tensor<1x3xf32>, %b: tensor<2x3xf32>, %limit: tensor<i32>) {
  %stack = tg.node StackV2 "stack"(%limit) {elem_type = f32} : (tensor<i32>) -> !handle
  %first = tg.node StackPushV2 "first"(%stack, %a) : (!handle, tensor<1x3xf32>) -> tensor<*xf32>
  tg.while () {
    tg.condition %p : tensor<i1>
  } do {
    %popped = tg.node StackPopV2 "pop"(%stack) : (!handle) -> tensor<*xf32>
    %later = tg.node StackPushV2 "later"(%stack, %b) : (!handle, tensor<2x3xf32>) -> tensor<*xf32>
    tg.yield
  }
  return
}

// -----

!handle = tensor<*x!tg.resource>

func.func @another_dtype(%limit: tensor<i32>) -> tensor<*xi32> {
  %stack = tg.node StackV2 "stack"(%limit) {elem_type = f32} : (tensor<i32>) -> !handle
  // expected-error @+1 {{the list holds 'f32', but StackPopV2 takes it to hold 'i32'}}
  %popped = tg.node StackPopV2 "pop"(%stack) : (!handle) -> tensor<*xi32>
  return %popped : tensor<*xi32>
}

// -----

!handle = tensor<*x!tg.resource>

func.func @no_rank(%limit: tensor<i32>) -> tensor<*xf32> {
  %stack = tg.node StackV2 "stack"(%limit) {elem_type = f32} : (tensor<i32>) -> !handle
  // expected-error @+1 {{the rank of this list's elements is unknown, since nothing is written to it first}}
  %popped = tg.node StackPopV2 "pop"(%stack) : (!handle) -> tensor<*xf32>
  return %popped : tensor<*xf32>
}
