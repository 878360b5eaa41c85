// RUN: split-file %s %t
// DEFINE: %{spirv} = graft-compile --target=vulkan --emit=spirv -o -

// A padded convolution reads and writes its buffers 128 bits at a time, and in no other way.
// RUN: %{spirv} %t/conv.mlir | FileCheck %s --check-prefixes=QUADS,TILE --implicit-check-not='ArrayStride 4{{$}}'
// RUN: %{spirv} %t/flat.mlir | FileCheck %s --check-prefix=QUADS --implicit-check-not='ArrayStride 4{{$}}'
// QUADS: ArrayStride 16
// QUADS: NonWritable
// TILE: OpVariable {{.*}} Workgroup
// TILE: OpControlBarrier
// TILE-COUNT-16: Fma

// RUN: %{spirv} %t/sum.mlir | FileCheck %s --check-prefix=SUBGROUPS
// SUBGROUPS: OpGroupNonUniformFAdd

// RUN: %{spirv} %t/sum.mlir --vulkan-profile=minimal | FileCheck %s --check-prefix=MINIMAL --implicit-check-not=GroupNonUniform
// MINIMAL: LocalSize 128 1 1
// MINIMAL: OpControlBarrier

//--- conv.mlir
func.func @main(%x: tensor<1x16x16x32xf32>, %w: tensor<3x3x32x64xf32>) -> tensor<1x16x16x64xf32> {
  %zero = tg.constant dense<0.0> : tensor<f32>
  %padded = tg.pad %x with %zero low [0, 1, 1, 0] high [0, 1, 1, 0] : tensor<1x16x16x32xf32> -> tensor<1x18x18x32xf32>
  %y = tg.conv %padded, %w strides [1, 1] dilations [1, 1] groups 1 : tensor<1x18x18x32xf32>, tensor<3x3x32x64xf32> -> tensor<1x16x16x64xf32>
  return %y : tensor<1x16x16x64xf32>
}

//--- flat.mlir
func.func @main(%x: tensor<5001xf32>) -> tensor<5001xf32> {
  %y = tg.exp %x : tensor<5001xf32>
  return %y : tensor<5001xf32>
}

//--- sum.mlir
func.func @main(%x: tensor<9x8000xf32>) -> tensor<9xf32> {
  %y = tg.reduce sum %x along [1] : tensor<9x8000xf32> -> tensor<9xf32>
  return %y : tensor<9xf32>
}
