// RUN: graft-opt %s --graft-kernels-to-gpu --graft-vulkan-emulate-types \
// RUN:   | FileCheck %s --implicit-check-not='memref<?xi8' --implicit-check-not='memref<?xi64'

module attributes {tg.device_lacks = [i8, i64]} {
  // CHECK: gpu.module @shader0
  // CHECK-COUNT-2: memref.load {{.*}} : memref<?xi32
  // CHECK: arith.mului_extended {{.*}} : i32
  // CHECK: memref.atomic_rmw andi
  // CHECK: memref.atomic_rmw ori
  // CHECK-NOT: i64
  // CHECK: gpu.return

  // A type that the device has stays.
  // CHECK: gpu.module @shader1
  // CHECK: arith.shrui
  // CHECK: memref.store {{.*}} : memref<?xi16
  func.func @main(%x: !kernel.array<?xi64>, %n: index) -> !kernel.array<?xi16> {
    %bytes = kernel.generate [%n] -> !kernel.array<?xi8> {
    ^bb0(%i: index):
      %element = kernel.load %x[%i] in [%n] : !kernel.array<?xi64>
      %square = arith.muli %element, %element : i64
      %byte = arith.trunci %square : i64 to i8
      kernel.yield %byte : i8
    }
    %y = kernel.generate [%n] -> !kernel.array<?xi16> {
    ^bb0(%i: index):
      %byte = kernel.load %bytes[%i] in [%n] : !kernel.array<?xi8>
      %half = arith.shrui %byte, %byte : i8
      %wide = arith.extui %half : i8 to i16
      kernel.yield %wide : i16
    }
    return %y : !kernel.array<?xi16>
  }
}
