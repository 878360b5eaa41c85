// RUN: graft-opt %s --graft-emulate-narrow-floats --canonicalize | FileCheck %s --implicit-check-not=f16

// CHECK-LABEL: @arrays_hold_integers
// CHECK-SAME: (%{{.*}}: !kernel.array<1xi16>) -> f32
// CHECK: arith.shli
func.func @arrays_hold_integers(%a: !kernel.array<1xbf16>) -> f32 {
  %x = kernel.load %a[] in [] : !kernel.array<1xbf16>
  %y = arith.extf %x : bf16 to f32
  return %y : f32
}

// CHECK-LABEL: @ties_round_to_even
// CHECK-DAG: %[[ONE:.*]] = arith.constant 15360 : i16
// CHECK-DAG: %[[INFINITY:.*]] = arith.constant 31744 : i16
// CHECK: return %[[ONE]], %[[INFINITY]]
func.func @ties_round_to_even() -> (f16, f16) {
  %above_one = arith.constant 1.00048828125 : f32
  %above_largest = arith.constant 65520.0 : f32
  %one = arith.truncf %above_one : f32 to f16
  %infinity = arith.truncf %above_largest : f32 to f16
  return %one, %infinity : f16, f16
}

// CHECK-LABEL: @integers_convert_through_float32
// CHECK: arith.sitofp %{{.*}} : i32 to f32
func.func @integers_convert_through_float32(%n: i32) -> f16 {
  %x = arith.sitofp %n : i32 to f16
  return %x : f16
}
