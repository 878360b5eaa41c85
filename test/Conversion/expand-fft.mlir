// RUN: graft-opt %s --graft-expand-fft --canonicalize | FileCheck %s --implicit-check-not=tg.fft

// 400 = 25 * 16. The first stage takes real samples and gives both parts.
// CHECK-LABEL: @a_static_length_has_constant_stages
// CHECK-NOT: {{tg.while|tg.sin}}
// CHECK: tg.matmul {{.*}} : tensor<48x25xf32>, tensor<25x50xf32>
// CHECK: tg.matmul {{.*}} : tensor<32x32xf32>, tensor<3x32x25xf32>
// CHECK-NOT: tg.matmul
func.func @a_static_length_has_constant_stages(%x: tensor<3x400xf32>) -> tensor<3x400xcomplex<f32>> {
  %y = tg.fft %x along 1 : tensor<3x400xf32> -> tensor<3x400xcomplex<f32>>
  return %y : tensor<3x400xcomplex<f32>>
}

// CHECK-LABEL: @a_large_prime_is_padded_to_a_power_of_two
// CHECK: tg.pad {{.*}} -> tensor<1x2x128xf64>
func.func @a_large_prime_is_padded_to_a_power_of_two(%z: tensor<37xcomplex<f64>>) -> tensor<37xcomplex<f64>> {
  %y = tg.fft %z along 0 : tensor<37xcomplex<f64>> -> tensor<37xcomplex<f64>>
  return %y : tensor<37xcomplex<f64>>
}

// CHECK-LABEL: @a_dynamic_length_chooses_at_run_time
// CHECK: tg.if
// CHECK: tg.while
// CHECK: tg.matmul
// CHECK: } else {
// CHECK: tg.pad
func.func @a_dynamic_length_chooses_at_run_time(%x: tensor<?x2xf32>) -> tensor<?x2xcomplex<f32>> {
  %y = tg.fft %x along 0 : tensor<?x2xf32> -> tensor<?x2xcomplex<f32>>
  return %y : tensor<?x2xcomplex<f32>>
}
