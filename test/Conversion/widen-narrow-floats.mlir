// RUN: graft-opt %s --graft-widen-narrow-floats | FileCheck %s

// CHECK-LABEL: @a_sum_is_rounded_once
// CHECK-NEXT: %[[WIDE:.*]] = tg.cast %arg0 : tensor<?xf16> to tensor<?xf32>
// CHECK-NEXT: %[[SUM:.*]] = tg.reduce sum %[[WIDE]]
// CHECK-NEXT: tg.cast %[[SUM]] : tensor<f32> to tensor<f16>
func.func @a_sum_is_rounded_once(%x: tensor<?xf16>) -> tensor<f16> {
  %y = tg.reduce sum %x along [0] : tensor<?xf16> -> tensor<f16>
  return %y : tensor<f16>
}

// CHECK-LABEL: @moves_stay_narrow_and_casts_go_through_float32
// CHECK-NEXT: tg.select {{.*}} -> tensor<4xbf16>
// CHECK-NEXT: tensor<4xbf16> to tensor<4xf32>
// CHECK-NEXT: tensor<4xf32> to tensor<4xf16>
func.func @moves_stay_narrow_and_casts_go_through_float32(%p: tensor<4xi1>, %x: tensor<4xbf16>, %y: tensor<4xbf16>) -> tensor<4xf16> {
  %chosen = tg.select %p, %x, %y : tensor<4xi1>, tensor<4xbf16>, tensor<4xbf16> -> tensor<4xbf16>
  %half = tg.cast %chosen : tensor<4xbf16> to tensor<4xf16>
  return %half : tensor<4xf16>
}
