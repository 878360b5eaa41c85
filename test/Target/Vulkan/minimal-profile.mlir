// RUN: graft-compile %s --target=vulkan --emit=spirv -o - | FileCheck %s --check-prefix=DEFAULT
// RUN: graft-compile %s --target=vulkan --vulkan-profile=minimal --emit=spirv -o %t.flag
// RUN: FileCheck %s < %t.flag --implicit-check-not='OpCapability {{.*(8|16|64)}}' \
// RUN:   --implicit-check-not='OpExtension {{.*}}bit' --implicit-check-not='OpType{{Int|Float}} {{8|16|64}}'

// The pass does what the flag does.
// RUN: graft-opt %s --tg-legalize-dtypes=profile=minimal -o %t.mlir
// RUN: graft-compile %t.mlir --target=vulkan --emit=spirv -o - | diff - %t.flag

// RUN: graft-compile %s --target=vulkan --vulkan-profile=minimal --report -o %t.graft 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: graft-compile %s --vulkan-profile=minimal --report -o %t.graft 2>&1 | not grep emulated
// RUN: not graft-compile %s --vulkan-profile=tiny -o %t.graft 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// DEFAULT-DAG: OpCapability StorageBuffer8BitAccess
// DEFAULT-DAG: OpCapability StorageBuffer16BitAccess
// DEFAULT-DAG: OpCapability Int64
// DEFAULT-DAG: OpCapability Float64

// CHECK-COUNT-3: OpCapability Shader

// REPORT: emulated: float64, moved and cast as 64 bits, in 1 shader
// REPORT: emulated: bool and 8-bit types, computed in 32 bits and packed 4 to a word, in 1 shader
// REPORT: emulated: 16-bit types, computed in 32 bits and packed 2 to a word, in 1 shader
// REPORT: emulated: 64-bit integers, as pairs of 32-bit words, in 2 shaders

// UNKNOWN: --vulkan-profile takes default|minimal, but got 'tiny'
func.func @main(%a: tensor<?xi64>, %h: tensor<?xf16>, %d: tensor<?xf64>)
    -> (tensor<?xi1>, tensor<?xf16>, tensor<?xf32>) {
  %square = tg.mul %a, %a : tensor<?xi64>
  %less = tg.compare lt %square, %a : tensor<?xi64>, tensor<?xi64> -> tensor<?xi1>
  %twice = tg.add %h, %h : tensor<?xf16>
  %narrow = tg.cast %d : tensor<?xf64> to tensor<?xf32>
  return %less, %twice, %narrow : tensor<?xi1>, tensor<?xf16>, tensor<?xf32>
}
