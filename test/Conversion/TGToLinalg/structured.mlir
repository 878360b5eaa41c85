// RUN: graft-opt %s --graft-tg-to-linalg --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @matmul
// CHECK: kernel.check %{{.*}}, "cannot multiply matrices of shapes [{}, {}] and [{}, {}]"
// CHECK: linalg.fill
// CHECK: linalg.generic
// CHECK-SAME: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: arith.mulf
// CHECK: arith.addf
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %y = tg.matmul %a, %b : tensor<?x?xf32>, tensor<?x8xf32> -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: @reduce_reads_through_a_map
// CHECK: linalg.generic
// CHECK-SAME: affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>
// CHECK: arith.maximumf
func.func @reduce_reads_through_a_map(%x: tensor<?x4xf32>) -> tensor<4xf32> {
  %y = tg.reduce max %x along [0] : tensor<?x4xf32> -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @gather_checks_apart_and_clamps
// CHECK: linalg.generic
// CHECK: kernel.check %{{.*}}, "index {} is not in [0, {})"
// CHECK: linalg.generic
// CHECK: arith.minsi
// CHECK: arith.maxsi
// CHECK: tensor.extract %arg0
func.func @gather_checks_apart_and_clamps(%table: tensor<9x4xf32>, %ids: tensor<?xi32>) -> tensor<?x4xf32> {
  %y = tg.gather %table[%ids] along 0 : tensor<9x4xf32>, tensor<?xi32> -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// CHECK-LABEL: @ensure_shape
// CHECK: kernel.check %{{.*}}, "the shape [{}, {}] does not fit [?, 4]"
// CHECK: tensor.cast
func.func @ensure_shape(%x: tensor<?x?xf32>) -> tensor<?x4xf32> {
  %y = tg.ensure_shape %x : tensor<?x?xf32> to tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
