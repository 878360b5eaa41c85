// RUN: graft-opt %s --graft-hoist-projections --graft-hoist-invariants --canonicalize | FileCheck %s

// CHECK-LABEL: @a_loop_over_all_rows
// CHECK: %[[ALL:.*]] = tg.matmul {{.*}} -> tensor<50x4xf32>
// CHECK: tg.while
// CHECK: tg.slice %[[ALL]]
// CHECK-NOT: tg.matmul
func.func @a_loop_over_all_rows(%xs: tensor<50x8xf32>, %w: tensor<8x4xf32>, %h0: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %zero = tg.constant dense<0> : tensor<i64>
  %one = tg.constant dense<1> : tensor<i64>
  %n = tg.constant dense<50> : tensor<i64>
  %r:2 = tg.while (%t = %zero : tensor<i64>, %h = %h0 : tensor<1x4xf32>) {
    %more = tg.compare lt %t, %n : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %x = tg.slice %xs starts [%t, 0] sizes [1, 8] strides [1, 1] : tensor<50x8xf32> -> tensor<1x8xf32>
    %p = tg.matmul %x, %w : tensor<1x8xf32>, tensor<8x4xf32> -> tensor<1x4xf32>
    %sum = tg.add %h, %p : tensor<1x4xf32>
    %next = tg.add %t, %one : tensor<i64>
    tg.yield %next, %sum : tensor<i64>, tensor<1x4xf32>
  }
  return %r#1 : tensor<1x4xf32>
}

// CHECK-LABEL: @a_loop_over_few_rows_would_waste_the_rest
// CHECK: tg.while
// CHECK: tg.matmul {{.*}} -> tensor<1x4xf32>
func.func @a_loop_over_few_rows_would_waste_the_rest(%xs: tensor<50x8xf32>, %w: tensor<8x4xf32>, %h0: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %zero = tg.constant dense<0> : tensor<i64>
  %one = tg.constant dense<1> : tensor<i64>
  %n = tg.constant dense<2> : tensor<i64>
  %r:2 = tg.while (%t = %zero : tensor<i64>, %h = %h0 : tensor<1x4xf32>) {
    %more = tg.compare lt %t, %n : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %x = tg.slice %xs starts [%t, 0] sizes [1, 8] strides [1, 1] : tensor<50x8xf32> -> tensor<1x8xf32>
    %p = tg.matmul %x, %w : tensor<1x8xf32>, tensor<8x4xf32> -> tensor<1x4xf32>
    %sum = tg.add %h, %p : tensor<1x4xf32>
    %next = tg.add %t, %one : tensor<i64>
    tg.yield %next, %sum : tensor<i64>, tensor<1x4xf32>
  }
  return %r#1 : tensor<1x4xf32>
}
