// RUN: graft-opt %s --tg-narrow-int64 --canonicalize | FileCheck %s

// CHECK-LABEL: @indices(%arg0: tensor<?xi64>, %arg1: tensor<9xf32>)
// CHECK-DAG: tg.constant dense<2147483647> : tensor<i32>
// CHECK: tg.assert {{.*}} does not fit in 32 bits
// CHECK: tg.min {{.*}} -> tensor<?xi32>
// CHECK: tg.gather {{.*}} : tensor<9xf32>, tensor<?xi32>
// CHECK: tg.mul {{.*}} : tensor<?xi64>
func.func @indices(%x: tensor<?xi64>, %table: tensor<9xf32>) -> (tensor<?xf32>, tensor<?xi64>) {
  %sentinel = tg.constant dense<9223372036854775807> : tensor<i64>
  %clipped = tg.min %x, %sentinel : tensor<?xi64>, tensor<i64> -> tensor<?xi64>
  %y = tg.gather %table[%clipped] along 0 : tensor<9xf32>, tensor<?xi64> -> tensor<?xf32>
  %product = tg.mul %x, %x : tensor<?xi64>
  return %y, %product : tensor<?xf32>, tensor<?xi64>
}

// CHECK-LABEL: @a_size_that_is_relied_on_is_checked
// CHECK: tg.assert {{.*}} is too large for --narrow-int64
// CHECK: tg.neg {{.*}} : tensor<?xi32>
func.func @a_size_that_is_relied_on_is_checked(%mask: tensor<?xi1>) -> tensor<?xi64> {
  %at = tg.nonzero %mask : tensor<?xi1> -> tensor<?xi64>
  %y = tg.neg %at : tensor<?xi64>
  return %y : tensor<?xi64>
}
