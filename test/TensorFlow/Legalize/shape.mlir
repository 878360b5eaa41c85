// RUN: graft-opt %s --tg-legalize-nodes --cse --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sizes_survive_shape_slice_and_pack
// CHECK-SAME: -> (tensor<?x12xf32>, tensor<?x12xf32>)
// CHECK-DAG: %[[N:.*]] = tg.dim %arg0, 0
// CHECK-DAG: tg.reshape %arg0 to [%[[N]], 12]
// CHECK-DAG: tg.broadcast_to %arg1 [%[[N]], 12]
// CHECK-NOT: tg.cast
func.func @sizes_survive_shape_slice_and_pack(%x: tensor<?x3x4xf32>, %v: tensor<f32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = tg.constant dense<[0]> : tensor<1xi32>
  %one = tg.constant dense<[1]> : tensor<1xi32>
  %rest = tg.constant dense<-1> : tensor<i32>
  %shape = tg.node Shape "shape"(%x) : (tensor<?x3x4xf32>) -> tensor<*xi32>
  %n = tg.node StridedSlice "n"(%shape, %zero, %one, %one) {shrink_axis_mask = 1} : (tensor<*xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
  %sizes = tg.node Pack "sizes"(%n, %rest) {N = 2} : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %flat = tg.node Reshape "flat"(%x, %sizes) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  %again = tg.node Shape "again"(%flat) : (tensor<*xf32>) -> tensor<*xi32>
  %full = tg.node Fill "full"(%again, %v) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
  return %flat, %full : tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: @missing_size_cancels_to_a_dim
// CHECK-NEXT: %[[N:.*]] = tg.dim %arg0, 0
// CHECK-NEXT: tg.reshape %arg0 to [%[[N]], 6, 2]
func.func @missing_size_cancels_to_a_dim(%x: tensor<?x3x4xf32>) -> tensor<*xf32> {
  %sizes = tg.constant dense<[-1, 6, 2]> : tensor<3xi32>
  %y = tg.node Reshape "y"(%x, %sizes) : (tensor<?x3x4xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @squeeze_undoes_expand_dims
// CHECK-NEXT: return %arg0
func.func @squeeze_undoes_expand_dims(%x: tensor<?x?xf32>) -> tensor<*xf32> {
  %axis = tg.constant dense<-2> : tensor<i32>
  %wide = tg.node ExpandDims "wide"(%x, %axis) : (tensor<?x?xf32>, tensor<i32>) -> tensor<*xf32>
  %y = tg.node Squeeze "y"(%wide) {squeeze_dims = [1]} : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: @range_of_rank_is_constant
// CHECK-NEXT: tg.constant dense<[1, 2]> : tensor<2xi32>
func.func @range_of_rank_is_constant(%x: tensor<?x?x?xf32>) -> tensor<*xi32> {
  %one = tg.constant dense<1> : tensor<i32>
  %rank = tg.node Rank "rank"(%x) : (tensor<?x?x?xf32>) -> tensor<*xi32>
  %y = tg.node Range "y"(%one, %rank, %one) : (tensor<i32>, tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// -----

// CHECK-LABEL: @tile
// CHECK: tg.broadcast_to %{{.*}} [2, 4, 3]
// CHECK: tg.reshape %{{.*}} to [2, 12]
func.func @tile(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %times = tg.constant dense<[1, 4]> : tensor<2xi32>
  %y = tg.node Tile "y"(%x, %times) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @rank_depends_on_a_length(%x: tensor<?xf32>, %sizes: tensor<?xi32>) -> tensor<*xf32> {
  // expected-error @+1 {{the length of input 'shape' of Reshape decides a rank}}
  %y = tg.node Reshape "y"(%x, %sizes) : (tensor<?xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @rank_depends_on_sizes(%x: tensor<?x1xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the rank that Squeeze leaves of [?, 1] depends on sizes at run time}}
  %y = tg.node Squeeze "y"(%x) : (tensor<?x1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @two_missing_sizes(%x: tensor<?xf32>) -> tensor<*xf32> {
  %sizes = tg.constant dense<-1> : tensor<2xi32>
  // expected-error @+1 {{only one size may be -1, but 2 are}}
  %y = tg.node Reshape "y"(%x, %sizes) : (tensor<?xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
