// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize -o %t
// RUN: graft-opt %t --graft-cpu-tile --canonicalize | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: graft-opt %t --graft-cpu-tile='vector-bytes=64 vector-registers=32' | FileCheck %s --check-prefix=AVX512

// CHECK-LABEL: @a_fed_operand_is_packed_by_a_kernel
// AVX2: %[[PACKED:.*]] = kernel.generate [%{{.*}}, %c32, %c24]
// AVX2: graft.tile = array<i64: 1, 4, 3, 2>
// CHECK: kernel.load %[[PACKED]]
// AVX512-LABEL: @a_fed_operand_is_packed_by_a_kernel
// AVX512: graft.tile = array<i64: 1, 6, 4, 2>
func.func @a_fed_operand_is_packed_by_a_kernel(%a: tensor<?x32xf32>, %b: tensor<32x?xf32>) -> tensor<?x?xf32> {
  %y = tg.matmul %a, %b : tensor<?x32xf32>, tensor<32x?xf32> -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @a_constant_is_packed_now
// CHECK: kernel.constant dense_resource<packed> : tensor<1x2x8xi8>
// CHECK-NEXT: graft.tile
func.func @a_constant_is_packed_now(%a: tensor<?x2xi8>) -> tensor<?x3xi8> {
  %w = tg.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %y = tg.matmul %a, %w : tensor<?x2xi8>, tensor<2x3xi8> -> tensor<?x3xi8>
  return %y : tensor<?x3xi8>
}

// AVX512-LABEL: @rows_that_are_left_over_get_a_short_tile
// AVX512: graft.tile = array<i64: 1, 6, 4, 5>
func.func @rows_that_are_left_over_get_a_short_tile(%a: tensor<17x8xf32>, %b: tensor<8x64xf32>) -> tensor<17x64xf32> {
  %y = tg.matmul %a, %b : tensor<17x8xf32>, tensor<8x64xf32> -> tensor<17x64xf32>
  return %y : tensor<17x64xf32>
}

// CHECK-LABEL: @few_columns_take_dot_products
// CHECK: graft.dot, graft.tile = array<i64: 1, 3, 2, 0>
func.func @few_columns_take_dot_products(%a: tensor<?x99xf32>, %b: tensor<99x2xf32>) -> tensor<?x2xf32> {
  %y = tg.matmul %a, %b : tensor<?x99xf32>, tensor<99x2xf32> -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: @a_column_sum_has_one_row
// CHECK: graft.tile = array<i64: 0, 1, 8, 0>
func.func @a_column_sum_has_one_row(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %y = tg.reduce sum %x along [0] : tensor<?x?xf32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @a_row_sum_has_vectors_along_its_rows
// CHECK: graft.dot, graft.tile = array<i64: 0, 1, 1, 0>
func.func @a_row_sum_has_vectors_along_its_rows(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %y = tg.reduce sum %x along [1] : tensor<?x?xf32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// After its alignment, each row of the constant, filled up to the panel's width.
// CHECK: packed: "0x0800000001020300000000000405060000000000"
