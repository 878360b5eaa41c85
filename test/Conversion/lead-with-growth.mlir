// RUN: graft-opt %s --graft-lead-with-growth --canonicalize | FileCheck %s

// CHECK-LABEL: @columns_become_rows
// CHECK: %[[R:.*]] = tg.while (%[[V:.*]] = %{{.*}} : tensor<1x4xf32> as tensor<?x4xf32>)
// CHECK: tg.concat %[[V]], %{{.*}} along 0
// CHECK: tg.transpose %[[R]]
func.func @columns_become_rows(%x: tensor<4x1xf32>, %go: tensor<i1>) -> tensor<4x?xf32> {
  %r = tg.while (%v = %x : tensor<4x1xf32> as tensor<4x?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %w = tg.concat %v, %x along 1 : tensor<4x?xf32>, tensor<4x1xf32> -> tensor<4x?xf32>
    tg.yield %w : tensor<4x?xf32>
  }
  return %r : tensor<4x?xf32>
}

// CHECK-LABEL: @a_trip_that_reads_it_all_keeps_the_layout
// CHECK-NOT: tg.transpose
// CHECK: along 1
func.func @a_trip_that_reads_it_all_keeps_the_layout(%x: tensor<4x1xf32>, %go: tensor<i1>) -> tensor<4x?xf32> {
  %r = tg.while (%v = %x : tensor<4x1xf32> as tensor<4x?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %e = tg.exp %v : tensor<4x?xf32>
    %w = tg.concat %v, %e along 1 : tensor<4x?xf32>, tensor<4x?xf32> -> tensor<4x?xf32>
    tg.yield %w : tensor<4x?xf32>
  }
  return %r : tensor<4x?xf32>
}
