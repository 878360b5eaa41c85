// RUN: graft-opt %s --split-input-file --graft-undo-optimizations --verify-diagnostics | FileCheck %s

!f = tensor<*xf32>

// CHECK-LABEL: @product_with_an_epilogue
// CHECK-NEXT: %[[A:.*]] = tg.node MatMul "y"(%arg0, %arg1)
// CHECK-NEXT: %[[B:.*]] = tg.node BiasAdd "y"(%[[A]], %arg2)
// CHECK-NEXT: tg.node Relu "y"(%[[B]])
func.func @product_with_an_epilogue(%x: !f, %w: !f, %b: !f) -> !f {
  %y = tg.node _FusedMatMul "y"(%x, %w, %b) {fused_ops = ["BiasAdd", "Relu"]} : (!f, !f, !f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>

func.func @unknown_epilogue(%x: !f) -> !f {
  // expected-error @+1 {{_FusedMatMul is not supported with this 'Mish' among its fused_ops}}
  %y = tg.node _FusedMatMul "y"(%x, %x) {fused_ops = ["Mish"]} : (!f, !f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!q = tensor<*x!tg.quantized<ui8>>

func.func @dequantizing_at_run_time(%x: !q, %limit: !f) -> !f {
  // expected-error @+1 {{Dequantize is supported only from 8- or 16-bit constants}}
  %y = tg.node Dequantize "y"(%x, %limit, %limit) : (!q, !f, !f) -> !f
  return %y : !f
}
