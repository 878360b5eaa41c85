// RUN: graft-opt %s --graft-expand-math --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @float32
// CHECK-NOT: math.tanh
// CHECK: math.fma
// CHECK: math.sqrt
func.func @float32(%x: f32) -> f32 {
  %y = math.tanh %x : f32
  %z = math.sqrt %y : f32
  return %z : f32
}

// -----

func.func @float64(%x: f64) -> f64 {
  // expected-error @+1 {{log is supported in float32 alone, and this needs it in 'f64'}}
  %y = math.log %x : f64
  return %y : f64
}
