// RUN: graft-opt %s --tg-legalize-nodes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @a_node_without_seeds_takes_the_modules
// CHECK: %{{.*}}, %[[SEED:.*]] = tg.draw %{{.*}} from "noise"
// CHECK: %[[KEY:.*]] = tg.cast %[[SEED]]
// CHECK: tg.philox %[[KEY]],
func.func @a_node_without_seeds_takes_the_modules(%shape: tensor<2xi32>) -> tensor<*xf32> {
  %y = tg.node RandomUniform "noise"(%shape) : (tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @a_node_keeps_its_own_seed
// CHECK: %[[KEY:.*]] = tg.constant dense<77> : tensor<ui64>
// CHECK: tg.philox %[[KEY]],
func.func @a_node_keeps_its_own_seed(%shape: tensor<2xi32>) -> tensor<*xf32> {
  %y = tg.node RandomUniform "noise"(%shape) {seed = 77} : (tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @threefry(%shape: tensor<2xi32>, %key: tensor<1xui64>, %counter: tensor<2xui64>) -> tensor<*xf32> {
  %alg = tg.constant dense<2> : tensor<i32>
  // expected-error @+1 {{the ThreeFry algorithm is not supported; use 'philox'}}
  %y = tg.node StatelessRandomUniformV2 "y"(%shape, %key, %counter, %alg) : (tensor<2xi32>, tensor<1xui64>, tensor<2xui64>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @normal_integers(%shape: tensor<2xi32>) -> tensor<*xi32> {
  // expected-error @+1 {{RandomStandardNormal draws floats, not 'i32'}}
  %y = tg.node RandomStandardNormal "y"(%shape) : (tensor<2xi32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}
