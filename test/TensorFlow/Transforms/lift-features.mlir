// RUN: graft-opt %s --graft-lift-features --split-input-file --verify-diagnostics | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi64>
!s = tensor<*x!tg.string>

// CHECK-LABEL: @takes_the_features_that_are_used(
// CHECK-SAME: %[[X:.*]]: tensor<?x3xf32> {tg.feature = {fill = array<f32: 5.000000e-01>, key = "x", layout = "fixed"}, tg.name = "x"})
// CHECK-NEXT: tg.node Neg "y"(%[[X]])
func.func @takes_the_features_that_are_used(%examples: tensor<?x!tg.string> {tg.name = "examples"}) -> !f {
  %none = tg.node Const "none"() {value = dense<> : tensor<0x!tg.string>} : () -> !s
  %ids = tg.node Const "ids"() {value = dense<"ids"> : tensor<!tg.string>} : () -> !s
  %x = tg.node Const "x"() {value = dense<"x"> : tensor<!tg.string>} : () -> !s
  %default = tg.node Const "default"() {value = dense<0.5> : tensor<3xf32>} : () -> !f
  %parse:4 = tg.node ParseExample "parse"(%examples, %none, %ids, %x, %default)
      {sparse_types = [i64], dense_shapes = [#tg.shape<3>]}
      : (tensor<?x!tg.string>, !s, !s, !s, !f) -> (!i, !i, !i, !f)
  %y = tg.node Neg "y"(%parse#3) : (!f) -> !f
  return %y : !f
}

// -----

!f = tensor<*xf32>
!s = tensor<*x!tg.string>

func.func @a_default_is_an_input(%examples: !s {tg.name = "examples"}, %default: !f) -> !f {
  %none = tg.node Const "none"() {value = dense<> : tensor<0x!tg.string>} : () -> !s
  %x = tg.node Const "x"() {value = dense<"x"> : tensor<!tg.string>} : () -> !s
  // expected-error @+1 {{feature 'x' has a default that is not a constant of its type}}
  %parse = tg.node ParseExample "parse"(%examples, %none, %x, %default) {dense_shapes = [#tg.shape<3>]}
      : (!s, !s, !s, !f) -> !f
  return %parse : !f
}

// -----

!f = tensor<*xf32>
!s = tensor<*x!tg.string>

func.func @a_key_is_missing(%examples: !s {tg.name = "examples"}, %default: !f) -> !f {
  %none = tg.node Const "none"() {value = dense<> : tensor<0x!tg.string>} : () -> !s
  // expected-error @+1 {{this ParseExample needs a constant key for each of its features}}
  %parse = tg.node ParseExample "parse"(%examples, %none, %default) {dense_shapes = [#tg.shape<3>]}
      : (!s, !s, !f) -> !f
  return %parse : !f
}
