// RUN: graft-opt %s --graft-linalg-to-kernels --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sizes_travel_beside_arrays
// CHECK-SAME: (%[[X:.*]]: !kernel.array<?xf32>, %[[N:.*]]: index, %{{.*}}: index) -> (!kernel.array<?xf32>, index)
// CHECK: %[[Y:.*]] = kernel.generate [%[[N]]]
// CHECK: ^bb0(%[[I:.*]]: index):
// CHECK: kernel.reduce add [%c4]
// CHECK: ^bb0(%[[J:.*]]: index):
// CHECK: kernel.load %[[X]][%[[I]], %[[J]]] in [%[[N]], %c4]
// CHECK: return %[[Y]], %[[N]]
func.func @sizes_travel_beside_arrays(%x: tensor<?x4xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x4xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<?x4xf32>) outs(%start : tensor<?xf32>) dimensions = [1]
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_reshape_is_nothing
// CHECK-NOT: kernel.generate
// CHECK: return %arg0, %c2, %c3
func.func @a_reshape_is_nothing(%x: tensor<6xf32>) -> tensor<2x3xf32> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %shape = tensor.from_elements %c2, %c3 : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (tensor<6xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

func.func @not_a_reduction(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{needs to combine its output with one term}}
  %y = linalg.reduce { arith.subf } ins(%x : tensor<4xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}
