// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse --graft-cpu-unroll-windows | FileCheck %s

// CHECK-LABEL: @a_depthwise_window_is_unrolled
// CHECK-NOT: kernel.reduce
// CHECK-COUNT-3: arith.mulf
func.func @a_depthwise_window_is_unrolled(%x: tensor<1x9x16xf32>, %w: tensor<3x1x16xf32>) -> tensor<1x7x16xf32> {
  %y = tg.conv %x, %w strides [1] dilations [1] groups 16 : tensor<1x9x16xf32>, tensor<3x1x16xf32> -> tensor<1x7x16xf32>
  return %y : tensor<1x7x16xf32>
}

// CHECK-LABEL: @a_product_is_left_for_a_tile
// CHECK: kernel.reduce
func.func @a_product_is_left_for_a_tile(%a: tensor<9x3xf32>, %b: tensor<3x16xf32>) -> tensor<9x16xf32> {
  %y = tg.matmul %a, %b : tensor<9x3xf32>, tensor<3x16xf32> -> tensor<9x16xf32>
  return %y : tensor<9x16xf32>
}
