// RUN: graft-opt %s --graft-kernels-to-gpu | FileCheck %s
// RUN: graft-opt %s --graft-kernels-to-gpu --graft-gpu-to-spirv | FileCheck %s --check-prefix=BINARY

// CHECK-LABEL: @main
// CHECK: %[[Y:.*]] = kernel.alloc device [%arg1]
// CHECK: kernel.dispatch 0(%arg0, %[[Y]]) words(%{{.*}}, %{{.*}}, %{{.*}}) invocations %{{.*}} work
// CHECK: kernel.dispatch 1(%[[Y]])
// CHECK: kernel.load %arg0
// CHECK: kernel.read %[[Y]]

// CHECK: gpu.module @shader0
// CHECK: gpu.func @main(
// CHECK-DAG: memref<?xi64, #spirv.storage_class<StorageBuffer>> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}
// CHECK-DAG: memref<?xi8, #spirv.storage_class<StorageBuffer>> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>}
// CHECK-DAG: memref<3xi32, #spirv.storage_class<PushConstant>>
// CHECK: kernel.shader @shader0 {buffer_count = 2 : i64, shared_bytes = 0 : i64, word_count = 3 : i64, workgroup_size = 64 : i64, written_count = 1 : i64}
// CHECK: gpu.module @shader1
// CHECK: memref.atomic_rmw
// CHECK: kernel.shader @shader1 {{.*}} error_format = "{} is too large"

// The first word is SPIR-V's magic number.
// BINARY-NOT: gpu.module
// BINARY-COUNT-2: kernel.shader {{.*}} code = array<i32: 119734787,
func.func @main(%x: !kernel.array<?xi64>, %n: index, %limit: i64, %at: index) -> (i64, i1) {
  %small = kernel.generate [%n] -> !kernel.array<?xi1> {
  ^bb0(%i: index):
    %element = kernel.load %x[%i] in [%n] : !kernel.array<?xi64>
    %fits = arith.cmpi slt, %element, %limit : i64
    kernel.yield %fits : i1
  }
  kernel.generate [%n] {
  ^bb0(%i: index):
    %fits = kernel.load %small[%i] in [%n] : !kernel.array<?xi1>
    kernel.check %fits, "{} is too large"(%limit)
    kernel.yield
  }
  %fed = kernel.load %x[%at] in [%n] : !kernel.array<?xi64>
  %computed = kernel.load %small[%at] in [%n] : !kernel.array<?xi1>
  return %fed, %computed : i64, i1
}
