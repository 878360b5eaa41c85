// RUN: graft-opt %s --graft-routines-to-cpu | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: graft-opt %s --graft-routines-to-cpu=separate-device | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: graft-opt %s --graft-routines-to-cpu=separate-device --graft-kernels-to-gpu | FileCheck %s --check-prefix=DEVICE

!array = !kernel.array<?xf32>

// CHECK-LABEL: @only_the_host_reads_fetched_arrays
// HOST: %[[X:.*]] = kernel.fetch %arg0
// CHECK: %[[Y:.*]] = kernel.alloc host [%arg1]
// CPU: kernel.run @routine0(%[[Y]], %arg0,
// HOST: kernel.run @routine0(%[[Y]], %[[X]],
// HOST-NEXT: kernel.release %[[X]]
func.func @only_the_host_reads_fetched_arrays(%x: !array, %n: index) -> !array {
  %y = kernel.routine host [%n, %n, %n] cost %n counts [%n] -> !array {
  ^bb0(%o: index, %s: index, %i: index, %out: memref<?xf32>):
    %v = kernel.load %x[%s] in [%n] : !array
    memref.store %v, %out[%i] : memref<?xf32>
    kernel.yield
  }
  return %y : !array
}

// CHECK-LABEL: @an_update_claims_its_array
// CPU: %[[Y:.*]] = kernel.claim host %arg0[%arg1]
// CPU: kernel.run @routine1(%[[Y]],
// HOST: kernel.routine
// DEVICE-LABEL: @an_update_claims_its_array
// DEVICE: %[[Y:.*]] = kernel.claim device %arg0[%arg1]
// DEVICE: scf.for
// DEVICE: kernel.dispatch 0(%[[Y]])
func.func @an_update_claims_its_array(%x: !array, %n: index, %v: f32) -> !array {
  %y = kernel.routine [%n, %n, %n] cost %n counts [%n] from (%x : !array) -> !array {
  ^bb0(%o: index, %s: index, %i: index, %out: memref<?xf32>):
    memref.store %v, %out[%i] : memref<?xf32>
    kernel.yield
  }
  return %y : !array
}
