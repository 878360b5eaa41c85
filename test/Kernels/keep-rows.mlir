// RUN: graft-opt %s --graft-tg-to-linalg --graft-linalg-to-kernels --canonicalize --cse --graft-fuse=rows --canonicalize --graft-keep-rows | FileCheck %s

// CHECK-LABEL: @a_row_that_is_read_twice_is_computed_once
// CHECK: kernel.generate
// CHECK: %[[ROW:.*]] = kernel.row -> !kernel.array<100xf32>
// CHECK: math.exp
// CHECK-NOT: {{kernel.generate|math.exp}}
// CHECK-COUNT-2: kernel.load %[[ROW]]
func.func @a_row_that_is_read_twice_is_computed_once(%x: tensor<?x100xf32>) -> tensor<?x100xf32> {
  %c0 = tg.dim %x, 0 : tensor<?x100xf32>
  %e = tg.exp %x : tensor<?x100xf32>
  %s = tg.reduce sum %e along [1] : tensor<?x100xf32> -> tensor<?xf32>
  %t = tg.reshape %s to [%c0, 1] : tensor<?xf32> -> tensor<?x1xf32>
  %y = tg.div %e, %t : tensor<?x100xf32>, tensor<?x1xf32> -> tensor<?x100xf32>
  return %y : tensor<?x100xf32>
}

// CHECK-LABEL: @a_long_row_stays_off_the_stack
// CHECK-NOT: kernel.row
func.func @a_long_row_stays_off_the_stack(%x: tensor<2x9000xf32>) -> tensor<2x9000xf32> {
  %e = tg.exp %x : tensor<2x9000xf32>
  %s = tg.reduce sum %e along [1] : tensor<2x9000xf32> -> tensor<2xf32>
  %t = tg.reshape %s to [2, 1] : tensor<2xf32> -> tensor<2x1xf32>
  %y = tg.div %e, %t : tensor<2x9000xf32>, tensor<2x1xf32> -> tensor<2x9000xf32>
  return %y : tensor<2x9000xf32>
}
