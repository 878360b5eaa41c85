// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --graft-cpu-tile \
// RUN:   --graft-count-references --graft-kernels-to-cpu --split-input-file | FileCheck %s

// CHECK-LABEL: @a_map_has_a_masked_tail
// CHECK: %[[Y:.*]] = kernel.alloc host [%arg1]
// CHECK: kernel.run @kernel0(%[[Y]], %arg0, %arg1)
// CHECK: func.func private @kernel0(%{{.*}}: !llvm.ptr {llvm.noalias}
// CHECK: llvm.load {{.*}} -> vector<8xf32>
// CHECK: arith.negf %{{.*}} : vector<8xf32>
// CHECK: llvm.intr.masked.load
// CHECK: llvm.intr.masked.store
func.func @a_map_has_a_masked_tail(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = tg.neg %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_convolution_keeps_a_tile_in_registers
// CHECK-NOT: masked
// CHECK-COUNT-12: llvm.intr.fmuladd{{.*}} -> vector<8xf32>
// CHECK-NOT: llvm.intr.fmuladd
func.func @a_convolution_keeps_a_tile_in_registers(%x: tensor<?x8x8x4xf32>, %w: tensor<3x3x4x16xf32>) -> tensor<?x6x6x16xf32> {
  %y = tg.conv %x, %w strides [1, 1] dilations [1, 1] : tensor<?x8x8x4xf32>, tensor<3x3x4x16xf32> -> tensor<?x6x6x16xf32>
  return %y : tensor<?x6x6x16xf32>
}

// -----

// CHECK-LABEL: @a_row_sum_is_vectorized_along_the_row
// CHECK: scf.for {{.*}} -> (vector<4xf64>, vector<4xf64>, vector<4xf64>, vector<4xf64>)
// CHECK: vector.shuffle
func.func @a_row_sum_is_vectorized_along_the_row(%x: tensor<?x?xf64>) -> tensor<?xf64> {
  %y = tg.reduce sum %x along [1] : tensor<?x?xf64> -> tensor<?xf64>
  return %y : tensor<?xf64>
}

// -----

// CHECK-LABEL: @a_transpose_turns_squares
// CHECK-NOT: llvm.intr.masked.gather
// CHECK-COUNT-24: vector.shuffle
func.func @a_transpose_turns_squares(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %y = tg.transpose %x by [1, 0] : tensor<8x8xf32> -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

// CHECK-LABEL: @equal_kernels_share_a_function
// CHECK: kernel.run @kernel0
// CHECK: kernel.run @kernel0
// CHECK: kernel.run @kernel2
// CHECK-NOT: @kernel1
func.func @equal_kernels_share_a_function(%x: tensor<?xf32>) -> tensor<?xf32> {
  %a = tg.neg %x : tensor<?xf32>
  %b = tg.neg %a : tensor<?xf32>
  %c = tg.abs %b : tensor<?xf32>
  return %c : tensor<?xf32>
}
