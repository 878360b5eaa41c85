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

// CHECK-LABEL: @a_case_is_found_by_halves
// CHECK: scf.if
// CHECK: scf.yield %arg1
// CHECK: scf.if
// CHECK: scf.yield %arg2
// CHECK: scf.yield %arg3
func.func @a_case_is_found_by_halves(%i: tensor<i32>, %a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>) -> tensor<f32> {
  %y = tg.case %i : tensor<i32> -> tensor<f32> {
    tg.yield %a : tensor<f32>
  }, {
    tg.yield %b : tensor<f32>
  }, {
    tg.yield %c : tensor<f32>
  }
  return %y : tensor<f32>
}

// A place without a value must not make the runtime read one.
// CHECK-LABEL: @only_values_have_places
// CHECK: kernel.check %{{.*}}, "{ %9d} [{%2f}] { }"
func.func @only_values_have_places(%p: tensor<i1>, %x: tensor<2xf32>) {
  tg.assert %p, "{%9d} {} {}" [%x : tensor<2xf32>]
  return
}

// CHECK-LABEL: @a_read_checks_the_sizes_that_it_states
// CHECK: kernel.use_list create
// CHECK: kernel.use_list read({{.*}} : (tensor<!kernel.list>) -> tensor<?x?xf32>
// CHECK: kernel.check %{{.*}}, "the shape [{}, {}] does not fit [?, 4]"
func.func @a_read_checks_the_sizes_that_it_states(%n: tensor<i64>) -> tensor<?x4xf32> {
  %list = tg.list_create %n limit %n shape [%n, %n] : !tg.list
  %x = tg.list_read %list[%n] : !tg.list -> tensor<?x4xf32>
  return %x : tensor<?x4xf32>
}
