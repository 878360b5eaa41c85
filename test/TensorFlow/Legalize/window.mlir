// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @same_padding_and_groups
// CHECK: low [0, 0, 1, 0] high [0, 1, 1, 0]
// CHECK: strides [2, 2] dilations [1, 1] groups 2 : {{.*}} -> tensor<?x4x5x6xf32>
func.func @same_padding_and_groups(%x: tensor<?x8x9x4xf32>, %w: tensor<3x3x2x6xf32>) -> tensor<*xf32> {
  %y = tg.node Conv2D "y"(%x, %w) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<?x8x9x4xf32>, tensor<3x3x2x6xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @channels_first
// CHECK: tg.transpose %arg0 by [0, 2, 3, 1]
// CHECK: low [0, 1, 3, 0] high [0, 2, 4, 0]
// CHECK: strides [1, 2]
// CHECK: by [0, 3, 1, 2] : {{.*}} -> tensor<1x6x11x8xf32>
func.func @channels_first(%x: tensor<1x4x8x9xf32>, %w: tensor<1x1x4x6xf32>) -> tensor<*xf32> {
  %y = tg.node Conv2D "y"(%x, %w) {data_format = "NCHW", explicit_paddings = [0, 0, 0, 0, 1, 2, 3, 4], padding = "EXPLICIT", strides = [1, 1, 1, 2]} : (tensor<1x4x8x9xf32>, tensor<1x1x4x6xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @depthwise
// CHECK: tg.reshape %arg1 to [3, 3, 1, 8]
// CHECK: groups 4
func.func @depthwise(%x: tensor<?x8x9x4xf32>, %w: tensor<3x3x4x2xf32>) -> tensor<*xf32> {
  %y = tg.node DepthwiseConv2dNative "y"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<?x8x9x4xf32>, tensor<3x3x4x2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @max_pool_starts_from_the_lowest
// CHECK: %[[LOWEST:.*]] = tg.constant dense<-3.40282347E+38>
// CHECK: %[[ABOVE:.*]] = tg.compare gt %arg0, %[[LOWEST]]
// CHECK: %[[X:.*]] = tg.select %[[ABOVE]], %arg0, %[[LOWEST]]
// CHECK: tg.pad %[[X]] with %[[LOWEST]]
func.func @max_pool_starts_from_the_lowest(%x: tensor<?x8x9x4xf32>) -> tensor<*xf32> {
  %y = tg.node MaxPool "y"(%x) {ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<?x8x9x4xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @average_leaves_out_the_padding
// CHECK: tg.div {{.*}} : tensor<?x8x9x4xf32>, tensor<1x8x9x1xf32>
func.func @average_leaves_out_the_padding(%x: tensor<?x8x9x4xf32>) -> tensor<*xf32> {
  %y = tg.node AvgPool "y"(%x) {ksize = [1, 3, 3, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<?x8x9x4xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @missing_attribute(%x: tensor<?x8x9x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{MaxPool needs the attribute 'strides' to be a list of integers}}
  %y = tg.node MaxPool "y"(%x) {ksize = [1, 2, 2, 1], padding = "VALID"} : (tensor<?x8x9x4xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @stride_over_the_batch(%x: tensor<?x8x9x4xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{'strides' is [2, 1, 1, 1] but must be 4 positive numbers, starting with 1}}
  %y = tg.node MaxPool "y"(%x) {ksize = [1, 2, 2, 1], padding = "VALID", strides = [2, 1, 1, 1]} : (tensor<?x8x9x4xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
