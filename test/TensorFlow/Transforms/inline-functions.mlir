// RUN: graft-opt %s --split-input-file --verify-diagnostics --graft-inline-functions | FileCheck %s

!f = tensor<*xf32>

// Calls nest, and give their names and their parameters to what they inline.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.*]] = tg.node Exp "call/y/exp"(%arg0) {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
// CHECK-NEXT: return %[[Y]]
// CHECK-NOT: func.func @outer
func.func @main(%x: !f) -> !f {
  %y = tg.node PartitionedCall "call"(%x) {f = #tg.func<@outer>} : (!f) -> !f
  return %y : !f
}
func.func @outer(%x: !f) -> !f {
  %y = tg.node inner "y"(%x) {U = f32} : (!f) -> !f
  return %y : !f
}
func.func @inner(%x: tensor<*x!tg.unknown>) -> tensor<*x!tg.unknown> {
  %y = tg.node Exp "exp"(%x) {T = #tg.parameter<"U">} : (tensor<*x!tg.unknown>) -> tensor<*x!tg.unknown>
  return %y : tensor<*x!tg.unknown>
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>

// A While's output_shapes are its invariants.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: tg.while (%[[V:.*]] = %arg0 : tensor<*xf32> as tensor<?x2xf32>)
// CHECK-NEXT: IsFinite "loop/test"(%[[V]])
// CHECK-NEXT: tg.condition
// CHECK-NEXT: do
// CHECK-NEXT: Exp "loop/y"(%[[V]])
func.func @main(%x: !f) -> !f {
  %y = tg.node While "loop"(%x) {cond = #tg.func<@test>, body = #tg.func<@exp>, output_shapes = [#tg.shape<?x2>]} : (!f) -> !f
  return %y : !f
}
func.func @test(%x: !f) -> !b {
  %y = tg.node IsFinite "test"(%x) : (!f) -> !b
  return %y : !b
}
func.func @exp(%x: !f) -> !f {
  %y = tg.node Exp "y"(%x) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>

// CHECK-LABEL: func.func @main
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: Exp "if/y"(%arg0)
// CHECK: else
// CHECK-NEXT: Neg "if/y"(%arg0)
func.func @main(%x: !f, %p: !b) -> !f {
  %y = tg.node StatelessIf "if"(%p, %x) {then_branch = #tg.func<@exp>, else_branch = #tg.func<@neg>} : (!b, !f) -> !f
  return %y : !f
}
func.func @exp(%x: !f) -> !f {
  %y = tg.node Exp "y"(%x) : (!f) -> !f
  return %y : !f
}
func.func @neg(%x: !f) -> !f {
  %y = tg.node Neg "y"(%x) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: func.func @main
// CHECK-NEXT: tg.case %arg1
// CHECK-NEXT: Exp "case/y"(%arg0)
// CHECK: }, {
// CHECK-NEXT: Neg
// CHECK: }, {
// CHECK-NEXT: Abs
func.func @main(%x: !f, %n: !i) -> !f {
  %y = tg.node Case "case"(%n, %x) {branches = [#tg.func<@exp>, #tg.func<@neg>, #tg.func<@abs>]} : (!i, !f) -> !f
  return %y : !f
}
func.func @exp(%x: !f) -> !f {
  %y = tg.node Exp "y"(%x) : (!f) -> !f
  return %y : !f
}
func.func @neg(%x: !f) -> !f {
  %y = tg.node Neg "y"(%x) : (!f) -> !f
  return %y : !f
}
func.func @abs(%x: !f) -> !f {
  %y = tg.node Abs "y"(%x) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>

func.func @main(%x: !f) -> !f {
  %y = tg.node f "y"(%x) : (!f) -> !f
  return %y : !f
}
func.func @f(%x: !f) -> !f {
  %y = tg.node g "y"(%x) : (!f) -> !f
  return %y : !f
}
func.func @g(%x: !f) -> !f {
  // expected-error @+1 {{recursion is not supported: 'f' calls 'g' calls 'f'}}
  %y = tg.node f "y"(%x) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>

func.func @main(%x: !f) -> !f {
  // expected-error @+1 {{the function 'gone' is not in the graph's library}}
  %y = tg.node PartitionedCall "call"(%x) {f = #tg.func<@gone>} : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>

func.func @main(%x: !f) -> !f {
  // expected-error @+1 {{gets 2 arguments where 1 are declared}}
  %y = tg.node exp "call"(%x, %x) : (!f, !f) -> !f
  return %y : !f
}
func.func @exp(%x: !f) -> !f {
  %y = tg.node Exp "y"(%x) : (!f) -> !f
  return %y : !f
}
