// RUN: graft-compile --describe %s | FileCheck %s --match-full-lines
// RUN: graft-compile --describe %S/../../examples/pagerank.pbtxt | FileCheck %s --check-prefix=LOOP

// CHECK:      likely inputs and outputs
// CHECK-NEXT:   input  x:0: float32[?, 3]
// CHECK-NEXT:   input  scale:0: float32 of unknown rank
// CHECK-NEXT:   output y:0: float32
// CHECK-NEXT:   needs the unsupported op Custom, as in node 'custom'
// CHECK-NEXT: variables: 1, of which 0 are saved, with 0 elements
// CHECK-NEXT: loops: 0
// CHECK-NEXT: nodes: 6, with those of 0 functions
// CHECK-NEXT:   2 Placeholder
// CHECK-NEXT:   1 Custom (unsupported)
// CHECK-NEXT:   1 Mul
// CHECK-NEXT:   1 SaveV2 (unsupported)
// CHECK-NEXT:   1 VariableV2

// LOOP: loops: 1
// LOOP-NEXT: , with {{[0-9]}} variables

!f = tensor<*xf32>
!r = tensor<*x!tg.ref<f32>>

tg.graph producer 27 {
  %x = tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape<?x3>} : () -> !f
  %scale = tg.node Placeholder "scale"() {dtype = f32} : () -> !f
  %custom = tg.node Custom "custom"(%x) : (!f) -> !f
  %y = tg.node Mul "y"(%custom, %scale) : (!f, !f) -> !f
  %v = tg.node VariableV2 "v"() {dtype = f32} : () -> !r
  tg.node SaveV2 "save"(%v) : (!r) -> ()
}
