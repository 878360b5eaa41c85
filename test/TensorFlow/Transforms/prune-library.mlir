// RUN: graft-opt %s --graft-select-tensors --graft-prune-library | FileCheck %s

// The library's own "main" gives way to the graph.
// CHECK: tg.function @main
// CHECK-NEXT: f = #tg.func<@main_>
tg.graph producer 27 {
  %y = tg.node PartitionedCall "y"() {f = #tg.func<@main>} : () -> tensor<*xf32>
}

// CHECK: tg.function @main_
// CHECK-NEXT: tg.node leaf "result"
// CHECK-NEXT: tg.node Assert "awaited"
// CHECK-NEXT: tg.return
tg.function @main() -> tensor<*xf32> {
  %result = tg.node leaf "result"() : () -> tensor<*xf32>
  %dead = tg.node only_dead_callers "dead"() : () -> tensor<*xf32>
  %done = tg.node Assert "awaited"() : () -> !tg.control
  tg.return %result, %done : tensor<*xf32>, !tg.control
}

// CHECK-NOT: only_dead_callers
tg.function @only_dead_callers() {
  tg.return
}

// CHECK: tg.function @leaf
tg.function @leaf() {
  tg.return
}
