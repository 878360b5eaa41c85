// RUN: graft-compile %s --target=vulkan --emit=spirv -o - | FileCheck %s

// A driver may fuse the products of a running sum, and must round all else as
// written.

// CHECK: OpDecorate %[[EXACT:[0-9]+]] NoContraction
// CHECK-NOT: NoContraction
// CHECK: OpFMul
// CHECK: OpFAdd
// CHECK: %[[EXACT]] = OpFSub
func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %product = tg.matmul %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  %y = tg.sub %product, %x : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
