// RUN: graft-opt %s --graft-note-initializers | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>
!r = tensor<*x!tg.ref<f32>>

tg.graph producer 27 {
  %sizes = tg.node Const "sizes"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> !i
  %one = tg.node Const "one"() {value = dense<1.0> : tensor<f32>} : () -> !f
  %ones = tg.node Fill "ones"(%sizes, %one) : (!i, !f) -> !f
  %noise = tg.node RandomUniform "noise"(%sizes) : (!i) -> !f

  // CHECK: VariableV2 "filled"() attributes {tg.initializer = dense<1.000000e+00> : tensor<2x3xf32>}
  %filled = tg.node VariableV2 "filled"() : () -> !r
  %0 = tg.node Assign "filled/Assign"(%filled, %ones) : (!r, !f) -> !r

  // CHECK: VariableV2 "random"() :
  %random = tg.node VariableV2 "random"() : () -> !r
  %1 = tg.node Assign "random/Assign"(%random, %noise) : (!r, !f) -> !r
  %2 = tg.node Assign "reset"(%random, %ones) : (!r, !f) -> !r
}
