// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @assert_keeps_its_text_and_data
// CHECK-NEXT: tg.assert %arg0, "assertion failed: x is { } bad: {}" [%arg1 : tensor<?x3xf32>]
// CHECK-NEXT: return
func.func @assert_keeps_its_text_and_data(%p: tensor<i1>, %x: tensor<?x3xf32>) {
  %text = tg.node Const "text"() {value = dense<"x is {} bad:"> : tensor<!tg.string>} : () -> tensor<*x!tg.string>
  tg.node Assert "check"(%p, %text, %x) {T = [!tg.string, f32]} : (tensor<i1>, tensor<*x!tg.string>, tensor<?x3xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @check_numerics
// CHECK: "loss: the tensor has NaN values"
// CHECK: "loss: the tensor has infinite values"
// CHECK: return %arg0
func.func @check_numerics(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node CheckNumerics "y"(%x) {message = "loss"} : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @ensure_shape
// CHECK-SAME: -> tensor<2x3xf32>
// CHECK: tg.assert %{{.*}}, "expected size 2 along axis 0 but got {}"
func.func @ensure_shape(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node EnsureShape "y"(%x) {shape = #tg.shape<2x?>} : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
