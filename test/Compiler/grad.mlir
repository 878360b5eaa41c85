// RUN: graft-compile %s --outputs=loss --grad=x -o %t.graft
// RUN: graft-run %t.graft --input='[-1,0,2]' | FileCheck %s
// CHECK: loss:0
// CHECK: gradients/x:0
// CHECK: [0, 0, 2]

// RUN: not graft-compile %s --outputs=loss --grad=n -o %t.graft 2>&1 | FileCheck %s --check-prefix=INTEGER
// INTEGER: node 'n': a gradient needs floats or complex numbers

// RUN: not graft-compile %s --outputs=relu --grad=x -o %t.graft 2>&1 | FileCheck %s --check-prefix=VECTOR
// VECTOR: node 'relu': a gradient needs an output that is a real scalar

// RUN: not graft-compile %s --outputs=loss,relu --grad=x -o %t.graft 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: --grad needs one output, a scalar, but there are 2

// RUN: not graft-compile %s --outputs=loss --grad=y -o %t.graft 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: --grad names 'y', but the graph has no node 'y'

// Typed, the Relu is a maximum, whose tie would go the other way.
// RUN: graft-compile %s --outputs=loss --emit=tg -o %t.mlir
// RUN: not graft-compile %t.mlir --grad=x -o %t.graft 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: without their derivatives, such as that of 'relu'

tg.graph producer 2129 {
  %x = tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape<?>} : () -> tensor<*xf32>
  %n = tg.node Placeholder "n"() {dtype = i32, shape = #tg.shape<>} : () -> tensor<*xi32>
  %relu = tg.node Relu "relu"(%x) {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
  %loss = tg.node L2Loss "loss"(%relu) {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
}
