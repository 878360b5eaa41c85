// RUN: graft-compile %s --target=vulkan --emit=spirv -o - | FileCheck %s

// A sum of products fuses them, and a driver must round all else as written.

// CHECK-COUNT-7: OpDecorate %{{[0-9]+}} NoContraction
// CHECK-NOT: {{OpFMul|OpFAdd}}
// CHECK-COUNT-6: Fma
// CHECK: OpFSub
func.func @main(%x: tensor<6x6xf32>) -> tensor<6x6xf32> {
  %product = tg.matmul %x, %x : tensor<6x6xf32>, tensor<6x6xf32> -> tensor<6x6xf32>
  %y = tg.sub %product, %x : tensor<6x6xf32>
  return %y : tensor<6x6xf32>
}
