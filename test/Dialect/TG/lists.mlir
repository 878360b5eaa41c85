// RUN: graft-opt %s --split-input-file --verify-diagnostics | graft-opt --split-input-file --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @syntax
// CHECK-NEXT: tg.list_create %arg0 limit %arg0 shape [-1, %arg0] : !tg.list
// CHECK-NEXT: tg.list_write grow %{{.*}}[%arg0], %arg2 : !tg.list, tensor<?x4xf32>
// CHECK-NEXT: tg.list_resize %{{.*}} to %arg0 : !tg.list
// CHECK-NEXT: tg.list_split %{{.*}}[%arg1], %arg2
// CHECK-NEXT: tg.list_zeros_like
// CHECK-NEXT: tg.list_gather %{{.*}}[%arg1] shape [] : !tg.list, tensor<?xi64> -> tensor<?xf32>
// CHECK-NEXT: tg.list_concat %{{.*}}, %arg1 : !tg.list, tensor<?xi64> -> tensor<?x4xf32>, tensor<?xi64>
// CHECK-NEXT: tg.list_holds %{{.*}}[%arg0] : !tg.list
// CHECK-NEXT: tg.list_element_size %{{.*}}, 1 : !tg.list
func.func @syntax(%n: tensor<i64>, %ids: tensor<?xi64>, %x: tensor<?x4xf32>) -> (tensor<?xf32>, tensor<?x4xf32>, tensor<i1>, tensor<i64>) {
  %a = tg.list_create %n limit %n shape [-1, %n] : !tg.list
  %b = tg.list_write grow %a[%n], %x : !tg.list, tensor<?x4xf32>
  %c = tg.list_resize %b to %n : !tg.list
  %d = tg.list_split %c[%ids], %x : !tg.list, tensor<?xi64>, tensor<?x4xf32>
  %e = tg.list_zeros_like %d
  %stacked = tg.list_gather %e[%ids] shape [] : !tg.list, tensor<?xi64> -> tensor<?xf32>
  %joined, %lengths = tg.list_concat %e, %ids : !tg.list, tensor<?xi64> -> tensor<?x4xf32>, tensor<?xi64>
  %is_set = tg.list_holds %e[%n] : !tg.list
  %size = tg.list_element_size %e, 1 : !tg.list
  return %stacked, %joined, %is_set, %size : tensor<?xf32>, tensor<?x4xf32>, tensor<i1>, tensor<i64>
}

// -----

// CHECK-LABEL: @only_mutable_lists_have_effects
// CHECK-NEXT: tg.list_create {{.*}} {read_once} : !tg.mutable_list
// CHECK-NEXT: tg.list_length
// CHECK-NEXT: tg.list_write {{.*}} : !tg.mutable_list
// CHECK-NEXT: tg.list_length
// CHECK-NEXT: tg.list_gradient %{{.*}} for "gradients"
// CHECK-NEXT: return
func.func @only_mutable_lists_have_effects(%n: tensor<i64>) -> (tensor<i64>, tensor<i64>) {
  %value = tg.list_create %n limit %n : !tg.list
  %unused = tg.list_write %value[%n], %n : !tg.list, tensor<i64>
  %handle = tg.list_create %n limit %n {read_once} : !tg.mutable_list
  %before = tg.list_length %handle : !tg.mutable_list
  %same = tg.list_write grow %handle[%n], %n : !tg.mutable_list, tensor<i64>
  %after = tg.list_length %handle : !tg.mutable_list
  %gradients = tg.list_gradient %handle for "gradients"
  return %before, %after : tensor<i64>, tensor<i64>
}

// -----

// CHECK-LABEL: @the_rows_of_a_tensor_need_no_list
// CHECK-NOT: tg.list
// CHECK: tg.slice %arg0 starts [%arg1, 0] sizes [1, 4]
// CHECK-NOT: tg.list
// CHECK: return
func.func @the_rows_of_a_tensor_need_no_list(%x: tensor<?x4xf32>, %i: tensor<i64>) -> (tensor<4xf32>, tensor<i64>) {
  %zero = tg.constant dense<0> : tensor<i64>
  %none = tg.constant dense<-1> : tensor<i64>
  %n = tg.dim %x, 0 : tensor<?x4xf32>
  %all = tg.iota [%n] : tensor<?xi64>
  %empty = tg.list_create %zero limit %none shape [4] : !tg.list
  %rows = tg.list_scatter %empty[%all], %x : !tg.list, tensor<?xi64>, tensor<?x4xf32>
  %row = tg.list_read %rows[%i] : !tg.list -> tensor<4xf32>
  %length = tg.list_length %rows : !tg.list
  return %row, %length : tensor<4xf32>, tensor<i64>
}

// -----

// CHECK-LABEL: @rows_that_may_not_fit_stay_in_their_list
// CHECK: tg.list_read
func.func @rows_that_may_not_fit_stay_in_their_list(%x: tensor<2x?xf32>, %i: tensor<i64>) -> tensor<?xf32> {
  %zero = tg.constant dense<0> : tensor<i64>
  %none = tg.constant dense<-1> : tensor<i64>
  %all = tg.constant dense<[0, 1]> : tensor<2xi64>
  %empty = tg.list_create %zero limit %none shape [4] : !tg.list
  %rows = tg.list_scatter %empty[%all], %x : !tg.list, tensor<2xi64>, tensor<2x?xf32>
  %row = tg.list_read %rows[%i] : !tg.list -> tensor<?xf32>
  return %row : tensor<?xf32>
}

// -----

func.func @create_c2_flags_on_a_value(%n: tensor<i64>) {
  // expected-error @+1 {{has flags, which only a !tg.mutable_list can have}}
  %list = tg.list_create %n limit %n {write_once} : !tg.list
  return
}

// -----

func.func @scatter_c1_too_few_indices(%list: !tg.list, %ids: tensor<2xi64>, %x: tensor<3xf32>) {
  // expected-error @+1 {{there are 2 indices for 3 rows}}
  %full = tg.list_scatter %list[%ids], %x : !tg.list, tensor<2xi64>, tensor<3xf32>
  return
}

// -----

func.func @gather_c3_scalar(%list: !tg.list, %ids: tensor<2xi64>) {
  // expected-error @+1 {{a scalar has no rows}}
  %x = tg.list_gather %list[%ids] : !tg.list, tensor<2xi64> -> tensor<f32>
  return
}
