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

// CHECK-LABEL: @float64
// CHECK-NOT: math.log
// CHECK: return
func.func @float64(%x: f64) -> f64 {
  %y = math.log %x : f64
  return %y : f64
}

// -----

// CHECK-LABEL: @large_angles_take_a_branch_with_no_wider_type
// CHECK-NOT: {{f64|i64}}
// CHECK: scf.if
// CHECK-NOT: {{f64|i64|math.sin}}
// CHECK: return
func.func @large_angles_take_a_branch_with_no_wider_type(%x: f32) -> f32 {
  %y = math.sin %x : f32
  return %y : f32
}

// -----

// CHECK-LABEL: @remainder_needs_no_loop
// CHECK-NOT: {{arith.remf|scf.for|scf.while}}
// CHECK: return
func.func @remainder_needs_no_loop(%x: f32, %y: f32) -> f32 {
  %z = arith.remf %x, %y : f32
  return %z : f32
}

// -----

func.func @float16(%x: f16) -> f16 {
  // expected-error @+1 {{log is supported in float32 and float64, and this needs it in 'f16'}}
  %y = math.log %x : f16
  return %y : f16
}
