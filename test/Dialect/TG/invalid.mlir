// RUN: graft-opt %s --split-input-file --verify-diagnostics

func.func @add_c1_sizes_differ(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{shapes [2, 3] and [2] do not broadcast}}
  %y = tg.add %a, %b : tensor<2x3xf32>, tensor<2xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @exp_of_integers(%a: tensor<i32>) {
  // expected-error @+1 {{must be a ranked tensor of floats or complex numbers}}
  %y = tg.exp %a : tensor<i32>
  return
}

// -----

func.func @result_contradicts_operands(%a: tensor<2xf32>) {
  // expected-error @+2 {{failed to infer}}
  // expected-error @+1 {{incompatible with return type}}
  %y = tg.neg %a : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @wrong_number_of_types(%a: tensor<f32>) {
  // expected-error @+1 {{expected 2 operand types}}
  %y = tg.add %a, %a : tensor<f32> -> tensor<f32>
  return
}

// -----

func.func @bitcast_c1_other_width(%a: tensor<4xf32>) {
  // expected-error @+1 {{'f32' and 'i16' differ in width}}
  %y = tg.bitcast %a : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @fft_c1_axis_past_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %y = tg.fft %a along 1 : tensor<4xf32> -> tensor<4xcomplex<f32>>
  return
}

// -----

func.func @compare_c1_complex_order(%a: tensor<complex<f32>>) {
  // expected-error @+1 {{complex numbers have no order}}
  %y = tg.compare lt %a, %a : tensor<complex<f32>>, tensor<complex<f32>> -> tensor<i1>
  return
}

// -----

func.func @dim_c1_axis_past_rank(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2; use an axis in [0, 2)}}
  %y = tg.dim %a, 2 : tensor<2x3xf32>
  return
}

// -----

func.func @reshape_c1_negative_size(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{the sizes [-1] must not be negative}}
  %y = tg.reshape %a to [-1] : tensor<2x3xf32> -> tensor<?xf32>
  return
}

// -----

func.func @reshape_c2_counts_differ(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [5]}}
  %y = tg.reshape %a to [5] : tensor<2x3xf32> -> tensor<5xf32>
  return
}

// -----

func.func @reshape_gap_without_operand(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{the sizes [?] need 1 operands but have 0}}
  %y = "tg.reshape"(%a) {static_sizes = array<i64: -9223372036854775808>} : (tensor<2x3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @broadcast_to_c2_lower_rank(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot broadcast [2, 3] to [3]}}
  %y = tg.broadcast_to %a [3] : tensor<2x3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @broadcast_to_c3_sizes_differ(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot broadcast [2, 3] to [1, 3]}}
  %y = tg.broadcast_to %a [1, 3] : tensor<2x3xf32> -> tensor<1x3xf32>
  return
}

// -----

func.func @iota_c1_two_sizes() {
  // expected-error @+1 {{expected 1 sizes but got [2, 2]}}
  %y = tg.iota [2, 2] : tensor<2x2xi64>
  return
}

// -----

func.func @transpose_c1_repeated_axis(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{[0, 0] is not a permutation of 2 axes}}
  %y = tg.transpose %a by [0, 0] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @ensure_shape_c1_ranks_differ(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expected 'tensor<?xf32>' but got 'tensor<2x3xf32>'}}
  %y = tg.ensure_shape %a : tensor<2x3xf32> to tensor<?xf32>
  return
}

// -----

func.func @slice_c1_too_few_starts(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expected 2 starts but got [0]}}
  %y = tg.slice %a starts [0] sizes [2, 3] strides [1, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @concat_c2_sizes_differ(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot concatenate [2, 3] and [2, 4] along axis 0}}
  %y = tg.concat %a, %b along 0 : tensor<2x3xf32>, tensor<2x4xf32> -> tensor<4x3xf32>
  return
}

// -----

func.func @pad_c2_negative_amount(%a: tensor<2x3xf32>, %z: tensor<f32>) {
  // expected-error @+1 {{the low paddings [0, -1] must not be negative}}
  %y = tg.pad %a with %z low [0, -1] high [0, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_c1_batch_past_axis(%a: tensor<2x3xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{batch_dims is 1 but must be at least 0, and at most the axis (0)}}
  %y = tg.gather %a[%i] along 0 batch_dims 1 : tensor<2x3xf32>, tensor<2xi32> -> tensor<3xf32>
  return
}

// -----

func.func @gather_c2_batches_differ(%a: tensor<2x3xf32>, %i: tensor<5xi32>) {
  // expected-error @+1 {{the input [2, 3] and the indices [5] differ in their first 1 sizes}}
  %y = tg.gather %a[%i] along 1 batch_dims 1 : tensor<2x3xf32>, tensor<5xi32> -> tensor<2xf32>
  return
}

// -----

func.func @reduce_c1_axes_descend(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{the axes [1, 0] must ascend}}
  %y = tg.reduce sum %a along [1, 0] : tensor<2x3xf32> -> tensor<f32>
  return
}

// -----

func.func @reduce_c2_sum_of_bools(%a: tensor<2xi1>) {
  // expected-error @+1 {{cannot take the sum of elements of type 'i1'}}
  %y = tg.reduce sum %a along [0] : tensor<2xi1> -> tensor<i1>
  return
}

// -----

func.func @arg_reduce_c1_sum(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{a sum has no position}}
  %y = tg.arg_reduce sum %a along 0 : tensor<2x3xf32> -> tensor<3xi64>
  return
}

// -----

func.func @reduce_window_c1_zero_stride(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{the strides [1, 0] must be positive}}
  %y = tg.reduce_window max %a window [1, 1] strides [1, 0] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @reduce_window_c2_window_too_large(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{a window that spans 5 elements does not fit an axis of size 3}}
  %y = tg.reduce_window max %a window [1, 5] strides [1, 1] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @matmul_c1_vector(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{both need a rank of at least 2}}
  %y = tg.matmul %a, %b : tensor<2x3xf32>, tensor<3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @matmul_c2_inner_sizes(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot multiply [2, 3] by [2, 3]: the inner sizes differ}}
  %y = tg.matmul %a, %a : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @matmul_c3_batches(%a: tensor<2x1x1xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @+1 {{the leading sizes do not broadcast}}
  %y = tg.matmul %a, %b : tensor<2x1x1xf32>, tensor<3x1x1xf32> -> tensor<?x1x1xf32>
  return
}

// -----

func.func @conv_c1_no_spatial_axis(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{both need the same rank, at least 3}}
  %y = tg.conv %a, %a strides [] dilations [] : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @conv_c3_channels(%a: tensor<1x5x4xf32>, %w: tensor<1x2x3xf32>) {
  // expected-error @+1 {{the channels do not form 2 group(s)}}
  %y = tg.conv %a, %w strides [1] dilations [1] groups 2 : tensor<1x5x4xf32>, tensor<1x2x3xf32> -> tensor<1x5x3xf32>
  return
}

// -----

func.func @conv_c4_dilated_window(%a: tensor<1x3x1xf32>, %w: tensor<2x1x1xf32>) {
  // expected-error @+1 {{a window that spans 5 elements does not fit an axis of size 3}}
  %y = tg.conv %a, %w strides [1] dilations [4] : tensor<1x3x1xf32>, tensor<2x1x1xf32> -> tensor<1x?x1xf32>
  return
}

// -----

func.func @while_c1_yields_too_few(%p: tensor<i1>) {
  // expected-error @+1 {{has 1 results but 0 yielded values}}
  %y = tg.while (%v = %p : tensor<i1>) { tg.condition %v : tensor<i1> } do { tg.yield }
  return
}

// -----

func.func @while_c2_initial_value(%p: tensor<i1>, %a: tensor<3xi32>) {
  // expected-error @+1 {{initial value 0 is 'tensor<3xi32>', which does not fit 'tensor<3xf32>'}}
  %y = tg.while (%v = %a : tensor<3xi32> as tensor<3xf32>) {
    tg.condition %p : tensor<i1>
  } do {
    tg.yield %v : tensor<3xf32>
  }
  return
}

// -----

func.func @while_without_condition() {
  // expected-error @+1 {{needs its condition to end in tg.condition}}
  tg.while () { tg.yield } do { tg.yield }
  return
}

// -----

func.func @if_c1_branch_does_not_fit(%p: tensor<i1>, %a: tensor<f32>) {
  // expected-error @+1 {{yielded value 0 is 'tensor<i1>', which does not fit 'tensor<f32>'}}
  %y = tg.if %p : tensor<i1> -> tensor<f32> {
    tg.yield %a : tensor<f32>
  } else {
    tg.yield %p : tensor<i1>
  }
  return
}

// -----

func.func @scatter_c2_rows_differ(%x: tensor<9x4xf32>, %at: tensor<2xi32>, %u: tensor<2x3xf32>) {
  // expected-error @+1 {{the updates must have the shape [2, 4], not [2, 3]}}
  %y = tg.scatter %x[%at], %u : tensor<9x4xf32>, tensor<2xi32>, tensor<2x3xf32> -> tensor<9x4xf32>
  return
}

// -----

func.func @scatter_c4_sum_of_bools(%x: tensor<9xi1>, %at: tensor<9xi32>) {
  // expected-error @+1 {{cannot take the sum of elements of type 'i1'}}
  %y = tg.scatter sum %x[%at], %x : tensor<9xi1>, tensor<9xi32>, tensor<9xi1> -> tensor<9xi1>
  return
}

// -----

func.func @scan_c1_axis_past_rank(%x: tensor<3xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %y = tg.scan sum %x along 1 : tensor<3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @top_k_c1_scalar(%x: tensor<f32>, %k: tensor<i64>) {
  // expected-error @+1 {{a scalar has no axis to choose along}}
  %y = tg.top_k %x, %k : tensor<f32> -> tensor<i64>
  return
}

// -----

func.func @nonzero_c1_matrix(%x: tensor<2x2xi1>) {
  // expected-error @+1 {{the mask must have the shape [?], not [2, 2]}}
  %y = tg.nonzero %x : tensor<2x2xi1> -> tensor<?xi64>
  return
}

// -----

func.func @find_c1_widths_differ(%x: tensor<2x2xi32>, %t: tensor<2x3xi32>) {
  // expected-error @+1 {{the table must have the shape [?, 2], not [2, 3]}}
  %y = tg.find %x in %t : tensor<2x2xi32>, tensor<2x3xi32> -> tensor<2xi64>
  return
}

// -----

func.func @search_sorted_c1_batches_differ(%x: tensor<2x2xi32>, %t: tensor<3x2xi32>) {
  // expected-error @+1 {{the table must have the shape [2, ?], not [3, 2]}}
  %y = tg.search_sorted %x in %t : tensor<2x2xi32>, tensor<3x2xi32> -> tensor<2x2xi64>
  return
}

// -----

func.func @suppress_c1_three_corners(%b: tensor<1x5x3xf32>, %s: tensor<1x5xf32>, %k: tensor<i64>, %t: tensor<f32>) {
  // expected-error @+1 {{the boxes must have the shape [?, ?, 4], not [1, 5, 3]}}
  %y:2 = tg.suppress %b, %s limit %k min_score %t max_overlap %t sigma %t : tensor<1x5x3xf32>, tensor<1x5xf32> -> tensor<1x?xi64>, tensor<1x?xf32>
  return
}

// -----

func.func @cholesky_c1_not_square(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expected square matrices but got the shape [2, 3]}}
  %y = tg.cholesky %a : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @lu_of_triples(%a: tensor<2x2x3xf32>) {
  // expected-error @+1 {{pairs must be floats along a last axis of size 2}}
  %y:2 = tg.lu pairs %a : tensor<2x2x3xf32> -> tensor<2x2x3xf32>, tensor<2xi64>
  return
}

// -----

func.func @triangular_solve_c1_rows_differ(%a: tensor<2x2xf32>, %b: tensor<3x1xf32>) {
  // expected-error @+1 {{the right-hand side must have the shape [2, ?], not [3, 1]}}
  %y = tg.triangular_solve %a, %b : tensor<2x2xf32>, tensor<3x1xf32> -> tensor<3x1xf32>
  return
}

// -----

func.func @case_c3_index_is_a_vector(%i: tensor<2xi32>) {
  // expected-error @+1 {{the index of a case must be a scalar, but has the shape [2]}}
  tg.case %i : tensor<2xi32> { tg.yield }
  return
}
