// RUN: graft-opt %s --canonicalize --split-input-file | FileCheck %s

// CHECK-LABEL: @unchanged_and_dead_variables_go
// CHECK-NEXT: %[[R:.*]] = tg.while (%[[V:[a-z0-9]*]] = %arg1 : tensor<f32>) {
// CHECK: } do {
// CHECK-NEXT: tg.mul %[[V]], %arg1
// CHECK: return %arg1, %[[R]]
func.func @unchanged_and_dead_variables_go(%p: tensor<i1>, %x: tensor<f32>, %n: tensor<i32>) -> (tensor<f32>, tensor<f32>) {
  %r:3 = tg.while (%i = %n : tensor<i32>, %k = %x : tensor<f32>, %v = %x : tensor<f32>) {
    tg.condition %p : tensor<i1>
  } do {
    %j = tg.add %i, %n : tensor<i32>
    %w = tg.mul %v, %k : tensor<f32>
    tg.yield %j, %k, %w : tensor<i32>, tensor<f32>, tensor<f32>
  }
  return %r#1, %r#2 : tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @variables_live_through_others_and_asserts
// CHECK-NEXT: :3 = tg.while
func.func @variables_live_through_others_and_asserts(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %r:3 = tg.while (%ok = %p : tensor<i1>, %a = %x : tensor<f32>, %b = %x : tensor<f32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.assert %ok, "no"
    %not = tg.not %ok : tensor<i1>
    %c = tg.neg %b : tensor<f32>
    tg.yield %not, %b, %c : tensor<i1>, tensor<f32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}

// -----

// CHECK-LABEL: @unchanged_variable_keeps_its_check
// CHECK-NEXT: tg.ensure_shape %arg1 : tensor<?xf32> to tensor<3xf32>
func.func @unchanged_variable_keeps_its_check(%p: tensor<i1>, %x: tensor<?xf32>) -> tensor<3xf32> {
  %r = tg.while (%v = %x : tensor<?xf32> as tensor<3xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %v : tensor<3xf32>
  }
  return %r : tensor<3xf32>
}

// -----

// CHECK-LABEL: @constant_condition
// CHECK-NEXT: %[[Y:.*]] = tg.neg %arg0
// CHECK-NEXT: return %[[Y]]
func.func @constant_condition(%x: tensor<f32>) -> tensor<f32> {
  %p = tg.constant dense<false> : tensor<i1>
  %q = tg.constant dense<true> : tensor<i1>
  %r = tg.if %p : tensor<i1> -> tensor<f32> {
    tg.assert %p, "untaken"
    tg.yield %x : tensor<f32>
  } else {
    tg.assert %q, "holds"
    %y = tg.neg %x : tensor<f32>
    tg.yield %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// -----

// CHECK-LABEL: @dead_and_common_results_go
// CHECK-NEXT: %[[R:.*]] = tg.if %arg0 : tensor<i1> -> tensor<f32> {
// CHECK-NEXT: tg.yield %arg2
// CHECK: return %arg1, %[[R]]
func.func @dead_and_common_results_go(%p: tensor<i1>, %a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %r:3 = tg.if %p : tensor<i1> -> tensor<f32>, tensor<f32>, tensor<f32> {
    tg.yield %a, %a, %b : tensor<f32>, tensor<f32>, tensor<f32>
  } else {
    tg.yield %a, %b, %a : tensor<f32>, tensor<f32>, tensor<f32>
  }
  return %r#0, %r#2 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @a_case_out_of_range_takes_the_last_branch
// CHECK-NEXT: return %arg1
func.func @a_case_out_of_range_takes_the_last_branch(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %i = tg.constant dense<-1> : tensor<i32>
  %y = tg.case %i : tensor<i32> -> tensor<f32> {
    tg.yield %a : tensor<f32>
  }, {
    tg.yield %b : tensor<f32>
  }
  return %y : tensor<f32>
}
