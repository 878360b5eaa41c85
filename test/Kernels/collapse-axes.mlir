// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --graft-collapse-axes --canonicalize | FileCheck %s

// CHECK-LABEL: @all_axes
// CHECK: kernel.generate [%c24]
// CHECK: kernel.load %arg0[%{{[a-z0-9]*}}] in [%c24]
func.func @all_axes(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %y = tg.neg %x : tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: @not_across_a_broadcast
// CHECK: kernel.generate [%c6, %c4]
func.func @not_across_a_broadcast(%x: tensor<2x3x4xf32>, %bias: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %y = tg.add %x, %bias : tensor<2x3x4xf32>, tensor<4xf32> -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: @not_across_a_slice
// CHECK: kernel.generate [%c2, %c3]
func.func @not_across_a_slice(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %y = tg.slice %x starts [0, 0] sizes [2, 3] strides [1, 1] : tensor<2x4xf32> -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @reduced_axes
// CHECK: kernel.reduce add [%c12]
func.func @reduced_axes(%x: tensor<2x3x4xf32>) -> tensor<2xf32> {
  %y = tg.reduce sum %x along [1, 2] : tensor<2x3x4xf32> -> tensor<2xf32>
  return %y : tensor<2xf32>
}
