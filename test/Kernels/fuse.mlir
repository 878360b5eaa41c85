// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse --canonicalize -o %t
// RUN: graft-opt %t --graft-fuse --canonicalize | FileCheck %s --check-prefixes=CHECK,POINTS --implicit-check-not=kernel.generate
// RUN: graft-opt %t --graft-fuse=rows --canonicalize | FileCheck %s --check-prefixes=CHECK,ROWS --implicit-check-not=kernel.generate

// CHECK-LABEL: @a_diamond_computes_its_root_once
// CHECK: kernel.generate
// CHECK: math.exp
// CHECK-NOT: math.exp
func.func @a_diamond_computes_its_root_once(%x: tensor<?xf32>) -> tensor<?xf32> {
  %root = tg.exp %x : tensor<?xf32>
  %left = tg.tanh %root : tensor<?xf32>
  %right = tg.neg %root : tensor<?xf32>
  %y = tg.add %left, %right : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @a_product_takes_views_and_its_epilogue_but_not_its_prologue
// CHECK: kernel.generate
// CHECK: math.exp
// CHECK: kernel.generate
// CHECK: kernel.reduce
// CHECK: kernel.load %arg1
// CHECK: math.tanh
func.func @a_product_takes_views_and_its_epilogue_but_not_its_prologue(%x: tensor<?x8xf32>, %w: tensor<6x8xf32>) -> tensor<?x6xf32> {
  %a = tg.exp %x : tensor<?x8xf32>
  %b = tg.transpose %w by [1, 0] : tensor<6x8xf32> -> tensor<8x6xf32>
  %p = tg.matmul %a, %b : tensor<?x8xf32>, tensor<8x6xf32> -> tensor<?x6xf32>
  %y = tg.tanh %p : tensor<?x6xf32>
  return %y : tensor<?x6xf32>
}

// CHECK-LABEL: @a_row_sum_joins_its_row
// CHECK: kernel.generate
// CHECK: kernel.reduce
// POINTS: kernel.generate
// ROWS: kernel.load %arg0
// CHECK: arith.divf
func.func @a_row_sum_joins_its_row(%x: tensor<5x?xf32>) -> tensor<5x?xf32> {
  %sum = tg.reduce sum %x along [1] : tensor<5x?xf32> -> tensor<5xf32>
  %column = tg.reshape %sum to [5, 1] : tensor<5xf32> -> tensor<5x1xf32>
  %y = tg.div %x, %column : tensor<5x?xf32>, tensor<5x1xf32> -> tensor<5x?xf32>
  return %y : tensor<5x?xf32>
}

// CHECK-LABEL: @a_window_would_repeat_its_input
// CHECK: kernel.generate
// CHECK: math.exp
// CHECK: kernel.generate
func.func @a_window_would_repeat_its_input(%x: tensor<9xf32>) -> tensor<7xf32> {
  %e = tg.exp %x : tensor<9xf32>
  %y = tg.reduce_window max %e window [3] strides [1] : tensor<9xf32> -> tensor<7xf32>
  return %y : tensor<7xf32>
}

// CHECK-LABEL: @work_stays_out_of_loops
// CHECK: kernel.generate
// CHECK: math.exp
// CHECK: scf.while
// CHECK: kernel.generate
func.func @work_stays_out_of_loops(%x: tensor<?xf32>, %go: tensor<i1>) -> tensor<?xf32> {
  %e = tg.exp %x : tensor<?xf32>
  %y = tg.while (%v = %x : tensor<?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %w = tg.add %v, %e : tensor<?xf32>
    tg.yield %w : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
