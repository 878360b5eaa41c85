// RUN: graft-opt %s --canonicalize --split-input-file | FileCheck %s

// CHECK-LABEL: @integer_division
// CHECK-DAG: %[[DIV:.*]] = tg.constant dense<[3, -3, -3, -2147483648]>
// CHECK-DAG: %[[REM:.*]] = tg.constant dense<[1, -1, 1, 0]>
// CHECK-DAG: %[[FLOOR:.*]] = tg.constant dense<[3, -4, -4, -2147483648]>
// CHECK-DAG: %[[MOD:.*]] = tg.constant dense<[1, 1, -1, 0]>
// CHECK: return %[[DIV]], %[[REM]], %[[FLOOR]], %[[MOD]]
func.func @integer_division() -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %x = tg.constant dense<[7, -7, 7, -2147483648]> : tensor<4xi32>
  %y = tg.constant dense<[2, 2, -2, -1]> : tensor<4xi32>
  %0 = tg.div %x, %y : tensor<4xi32>
  %1 = tg.rem %x, %y : tensor<4xi32>
  %2 = tg.floor_div %x, %y : tensor<4xi32>
  %3 = tg.floor_mod %x, %y : tensor<4xi32>
  return %0, %1, %2, %3 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}

// -----

// CHECK-LABEL: @unsigned_order
// CHECK-NEXT: tg.constant dense<200> : tensor<i32>
func.func @unsigned_order() -> tensor<i32> {
  %x = tg.constant dense<200> : tensor<ui8>
  %y = tg.constant dense<3> : tensor<ui8>
  %0 = tg.max %x, %y : tensor<ui8>
  %1 = tg.cast %0 : tensor<ui8> to tensor<i32>
  return %1 : tensor<i32>
}

// -----

// CHECK-LABEL: @floats_round_in_their_own_type
// CHECK-NEXT: dense<[2.048000e+03, 2.000000e+00, 4.000000e+00]>
func.func @floats_round_in_their_own_type() -> tensor<3xf16> {
  %x = tg.constant dense<[2048.0, 0.5, 2.5]> : tensor<3xf16>
  %y = tg.constant dense<1.0> : tensor<f16>
  %0 = tg.add %x, %y : tensor<3xf16>, tensor<f16> -> tensor<3xf16>
  %1 = tg.round %0 : tensor<3xf16>
  return %1 : tensor<3xf16>
}

// -----

// CHECK-LABEL: @nan_is_unordered
// CHECK-NEXT: dense<[false, true, true]>
func.func @nan_is_unordered() -> tensor<3xi1> {
  %x = tg.constant dense<[0x7FC00000, 1.0, 2.0]> : tensor<3xf32>
  %y = tg.constant dense<1.0> : tensor<f32>
  %0 = tg.max %x, %y : tensor<3xf32>, tensor<f32> -> tensor<3xf32>
  %1 = tg.compare ge %0, %y : tensor<3xf32>, tensor<f32> -> tensor<3xi1>
  return %1 : tensor<3xi1>
}

// -----

// CHECK-LABEL: @the_target_decides_subnormals_and_overflow
// CHECK: tg.mul
// CHECK: tg.cast
func.func @the_target_decides_subnormals_and_overflow() -> (tensor<f32>, tensor<i32>) {
  %x = tg.constant dense<1.0e-20> : tensor<f32>
  %y = tg.constant dense<1.0e20> : tensor<f32>
  %0 = tg.mul %x, %x : tensor<f32>
  %1 = tg.cast %y : tensor<f32> to tensor<i32>
  return %0, %1 : tensor<f32>, tensor<i32>
}

// -----

// CHECK-LABEL: @failures_stay
// CHECK: tg.div
// CHECK: tg.gather
// CHECK: tg.slice
// CHECK: tg.iota [%
func.func @failures_stay(%v: tensor<?xf32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<?xi64>) {
  %x = tg.constant dense<[1, 0, 2, 4]> : tensor<4xi32>
  %n = tg.constant dense<-1> : tensor<i64>
  %0 = tg.div %x, %x : tensor<4xi32>
  %1 = tg.gather %x[%x] along 0 : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  %2 = tg.slice %x starts [1] sizes [4] strides [1] : tensor<4xi32> -> tensor<4xi32>
  %3 = tg.iota [%n] : tensor<?xi64>
  return %0, %1, %2, %3 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<?xi64>
}

// -----

// CHECK-LABEL: @only_splats_may_be_large
// CHECK: dense<4.000000e+00> : tensor<100000xf32>
// CHECK: tg.broadcast_to %{{.*}} [100000, 3]
func.func @only_splats_may_be_large() -> (tensor<100000xf32>, tensor<100000x3xf32>) {
  %x = tg.constant dense<2.0> : tensor<f32>
  %v = tg.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %0 = tg.broadcast_to %x [100000] : tensor<f32> -> tensor<100000xf32>
  %1 = tg.mul %0, %0 : tensor<100000xf32>
  %2 = tg.broadcast_to %v [100000, 3] : tensor<3xf32> -> tensor<100000x3xf32>
  return %1, %2 : tensor<100000xf32>, tensor<100000x3xf32>
}

// -----

// CHECK-LABEL: @data_movement
// CHECK-DAG{LITERAL}: dense<[[9, 5, 2], [9, 3, 0], [0, 1, 2], [3, 4, 5]]>
// CHECK-DAG: dense<[16, 12, 3, 12]>
func.func @data_movement() -> (tensor<4x3xi64>, tensor<4xi64>) {
  %z = tg.constant dense<9> : tensor<i64>
  %i = tg.constant dense<[2, 0]> : tensor<2xi32>
  %0 = tg.iota [6] : tensor<6xi64>
  %1 = tg.reshape %0 to [2, 3] : tensor<6xi64> -> tensor<2x3xi64>
  %2 = tg.transpose %1 by [1, 0] : tensor<2x3xi64> -> tensor<3x2xi64>
  %3 = tg.gather %2[%i] along 0 : tensor<3x2xi64>, tensor<2xi32> -> tensor<2x2xi64>
  %4 = tg.slice %3 starts [0, 1] sizes [2, 2] strides [1, -1] : tensor<2x2xi64> -> tensor<2x2xi64>
  %5 = tg.pad %4 with %z low [0, 1] high [0, 0] : tensor<2x2xi64> -> tensor<2x3xi64>
  %6 = tg.concat %5, %1 along 0 : tensor<2x3xi64>, tensor<2x3xi64> -> tensor<4x3xi64>
  %7 = tg.reduce sum %6 along [1] : tensor<4x3xi64> -> tensor<4xi64>
  return %6, %7 : tensor<4x3xi64>, tensor<4xi64>
}

// -----

// CHECK-LABEL: @reductions_of_nothing
// CHECK-DAG: %[[ANY:.*]] = tg.constant dense<false>
// CHECK-DAG: %[[MIN:.*]] = tg.constant dense<127>
// CHECK: return %[[ANY]], %[[MIN]]
func.func @reductions_of_nothing() -> (tensor<i1>, tensor<i8>) {
  %bools = tg.constant dense<> : tensor<0xi1>
  %bytes = tg.constant dense<> : tensor<0xi8>
  %any = tg.reduce max %bools along [0] : tensor<0xi1> -> tensor<i1>
  %min = tg.reduce min %bytes along [0] : tensor<0xi8> -> tensor<i8>
  return %any, %min : tensor<i1>, tensor<i8>
}

// -----

// CHECK-LABEL: @resources
// CHECK-DAG: dense<[-1, -2]>
// CHECK-DAG: dense_resource<pair> : tensor<1x2xi32>
func.func @resources() -> (tensor<2xi32>, tensor<1x2xi32>) {
  %r = tg.constant dense_resource<pair> : tensor<2xi32>
  %0 = tg.neg %r : tensor<2xi32>
  %1 = tg.reshape %r to [1, 2] : tensor<2xi32> -> tensor<1x2xi32>
  return %0, %1 : tensor<2xi32>, tensor<1x2xi32>
}

{-# dialect_resources: {builtin: {pair: "0x040000000100000002000000"}} #-}

// -----

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<?x2xf32>, %z: tensor<f32>) -> tensor<?x2xf32> {
  %n = tg.dim %x, 0 : tensor<?x2xf32>
  %two = tg.dim %x, 1 : tensor<?x2xf32>
  %0 = tg.reshape %x to [%n, %two] : tensor<?x2xf32> -> tensor<?x2xf32>
  %1 = tg.slice %0 starts [0, 0] sizes [%n, 2] strides [1, 1] : tensor<?x2xf32> -> tensor<?x2xf32>
  %2 = tg.pad %1 with %z low [0, 0] high [0, 0] : tensor<?x2xf32> -> tensor<?x2xf32>
  %3 = tg.transpose %2 by [1, 0] : tensor<?x2xf32> -> tensor<2x?xf32>
  %4 = tg.transpose %3 by [1, 0] : tensor<2x?xf32> -> tensor<?x2xf32>
  %5 = tg.cast %4 : tensor<?x2xf32> to tensor<?x2xf32>
  return %5 : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @neutral_operand_that_broadcasts
// CHECK: tg.add
func.func @neutral_operand_that_broadcasts(%x: tensor<?xi32>) -> tensor<?xi32> {
  %z = tg.constant dense<0> : tensor<4xi32>
  %0 = tg.add %x, %z : tensor<?xi32>, tensor<4xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

// CHECK-LABEL: @reshape_of_reshape
// CHECK-DAG: %[[SIX:.*]] = tg.reshape %arg0 to [2, 3]
// CHECK-DAG: tg.reshape %arg0 to [3, 2]
// CHECK-DAG: tg.reshape %[[SIX]] to [%arg1]
func.func @reshape_of_reshape(%x: tensor<?xf32>, %n: tensor<i64>) -> (tensor<3x2xf32>, tensor<?xf32>) {
  %0 = tg.reshape %x to [2, 3] : tensor<?xf32> -> tensor<2x3xf32>
  %1 = tg.reshape %0 to [3, 2] : tensor<2x3xf32> -> tensor<3x2xf32>
  // Only %0 checks that there are six elements.
  %2 = tg.reshape %0 to [%n] : tensor<2x3xf32> -> tensor<?xf32>
  return %1, %2 : tensor<3x2xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @vectors_of_sizes_come_apart
// CHECK-NEXT: %[[AREA:.*]] = tg.constant dense<15>
// CHECK-NEXT: %[[N:.*]] = tg.dim %arg0, 0
// CHECK-NEXT: return %[[N]], %[[AREA]]
func.func @vectors_of_sizes_come_apart(%x: tensor<?xf32>) -> (tensor<i64>, tensor<i32>) {
  %tail = tg.constant dense<[3, 5]> : tensor<2xi32>
  %pick = tg.constant dense<[2, 1]> : tensor<2xi32>
  %n = tg.dim %x, 0 : tensor<?xf32>
  %narrow = tg.cast %n : tensor<i64> to tensor<i32>
  %head = tg.reshape %narrow to [1] : tensor<i32> -> tensor<1xi32>
  %shape = tg.concat %head, %tail along 0 : tensor<1xi32>, tensor<2xi32> -> tensor<3xi32>
  %wide = tg.cast %shape : tensor<3xi32> to tensor<3xi64>
  %first = tg.slice %wide starts [0] sizes [1] strides [1] : tensor<3xi64> -> tensor<1xi64>
  %0 = tg.reshape %first to [] : tensor<1xi64> -> tensor<i64>
  %picked = tg.gather %shape[%pick] along 0 : tensor<3xi32>, tensor<2xi32> -> tensor<2xi32>
  %1 = tg.reduce prod %picked along [0] : tensor<2xi32> -> tensor<i32>
  return %0, %1 : tensor<i64>, tensor<i32>
}

// -----

// CHECK-LABEL: @shifts_clamp_their_count
// CHECK-DAG: %[[LEFT:.*]] = tg.constant dense<[-7, -14, -128]>
// CHECK-DAG: %[[RIGHT:.*]] = tg.constant dense<[-7, -4, -1]>
// CHECK: return %[[LEFT]], %[[RIGHT]]
func.func @shifts_clamp_their_count() -> (tensor<3xi8>, tensor<3xi8>) {
  %x = tg.constant dense<-7> : tensor<3xi8>
  %n = tg.constant dense<[-1, 1, 100]> : tensor<3xi8>
  %0 = tg.shift_left %x, %n : tensor<3xi8>
  %1 = tg.shift_right %x, %n : tensor<3xi8>
  return %0, %1 : tensor<3xi8>, tensor<3xi8>
}

// -----

// CHECK-LABEL: @integer_power_folds_unless_it_fails
// CHECK-DAG: %[[WRAPPED:.*]] = tg.constant dense<[1, 27, -13]>
// CHECK-DAG: %[[FAILS:.*]] = tg.pow
// CHECK: return %[[WRAPPED]], %[[FAILS]]
func.func @integer_power_folds_unless_it_fails() -> (tensor<3xi8>, tensor<3xi8>) {
  %x = tg.constant dense<3> : tensor<3xi8>
  %n = tg.constant dense<[0, 3, 5]> : tensor<3xi8>
  %negative = tg.constant dense<[0, 3, -5]> : tensor<3xi8>
  %0 = tg.pow %x, %n : tensor<3xi8>
  %1 = tg.pow %x, %negative : tensor<3xi8>
  return %0, %1 : tensor<3xi8>, tensor<3xi8>
}

// -----

// CHECK-LABEL: @searches_among_constants
// CHECK-DAG: %[[TOTALS:.*]] = tg.constant dense<[4, 11, 15]>
// CHECK-DAG: %[[FOUND:.*]] = tg.constant dense<[1, -1]>
// CHECK-DAG: %[[SET:.*]] = tg.constant dense<[0, 2]>
// CHECK: return %[[TOTALS]], %[[FOUND]], %[[SET]]
func.func @searches_among_constants() -> (tensor<3xi32>, tensor<2xi64>, tensor<2xi64>) {
  %x = tg.constant dense<[4, 7, 4]> : tensor<3xi32>
  %table = tg.constant dense<[[4], [7], [7]]> : tensor<3x1xi32>
  %keys = tg.constant dense<[[7], [5]]> : tensor<2x1xi32>
  %mask = tg.constant dense<[true, false, true]> : tensor<3xi1>
  %0 = tg.scan sum %x along 0 : tensor<3xi32> -> tensor<3xi32>
  %1 = tg.find %keys in %table : tensor<2x1xi32>, tensor<3x1xi32> -> tensor<2xi64>
  %2 = tg.nonzero %mask : tensor<3xi1> -> tensor<2xi64>
  return %0, %1, %2 : tensor<3xi32>, tensor<2xi64>, tensor<2xi64>
}
