// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @relu6
// CHECK-DAG: %[[ZERO:.*]] = tg.constant dense<0.0
// CHECK-DAG: %[[SIX:.*]] = tg.constant dense<6.0
// CHECK: %[[LOW:.*]] = tg.max %arg0, %[[ZERO]]
// CHECK: tg.min %[[LOW]], %[[SIX]]
func.func @relu6(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node Relu6 "y"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @default_attribute
// CHECK: dense<2.000000e-01>
// CHECK: tg.select
func.func @default_attribute(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node LeakyRelu "y"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @bias_does_not_broadcast
// CHECK: tg.assert %{{.*}}, "input 'bias' of BiasAdd has {} elements for {} channels"
// CHECK: tg.add {{.*}}, tensor<3x1xf32> -> tensor<?x3x5xf32>
func.func @bias_does_not_broadcast(%x: tensor<?x?x5xf32>, %b: tensor<3xf32>) -> tensor<*xf32> {
  %y = tg.node BiasAdd "y"(%x, %b) {data_format = "NCHW"} : (tensor<?x?x5xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @cube
// CHECK-NEXT: %[[SQUARE:.*]] = tg.mul %arg0, %arg0
// CHECK-NEXT: tg.mul %arg0, %[[SQUARE]]
// CHECK-NEXT: return
func.func @cube(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %n = tg.constant dense<3.0> : tensor<f32>
  %y = tg.node Pow "y"(%x, %n) : (tensor<?x3xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @fractional_power
// CHECK: tg.pow %arg0, %{{.*}} : tensor<?x3xf32>, tensor<f32> -> tensor<?x3xf32>
func.func @fractional_power(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  %n = tg.constant dense<1.5> : tensor<f32>
  %y = tg.node Pow "y"(%x, %n) : (tensor<?x3xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @select_chooses_rows
// CHECK: tg.select {{.*}} : tensor<3x1xi1>,
func.func @select_chooses_rows(%p: tensor<3xi1>, %x: tensor<3x3xf32>) -> tensor<*xf32> {
  %y = tg.node Select "y"(%p, %x, %x) : (tensor<3xi1>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @add_n_does_not_broadcast
// CHECK: tg.assert %{{.*}}, "the shapes must be equal, but axis 0 has the sizes {} and {}"
// CHECK: tg.add
func.func @add_n_does_not_broadcast(%x: tensor<?x3xf32>, %z: tensor<?x3xf32>) -> tensor<*xf32> {
  %y = tg.node AddN "y"(%x, %z) {N = 2} : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @unequal_shapes_are_unequal
// CHECK-NEXT: dense<false> : tensor<i1>
func.func @unequal_shapes_are_unequal(%x: tensor<?x3xf32>, %z: tensor<2xf32>) -> tensor<*xi1> {
  %y = tg.node Equal "y"(%x, %z) {incompatible_shape_error = false} : (tensor<?x3xf32>, tensor<2xf32>) -> tensor<*xi1>
  return %y : tensor<*xi1>
}

// -----

func.func @shapes_do_not_broadcast(%x: tensor<?x3xf32>, %z: tensor<2xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{shapes [?, 3] and [2] do not broadcast}}
  %y = tg.node SquaredDifference "y"(%x, %z) : (tensor<?x3xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
