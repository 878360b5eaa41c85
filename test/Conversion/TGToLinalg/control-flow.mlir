// RUN: graft-opt %s --graft-tg-to-linalg | FileCheck %s

// CHECK-LABEL: @a_size_that_no_trip_changes_is_known
// CHECK: scf.while
// CHECK-NOT: kernel.check
// CHECK: return
func.func @a_size_that_no_trip_changes_is_known(%x: tensor<?xf32>, %go: tensor<i1>) -> tensor<?xf32> {
  %y = tg.while (%v = %x : tensor<?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %w = tg.add %v, %x : tensor<?xf32>
    tg.yield %w : tensor<?xf32>
  }
  %z = tg.add %y, %x : tensor<?xf32>
  return %z : tensor<?xf32>
}

// CHECK-LABEL: @a_size_that_grows_is_not
// CHECK: tensor.cast %{{.*}} : tensor<1xf32> to tensor<?xf32>
// CHECK: scf.while
// CHECK: ^bb0(%[[V:.*]]: tensor<?xf32>):
// CHECK: %[[N:.*]] = tensor.dim %[[V]]
// CHECK: arith.addi %[[N]], %[[N]]
func.func @a_size_that_grows_is_not(%x: tensor<1xf32>, %go: tensor<i1>) -> tensor<?xf32> {
  %y = tg.while (%v = %x : tensor<1xf32> as tensor<?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %w = tg.concat %v, %v along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    tg.yield %w : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @a_looser_branch_is_checked
// CHECK: scf.if
// CHECK-NOT: kernel.check
// CHECK: } else {
// CHECK: kernel.check %{{.*}}, "the shape [{}] does not fit [2]"
func.func @a_looser_branch_is_checked(%p: tensor<i1>, %a: tensor<2xf32>, %b: tensor<?xf32>) -> tensor<2xf32> {
  %y = tg.if %p : tensor<i1> -> tensor<2xf32> {
    tg.yield %a : tensor<2xf32>
  } else {
    tg.yield %b : tensor<?xf32>
  }
  return %y : tensor<2xf32>
}
