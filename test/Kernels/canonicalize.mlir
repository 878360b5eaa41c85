// RUN: graft-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @unit_axes_go
// CHECK: kernel.generate [%arg1]
// CHECK-NEXT: ^bb0(%[[I:.*]]: index):
// CHECK-NEXT: %[[X:.*]] = kernel.load %arg0[%[[I]]] in [%arg1]
// CHECK-NEXT: kernel.yield %[[X]]
func.func @unit_axes_go(%a: !kernel.array<?xf32>, %n: index) -> !kernel.array<?xf32> {
  %one = arith.constant 1 : index
  %y = kernel.generate [%one, %n] -> !kernel.array<?xf32> {
  ^bb0(%i: index, %j: index):
    %sum = kernel.reduce add [%one] -> f32 {
    ^bb0(%k: index):
      %x = kernel.load %a[%i, %j, %k] in [%one, %n, %one] : !kernel.array<?xf32>
      kernel.yield %x : f32
    }
    kernel.yield %sum : f32
  }
  return %y : !kernel.array<?xf32>
}

// CHECK-LABEL: @known_loads_and_checks_fold
// CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7 : i32
// CHECK-NEXT: return %arg1, %[[SEVEN]]
func.func @known_loads_and_checks_fold(%x: f32, %y: f32) -> (f32, i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %true = arith.constant true
  kernel.check %true, "never"
  %list = kernel.from_elements %x, %y : (f32, f32) -> !kernel.array<2xf32>
  %loose = kernel.cast %list : !kernel.array<2xf32> to !kernel.array<?xf32>
  %second = kernel.load %loose[%c1] in [%c2] : !kernel.array<?xf32>
  %table = kernel.constant dense<[5, 7]> : tensor<2xi32> -> !kernel.array<2xi32>
  %entry = kernel.load %table[%c1] in [%c2] : !kernel.array<2xi32>
  return %second, %entry : f32, i32
}
