// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse \
// RUN:   --graft-place-scalars --canonicalize --graft-fuse='rows padding' --canonicalize | FileCheck %s

// CHECK-LABEL: @a_cheap_op_is_repeated_in_each_consumer
// CHECK-COUNT-2: kernel.generate
// CHECK-NOT: kernel.generate
func.func @a_cheap_op_is_repeated_in_each_consumer(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<32xf32>) {
  %a = tg.abs %x : tensor<64xf32>
  %e = tg.exp %a : tensor<64xf32>
  %p = tg.reduce_window max %a window [2] strides [2] : tensor<64xf32> -> tensor<32xf32>
  return %e, %p : tensor<64xf32>, tensor<32xf32>
}

// CHECK-LABEL: @long_rows_are_found_by_dividing
// CHECK: kernel.generate
// CHECK-NOT: kernel.generate
// CHECK: arith.remui
// CHECK-NOT: kernel.generate
func.func @long_rows_are_found_by_dividing(%x: tensor<3x5x16xf32>) -> tensor<15x16xf32> {
  %t = tg.transpose %x by [1, 0, 2] : tensor<3x5x16xf32> -> tensor<5x3x16xf32>
  %r = tg.reshape %t to [15, 16] : tensor<5x3x16xf32> -> tensor<15x16xf32>
  %y = tg.exp %r : tensor<15x16xf32>
  return %y : tensor<15x16xf32>
}

// CHECK-LABEL: @a_window_chooses_between_a_row_and_the_padding
// CHECK: kernel.generate
// CHECK-NOT: kernel.generate
// CHECK: kernel.reduce
// CHECK: %[[ARRAY:.*]] = arith.select {{.*}} : !kernel.array<?xf32>
// CHECK: kernel.load %[[ARRAY]]
func.func @a_window_chooses_between_a_row_and_the_padding(%x: tensor<1x9x16xf32>, %w: tensor<3x16x8xf32>) -> tensor<1x9x8xf32> {
  %zero = tg.constant dense<0.0> : tensor<f32>
  %p = tg.pad %x with %zero low [0, 1, 0] high [0, 1, 0] : tensor<1x9x16xf32> -> tensor<1x11x16xf32>
  %y = tg.conv %p, %w strides [1] dilations [1] : tensor<1x11x16xf32>, tensor<3x16x8xf32> -> tensor<1x9x8xf32>
  return %y : tensor<1x9x8xf32>
}
