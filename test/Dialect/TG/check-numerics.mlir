// RUN: graft-opt %s --tg-check-numerics | FileCheck %s --implicit-check-not=tg.assert

// CHECK-LABEL: @each_node_is_checked_once
// CHECK: tg.assert {{.*}} "gave {} at index [{}]"
// CHECK: tg.while
// CHECK: tg.log
// CHECK-NEXT: tg.exp
// CHECK: tg.assert {{.*}} "gave {} at index [{}] on trip {}"
// CHECK: tg.assert {{.*}} "gave {} at index [{}]"
func.func @each_node_is_checked_once(%x: tensor<4xf32>, %go: tensor<i1>) -> tensor<4xf32> {
  %r = tg.while (%v = %x : tensor<4xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    %inner = tg.log %v : tensor<4xf32> loc("node")
    %w = tg.exp %inner : tensor<4xf32> loc("node")
    tg.yield %w : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
