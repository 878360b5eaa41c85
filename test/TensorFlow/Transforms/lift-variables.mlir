// RUN: graft-opt %s --split-input-file --graft-lift-variables --graft-drop-dead-nodes --verify-diagnostics | FileCheck %s --implicit-check-not=resource --implicit-check-not=tg.ref --implicit-check-not=tg.variable

!f = tensor<*xf32>
!h = tensor<*x!tg.resource>

// CHECK-LABEL: @unassigned_variable_is_a_constant
// CHECK-NEXT: %[[V:.*]] = tg.node Const "v"() {dtype = f32, value = dense<2.0
// CHECK-NEXT: return %[[V]]
func.func @unassigned_variable_is_a_constant() -> !f {
  %v = tg.node VarHandleOp "v"() {dtype = f32} attributes {tg.saved = dense<2.0> : tensor<f32>} : () -> !h
  %y = tg.node ReadVariableOp "y"(%v) : (!h) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!h = tensor<*x!tg.resource>

// CHECK-LABEL: @variable_that_is_assigned_first_does_not_last
// CHECK-NEXT: return %arg0
func.func @variable_that_is_assigned_first_does_not_last(%x: !f) -> !f {
  %v = tg.node VarHandleOp "v"() {dtype = f32} : () -> !h
  tg.node AssignVariableOp "set"(%v, %x) : (!h, !f) -> ()
  %y = tg.node ReadVariableOp "y"(%v) : (!h) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!h = tensor<*x!tg.resource>

// CHECK: tg.variable "sum" : tensor<f32> = dense<2.0
// CHECK-LABEL: @loop_carries_the_value_and_not_the_handle
// CHECK-SAME: %[[OLD:arg2]]: tensor<f32> {tg.variable = "sum"}) -> (tensor<*xf32> {tg.variable = "sum"})
// CHECK-NEXT: %[[LAST:.*]] = tg.while (%[[V:.*]] = %[[OLD]] : tensor<f32> as tensor<*xf32>)
// CHECK: %[[NEW:.*]] = tg.node AssignAddVariableOp "add"(%[[V]], %arg0) attributes {tg.updates}
// CHECK-NEXT: tg.yield %[[NEW]]
// CHECK: tg.node EnsureShape "v"(%[[LAST]])
func.func @loop_carries_the_value_and_not_the_handle(%x: !f, %p: !b) {
  %v = tg.node VarHandleOp "v"() {dtype = f32, shape = #tg.shape<>, shared_name = "sum"} attributes {tg.saved = dense<2.0> : tensor<f32>} : () -> !h
  %r = tg.while (%h = %v : !h) {
    tg.condition %p : !b
  } do {
    tg.node AssignAddVariableOp "add"(%h, %x) : (!h, !f) -> ()
    tg.yield %h : !h
  }
  return
}

// CHECK-LABEL: @another_function_shares_it
// CHECK-SAME: (%arg0: tensor<f32> {tg.variable = "sum"}) -> tensor<f32> {
// CHECK-NEXT: return %arg0
func.func @another_function_shares_it() -> !f {
  %v = tg.node VarHandleOp "other"() {dtype = f32, shared_name = "sum"} : () -> !h
  %y = tg.node ReadVariableOp "y"(%v) : (!h) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!r = tensor<*x!tg.ref<f32>>

// CHECK-LABEL: @copy_of_a_reference_is_read_by_its_users
// CHECK-NEXT: tg.node Neg "y"(%arg0)
func.func @copy_of_a_reference_is_read_by_its_users(%x: !f) -> !f {
  %v = tg.node VariableV2 "v"() {dtype = f32} : () -> !r
  %copy = tg.node Identity "v/read"(%v) : (!r) -> !f
  %set = tg.node Assign "set"(%v, %x) : (!r, !f) -> !r
  %y = tg.node Neg "y"(%copy) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!h = tensor<*x!tg.resource>

// CHECK-LABEL: @initializer_stands_in_for_a_checkpoint
func.func @initializer_stands_in_for_a_checkpoint() -> !f {
  // expected-warning @+1 {{no checkpoint has the variable 'v', so it starts from its initializer}}
  %v = tg.node VarHandleOp "v"() {dtype = f32} attributes {tg.initializer = dense<2.0> : tensor<f32>} : () -> !h
  %y = tg.node ReadVariableOp "y"(%v) : (!h) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!h = tensor<*x!tg.resource>

func.func @read_without_a_value() -> !f {
  %v = tg.node VarHandleOp "v"() {dtype = f32} : () -> !h
  // expected-error @+1 {{the variable 'v' has no value when it is read}}
  %y = tg.node ReadVariableOp "y"(%v) : (!h) -> !f
  return %y : !f
}

// -----

!h = tensor<*x!tg.resource>

func.func @wrong_type(%x: tensor<*xi32>) {
  %v = tg.node VarHandleOp "v"() {dtype = f32} : () -> !h
  // expected-error @+1 {{the variable 'v' holds 'f32', not 'i32'}}
  tg.node AssignVariableOp "set"(%v, %x) : (!h, tensor<*xi32>) -> ()
  return
}

// -----

!h = tensor<*x!tg.resource>

func.func @handle_as_a_tensor() {
  %v = tg.node VarHandleOp "v"() {dtype = f32} : () -> !h
  // expected-error @+1 {{Pack cannot take the handle of the variable 'v'}}
  %y = tg.node Pack "y"(%v) : (!h) -> !h
  return
}

// -----

!h = tensor<*x!tg.resource>

func.func @loop_swaps_handles(%p: tensor<i1>) {
  %v = tg.node VarHandleOp "v"() {dtype = f32} : () -> !h
  %w = tg.node VarHandleOp "w"() {dtype = f32} : () -> !h
  // expected-error @+1 {{whether this gives the variable 'v' is not known until run time}}
  %r = tg.while (%h = %v : !h) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %w : !h
  }
  return
}
