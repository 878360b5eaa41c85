// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse --graft-cpu-split-reductions --canonicalize | FileCheck %s

// CHECK-LABEL: @a_long_sum_has_parts_and_a_rest
// CHECK: kernel.generate [%c64]
// CHECK: kernel.reduce add [%c15625]
// CHECK: kernel.generate []
// CHECK: kernel.reduce add [%c3]
// CHECK: kernel.generate []
// CHECK: kernel.reduce add [%c64]
func.func @a_long_sum_has_parts_and_a_rest(%x: tensor<1000003xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<1000003xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @a_short_sum_is_whole
// CHECK: kernel.reduce
// CHECK-NOT: kernel.reduce
func.func @a_short_sum_is_whole(%x: tensor<1000xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<1000xf32> -> tensor<f32>
  return %y : tensor<f32>
}
