// Every typed op prints as it is written, and survives the generic form.

// RUN: graft-opt %s | graft-opt | FileCheck %s --strict-whitespace
// RUN: graft-opt %s --mlir-print-op-generic | graft-opt | FileCheck %s

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: tensor<4xf32>, %y: tensor<?x1xf32>) {
  // CHECK: tg.constant dense<1.000000e+00> : tensor<f32>
  %one = tg.constant dense<1.0> : tensor<f32>
  // CHECK: tg.exp %arg0 : tensor<4xf32>{{$}}
  %0 = tg.exp %x : tensor<4xf32>
  // CHECK: tg.neg %arg0 : tensor<4xf32> -> tensor<?xf32>
  %1 = tg.neg %x : tensor<4xf32> -> tensor<?xf32>
  // CHECK: tg.add %arg0, %arg0 : tensor<4xf32>{{$}}
  %2 = tg.add %x, %x : tensor<4xf32>
  // CHECK: tg.mul %arg0, %arg1 : tensor<4xf32>, tensor<?x1xf32> -> tensor<?x4xf32>
  %3 = tg.mul %x, %y : tensor<4xf32>, tensor<?x1xf32> -> tensor<?x4xf32>
  // CHECK: tg.compare lt %arg0, %{{.*}} : tensor<4xf32>, tensor<f32> -> tensor<4xi1>
  %p = tg.compare lt %x, %one : tensor<4xf32>, tensor<f32> -> tensor<4xi1>
  // CHECK: tg.select {{.*}} : tensor<4xi1>, tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %4 = tg.select %p, %x, %one : tensor<4xi1>, tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  // CHECK: tg.cast %arg0 : tensor<4xf32> to tensor<4xui8>
  %5 = tg.cast %x : tensor<4xf32> to tensor<4xui8>
  return
}

// CHECK-LABEL: @shape
func.func @shape(%x: tensor<?x4xf32>, %any: tensor<*xf32>) {
  // CHECK: %[[N:.*]] = tg.dim %arg0, 0 : tensor<?x4xf32>
  %n = tg.dim %x, 0 : tensor<?x4xf32>
  // CHECK: tg.reshape %arg0 to [%[[N]], 2, 2] : tensor<?x4xf32> -> tensor<?x2x2xf32>
  %0 = tg.reshape %x to [%n, 2, 2] : tensor<?x4xf32> -> tensor<?x2x2xf32>
  // CHECK: tg.broadcast_to %arg0 [3, %[[N]], 4] : tensor<?x4xf32> -> tensor<3x?x4xf32>
  %1 = tg.broadcast_to %x [3, %n, 4] : tensor<?x4xf32> -> tensor<3x?x4xf32>
  // CHECK: tg.iota [%[[N]]] : tensor<?xi64>
  %2 = tg.iota [%n] : tensor<?xi64>
  // CHECK: tg.transpose %arg0 by [1, 0] : tensor<?x4xf32> -> tensor<4x?xf32>
  %3 = tg.transpose %x by [1, 0] : tensor<?x4xf32> -> tensor<4x?xf32>
  // CHECK: tg.ensure_shape %arg1 : tensor<*xf32> to tensor<2xf32>
  %4 = tg.ensure_shape %any : tensor<*xf32> to tensor<2xf32>
  return
}

// CHECK-LABEL: @indexing
func.func @indexing(%x: tensor<?x4xf32>, %i: tensor<i64>, %zero: tensor<f32>, %ids: tensor<?x2xi32>) {
  // CHECK: tg.slice %arg0 starts [%arg1, 3] sizes [1, 4] strides [1, -1] : tensor<?x4xf32> -> tensor<1x4xf32>
  %0 = tg.slice %x starts [%i, 3] sizes [1, 4] strides [1, -1] : tensor<?x4xf32> -> tensor<1x4xf32>
  // CHECK: tg.concat %arg0, %arg0 along 1 : tensor<?x4xf32>, tensor<?x4xf32> -> tensor<?x8xf32>
  %1 = tg.concat %x, %x along 1 : tensor<?x4xf32>, tensor<?x4xf32> -> tensor<?x8xf32>
  // CHECK: tg.pad %arg0 with %arg2 low [0, 1] high [%arg1, 1] : tensor<?x4xf32> -> tensor<?x6xf32>
  %2 = tg.pad %x with %zero low [0, 1] high [%i, 1] : tensor<?x4xf32> -> tensor<?x6xf32>
  // CHECK: tg.gather %arg0[%arg3] along 0 : tensor<?x4xf32>, tensor<?x2xi32> -> tensor<?x2x4xf32>
  %3 = tg.gather %x[%ids] along 0 : tensor<?x4xf32>, tensor<?x2xi32> -> tensor<?x2x4xf32>
  // CHECK: tg.gather %arg0[%arg3] along 1 batch_dims 1 : tensor<?x4xf32>, tensor<?x2xi32> -> tensor<?x2xf32>
  %4 = tg.gather %x[%ids] along 1 batch_dims 1 : tensor<?x4xf32>, tensor<?x2xi32> -> tensor<?x2xf32>
  return
}

// CHECK-LABEL: @reduction
func.func @reduction(%x: tensor<?x9xf32>) {
  // CHECK: tg.reduce sum %arg0 along [0] : tensor<?x9xf32> -> tensor<9xf32>
  %0 = tg.reduce sum %x along [0] : tensor<?x9xf32> -> tensor<9xf32>
  // CHECK: tg.arg_reduce max %arg0 along 1 : tensor<?x9xf32> -> tensor<?xi64>
  %1 = tg.arg_reduce max %x along 1 : tensor<?x9xf32> -> tensor<?xi64>
  // CHECK: tg.reduce_window max %arg0 window [1, 2] strides [1, 2] : tensor<?x9xf32> -> tensor<?x4xf32>
  %2 = tg.reduce_window max %x window [1, 2] strides [1, 2] : tensor<?x9xf32> -> tensor<?x4xf32>
  return
}

// CHECK-LABEL: @linear_algebra
func.func @linear_algebra(%x: tensor<?x9x4xf32>, %m: tensor<4x5xf32>, %w: tensor<3x2x8xf32>) {
  // CHECK: tg.matmul %arg0, %arg1 : tensor<?x9x4xf32>, tensor<4x5xf32> -> tensor<?x9x5xf32>
  %0 = tg.matmul %x, %m : tensor<?x9x4xf32>, tensor<4x5xf32> -> tensor<?x9x5xf32>
  // CHECK: tg.conv %arg0, %arg2 strides [2] dilations [2] groups 2 : {{.*}} -> tensor<?x3x8xf32>
  %1 = tg.conv %x, %w strides [2] dilations [2] groups 2 : tensor<?x9x4xf32>, tensor<3x2x8xf32> -> tensor<?x3x8xf32>
  return
}

// CHECK-LABEL: @control_flow
func.func @control_flow(%p: tensor<i1>, %x: tensor<1xf32>, %n: tensor<i64>) {
  // CHECK: tg.while (%[[GO:.*]] = %arg0 : tensor<i1>, %[[V:.*]] = %arg1 : tensor<1xf32> as tensor<?xf32>) {
  // CHECK-NEXT: tg.condition %[[GO]] : tensor<i1>
  // CHECK-NEXT: } do {
  // CHECK-NEXT: tg.yield %[[GO]], %[[V]] : tensor<i1>, tensor<?xf32>
  %r:2 = tg.while (%go = %p : tensor<i1>, %v = %x : tensor<1xf32> as tensor<?xf32>) {
    tg.condition %go : tensor<i1>
  } do {
    tg.yield %go, %v : tensor<i1>, tensor<?xf32>
  }
  // CHECK: tg.if %arg0 : tensor<i1> -> tensor<?xf32> {
  %y = tg.if %p : tensor<i1> -> tensor<?xf32> {
    tg.yield %x : tensor<1xf32>
  } else {
    tg.yield %r#1 : tensor<?xf32>
  }
  // CHECK: tg.if %arg0 : tensor<i1> {
  tg.if %p : tensor<i1> {
    // CHECK: tg.assert %arg0, "got {}" [%arg2]
    tg.assert %p, "got {}" [%n]
    tg.yield
  } else {
    // CHECK: tg.assert %arg0, "no"{{$}}
    tg.assert %p, "no"
    tg.yield
  }
  return
}

// CHECK-LABEL: @complex_numbers
func.func @complex_numbers(%x: tensor<?x4xf32>, %y: tensor<f32>) {
  // CHECK: tg.complex %arg0, %arg1 : tensor<?x4xf32>, tensor<f32> -> tensor<?x4xcomplex<f32>>
  %z = tg.complex %x, %y : tensor<?x4xf32>, tensor<f32> -> tensor<?x4xcomplex<f32>>
  // CHECK: tg.real %{{.*}} : tensor<?x4xcomplex<f32>> -> tensor<?x4xf32>
  %0 = tg.real %z : tensor<?x4xcomplex<f32>> -> tensor<?x4xf32>
  // CHECK: tg.imag %{{.*}} : tensor<?x4xcomplex<f32>> -> tensor<?x4xf32>
  %1 = tg.imag %z : tensor<?x4xcomplex<f32>> -> tensor<?x4xf32>
  // CHECK: tg.fft %arg0 along 1 : tensor<?x4xf32> -> tensor<?x4xcomplex<f32>>
  %2 = tg.fft %x along 1 : tensor<?x4xf32> -> tensor<?x4xcomplex<f32>>
  return
}

// CHECK-LABEL: @random_bits
func.func @random_bits(%n: tensor<i64>, %at: tensor<?xui64>) {
  // CHECK: tg.draw %arg0 from "noise"
  %first, %seed = tg.draw %n from "noise"
  // CHECK: tg.bitcast %{{.*}} : tensor<i64> to tensor<ui64>
  %key = tg.bitcast %seed : tensor<i64> to tensor<ui64>
  // CHECK: tg.philox {{.*}} : tensor<ui64>, tensor<ui64>, tensor<ui64>, tensor<?xui64> -> tensor<?xui64>
  %0 = tg.philox %key, %key, %key, %at : tensor<ui64>, tensor<ui64>, tensor<ui64>, tensor<?xui64> -> tensor<?xui64>
  return
}

// CHECK-LABEL: @scatter_and_scan
func.func @scatter_and_scan(%x: tensor<9x4xf32>, %at: tensor<?xi32>, %rows: tensor<?x4xf32>) {
  // CHECK: tg.scatter{{ +}}%arg0[%arg1], %arg2 : tensor<9x4xf32>, tensor<?xi32>, tensor<?x4xf32> -> tensor<9x4xf32>
  %0 = tg.scatter %x[%at], %rows : tensor<9x4xf32>, tensor<?xi32>, tensor<?x4xf32> -> tensor<9x4xf32>
  // CHECK: tg.scatter max %arg0[%arg1], %arg2 drop :
  %1 = tg.scatter max %x[%at], %rows drop : tensor<9x4xf32>, tensor<?xi32>, tensor<?x4xf32> -> tensor<9x4xf32>
  // CHECK: tg.scan prod %arg0 along 1 : tensor<9x4xf32> -> tensor<9x4xf32>
  %2 = tg.scan prod %x along 1 : tensor<9x4xf32> -> tensor<9x4xf32>
  return
}

// CHECK-LABEL: @search
func.func @search(%x: tensor<2x4xf32>, %mask: tensor<9xi1>, %boxes: tensor<2x4x4xf32>, %k: tensor<i64>, %t: tensor<f32>) {
  // CHECK: tg.top_k %arg0, %arg3 : tensor<2x4xf32> -> tensor<2x?xi64>
  %0 = tg.top_k %x, %k : tensor<2x4xf32> -> tensor<2x?xi64>
  // CHECK: tg.nonzero %arg1 : tensor<9xi1> -> tensor<?xi64>
  %1 = tg.nonzero %mask : tensor<9xi1> -> tensor<?xi64>
  // CHECK: tg.find %arg0 in %arg0 : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2xi64>
  %2 = tg.find %x in %x : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2xi64>
  // CHECK: tg.search_sorted right %arg0 in %arg0 : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x4xi64>
  %3 = tg.search_sorted right %x in %x : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x4xi64>
  // CHECK: tg.suppress %arg2, %arg0 limit %arg3 min_score %arg4 max_overlap %arg4 sigma %arg4 :
  %4:2 = tg.suppress %boxes, %x limit %k min_score %t max_overlap %t sigma %t
      : tensor<2x4x4xf32>, tensor<2x4xf32> -> tensor<2x?xi64>, tensor<2x?xf32>
  return
}

// CHECK-LABEL: @factorizations
func.func @factorizations(%a: tensor<?x4x4xf32>, %z: tensor<4x4x2xf64>) {
  // CHECK: tg.cholesky %arg0 : tensor<?x4x4xf32> -> tensor<?x4x4xf32>
  %0 = tg.cholesky %a : tensor<?x4x4xf32> -> tensor<?x4x4xf32>
  // CHECK: tg.lu pairs %arg1 : tensor<4x4x2xf64> -> tensor<4x4x2xf64>, tensor<4xi64>
  %1:2 = tg.lu pairs %z : tensor<4x4x2xf64> -> tensor<4x4x2xf64>, tensor<4xi64>
  // CHECK: tg.triangular_solve %arg0, %arg0 : tensor<?x4x4xf32>, tensor<?x4x4xf32> -> tensor<?x4x4xf32>
  %2 = tg.triangular_solve %a, %a : tensor<?x4x4xf32>, tensor<?x4x4xf32> -> tensor<?x4x4xf32>
  return
}
