// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize \
// RUN:   --graft-vulkan-bound-reductions --canonicalize | FileCheck %s --implicit-check-not=kernel.reduce

// CHECK-LABEL: @short
// CHECK: kernel.reduce add [%c100]
func.func @short(%x: tensor<100xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<100xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @long
// CHECK: kernel.generate [%c391]
// CHECK: kernel.reduce max [%c256]
// CHECK: kernel.generate []
// CHECK: kernel.reduce max [%c391]
func.func @long(%x: tensor<100000xf32>) -> tensor<f32> {
  %y = tg.reduce max %x along [0] : tensor<100000xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @unknown
// CHECK: scf.if
// CHECK: kernel.reduce
// CHECK: } else {
// CHECK: kernel.check %{{.*}}, "a reduction of {} elements is too long for a Vulkan device"
// CHECK-COUNT-2: kernel.reduce
func.func @unknown(%x: tensor<?xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<?xf32> -> tensor<f32>
  return %y : tensor<f32>
}
