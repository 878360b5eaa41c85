// RUN: graft-opt %s --graft-stack-small-elements | FileCheck %s

// CHECK-LABEL: @only_the_list_of_small_elements_becomes_a_tensor
// CHECK: tg.while {{.*}} tensor<?x3xf32>, {{.*}} : !tg.list)
// CHECK: tg.concat
// CHECK: tg.list_write {{.*}} tensor<100xf32>
// CHECK: tg.slice %{{.*}} starts [%arg3, 0] sizes [1, 3]
// CHECK: tg.list_read {{.*}} tensor<100xf32>
func.func @only_the_list_of_small_elements_becomes_a_tensor(
    %small: tensor<3xf32>, %large: tensor<100xf32>, %n: tensor<i64>, %k: tensor<i64>)
    -> (tensor<3xf32>, tensor<100xf32>) {
  %zero = tg.constant dense<0> : tensor<i64>
  %one = tg.constant dense<1> : tensor<i64>
  %none = tg.constant dense<-1> : tensor<i64>
  %empty = tg.list_create %zero limit %none : !tg.list
  %r:3 = tg.while (%i = %zero : tensor<i64>, %a = %empty : !tg.list, %b = %empty : !tg.list) {
    %more = tg.compare lt %i, %n : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %c = tg.list_write grow %a[%i], %small : !tg.list, tensor<3xf32>
    %d = tg.list_write grow %b[%i], %large : !tg.list, tensor<100xf32>
    %j = tg.add %i, %one : tensor<i64>
    tg.yield %j, %c, %d : tensor<i64>, !tg.list, !tg.list
  }
  %x = tg.list_read %r#1[%k] : !tg.list -> tensor<3xf32>
  %y = tg.list_read %r#2[%k] : !tg.list -> tensor<100xf32>
  return %x, %y : tensor<3xf32>, tensor<100xf32>
}
