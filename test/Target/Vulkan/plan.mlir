// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse \
// RUN:   --graft-fuse='rows wide-views' --canonicalize --graft-keep-rows=recompute \
// RUN:   --graft-vulkan-plan --canonicalize | FileCheck %s --implicit-check-not=kernel.generate

// CHECK-LABEL: @short_sum
// CHECK: kernel.generate [] {{.*}}graft.along_terms
// CHECK: kernel.reduce add [%c100]
func.func @short_sum(%x: tensor<100xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<100xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @long_maximum
// CHECK: kernel.generate [%c6] {{.*}}graft.along_terms
// CHECK: kernel.reduce max [%c16672]
// CHECK: kernel.generate [] {{.*}}graft.along_terms
// CHECK: kernel.reduce max [%c6]
func.func @long_maximum(%x: tensor<100000xf32>) -> tensor<f32> {
  %y = tg.reduce max %x along [0] : tensor<100000xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @unknown_length
// CHECK: scf.if
// CHECK: kernel.generate
// CHECK: } else {
// CHECK: kernel.check %{{.*}}, "a reduction of {} elements is too long for a Vulkan device"
// CHECK-COUNT-2: kernel.generate
func.func @unknown_length(%x: tensor<?xf32>) -> tensor<f32> {
  %y = tg.reduce sum %x along [0] : tensor<?xf32> -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @columns_go_by_elements
// CHECK: kernel.generate [%c64] -> !kernel.array<64xf32> {
func.func @columns_go_by_elements(%x: tensor<100x64xf32>) -> tensor<64xf32> {
  %y = tg.reduce sum %x along [0] : tensor<100x64xf32> -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// CHECK-LABEL: @large_product
// CHECK: kernel.generate {{.*}}graft.tile = array<i64: 128, 128, 8, 8>
func.func @large_product(%x: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %y = tg.matmul %x, %x : tensor<1024x1024xf32>, tensor<1024x1024xf32> -> tensor<1024x1024xf32>
  return %y : tensor<1024x1024xf32>
}

// CHECK-LABEL: @deep_product
// CHECK: kernel.generate [%c32, %c16, %c64] {{.*}}graft.tile = array<i64: 16, 64, 4, 4>
// CHECK: kernel.reduce add [%c128]
// CHECK: kernel.generate [%c16, %c64]
// CHECK: kernel.reduce add [%c32]
// CHECK: math.tanh
func.func @deep_product(%x: tensor<16x4096xf32>, %w: tensor<4096x64xf32>) -> tensor<16x64xf32> {
  %product = tg.matmul %x, %w : tensor<16x4096xf32>, tensor<4096x64xf32> -> tensor<16x64xf32>
  %y = tg.tanh %product : tensor<16x64xf32>
  return %y : tensor<16x64xf32>
}

// CHECK-LABEL: @a_short_row_is_one_kernel
// CHECK: kernel.generate {{.*}}graft.by_rows
// CHECK-COUNT-2: math.exp
func.func @a_short_row_is_one_kernel(%x: tensor<2x100xf32>) -> tensor<2x100xf32> {
  %e = tg.exp %x : tensor<2x100xf32>
  %s = tg.reduce sum %e along [1] : tensor<2x100xf32> -> tensor<2xf32>
  %t = tg.reshape %s to [2, 1] : tensor<2xf32> -> tensor<2x1xf32>
  %y = tg.div %e, %t : tensor<2x100xf32>, tensor<2x1xf32> -> tensor<2x100xf32>
  return %y : tensor<2x100xf32>
}

// CHECK-LABEL: @a_few_long_rows_are_not
// CHECK: kernel.generate [%c2] {{.*}}graft.along_terms
// CHECK: kernel.generate [%c2, %c9000] -> !kernel.array<18000xf32> {
// CHECK-NOT: kernel.reduce
func.func @a_few_long_rows_are_not(%x: tensor<2x9000xf32>) -> tensor<2x9000xf32> {
  %s = tg.reduce sum %x along [1] : tensor<2x9000xf32> -> tensor<2xf32>
  %t = tg.reshape %s to [2, 1] : tensor<2xf32> -> tensor<2x1xf32>
  %y = tg.div %x, %t : tensor<2x9000xf32>, tensor<2x1xf32> -> tensor<2x9000xf32>
  return %y : tensor<2x9000xf32>
}
