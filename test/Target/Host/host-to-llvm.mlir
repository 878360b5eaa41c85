// RUN: graft-opt %s --graft-host-to-llvm | FileCheck %s

// CHECK: module attributes {graft.constants = [dense<[1, 2]> : tensor<2xi32>]}

// The user's name is data, and not a symbol.
// CHECK: llvm.func @entry0(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) -> i64
// CHECK-SAME: graft.name = "memcpy"
// CHECK: llvm.load %{{.*}} atomic monotonic
// CHECK: llvm.cond_br %{{.*}}, ^{{.*}}, ^[[FAILED:bb[0-9]+]]
// CHECK: ^[[FAILED]]:
// CHECK-NEXT: %[[ONE:.*]] = llvm.mlir.constant(1 : i64)
// CHECK-NEXT: llvm.return %[[ONE]]

// CHECK-DAG: llvm.mlir.global private constant @{{.*}}("%s {}\00")
// CHECK-DAG: llvm.mlir.global private constant @{{.*}}("got {}\00")
func.func @memcpy(%flags: !kernel.array<1xi1>, %n: index) -> (!kernel.array<2xi32>, index)
    attributes {graft.signature = (tensor<?xi1>) -> tensor<?xi32>} {
  %go = kernel.load %flags[] in [] : !kernel.array<1xi1>
  %wide = arith.index_cast %n : index to i64
  kernel.check %go, "got {}"(%wide) loc("%s {}")
  scf.while : () -> () {
    scf.condition(%go)
  } do {
    scf.yield
  }
  %table = kernel.constant dense<[1, 2]> : tensor<2xi32> -> !kernel.array<2xi32>
  %again = kernel.constant dense<[1, 2]> : tensor<2xi32> -> !kernel.array<2xi32>
  kernel.retain %again : !kernel.array<2xi32>
  return %table, %n : !kernel.array<2xi32>, index
}
