// The typed ops that program.mlir lacks.

func.func @elementwise(%x: tensor<?xf32>, %i: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xui32>)
    attributes {tg.entry} {
  %neg = tg.neg %x : tensor<?xf32>
  %abs = tg.abs %neg : tensor<?xf32>
  %sign = tg.sign %abs : tensor<?xf32>
  %floor = tg.floor %sign : tensor<?xf32>
  %ceil = tg.ceil %floor : tensor<?xf32>
  %round = tg.round %ceil : tensor<?xf32>
  %sqrt = tg.sqrt %round : tensor<?xf32>
  %rsqrt = tg.rsqrt %sqrt : tensor<?xf32>
  %exp = tg.exp %rsqrt : tensor<?xf32>
  %expm1 = tg.expm1 %exp : tensor<?xf32>
  %log = tg.log %expm1 : tensor<?xf32>
  %log1p = tg.log1p %log : tensor<?xf32>
  %sin = tg.sin %log1p : tensor<?xf32>
  %cos = tg.cos %sin : tensor<?xf32>
  %tan = tg.tan %cos : tensor<?xf32>
  %asin = tg.asin %tan : tensor<?xf32>
  %acos = tg.acos %asin : tensor<?xf32>
  %atan = tg.atan %acos : tensor<?xf32>
  %sinh = tg.sinh %atan : tensor<?xf32>
  %cosh = tg.cosh %sinh : tensor<?xf32>
  %tanh = tg.tanh %cosh : tensor<?xf32>
  %asinh = tg.asinh %tanh : tensor<?xf32>
  %acosh = tg.acosh %asinh : tensor<?xf32>
  %atanh = tg.atanh %acosh : tensor<?xf32>
  %sigmoid = tg.sigmoid %atanh : tensor<?xf32>
  %erf = tg.erf %sigmoid : tensor<?xf32>
  %erfc = tg.erfc %erf : tensor<?xf32>
  %lgamma = tg.lgamma %erfc : tensor<?xf32>
  %add = tg.add %lgamma, %x : tensor<?xf32>
  %sub = tg.sub %add, %x : tensor<?xf32>
  %mul = tg.mul %sub, %x : tensor<?xf32>
  %div = tg.div %mul, %x : tensor<?xf32>
  %rem = tg.rem %div, %x : tensor<?xf32>
  %floor_div = tg.floor_div %rem, %x : tensor<?xf32>
  %floor_mod = tg.floor_mod %floor_div, %x : tensor<?xf32>
  %pow = tg.pow %floor_mod, %x : tensor<?xf32>
  %atan2 = tg.atan2 %pow, %x : tensor<?xf32>
  %min = tg.min %atan2, %x : tensor<?xf32>
  %max = tg.max %min, %x : tensor<?xf32>
  %eq = tg.compare eq %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %ne = tg.compare ne %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %lt = tg.compare lt %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %le = tg.compare le %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %gt = tg.compare gt %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %ge = tg.compare ge %max, %x : tensor<?xf32>, tensor<?xf32> -> tensor<?xi1>
  %chosen = tg.select %ge, %max, %x : tensor<?xi1>, tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %cast = tg.cast %x : tensor<?xf32> to tensor<?xi32>
  %not = tg.not %cast : tensor<?xi32>
  %and = tg.and %not, %i : tensor<?xi32>
  %or = tg.or %and, %i : tensor<?xi32>
  %xor = tg.xor %or, %i : tensor<?xi32>
  %shift_left = tg.shift_left %xor, %i : tensor<?xi32>
  %shift_right = tg.shift_right %shift_left, %i : tensor<?xi32>
  %bits = tg.bitcast %shift_right : tensor<?xi32> to tensor<?xui32>
  return %chosen, %bits : tensor<?xf32>, tensor<?xui32>
}

func.func @complex(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) attributes {tg.entry} {
  %z = tg.complex %x, %x : tensor<8xf32>, tensor<8xf32> -> tensor<8xcomplex<f32>>
  %f = tg.fft %z along 0 : tensor<8xcomplex<f32>> -> tensor<8xcomplex<f32>>
  %real = tg.real %f : tensor<8xcomplex<f32>> -> tensor<8xf32>
  %imag = tg.imag %f : tensor<8xcomplex<f32>> -> tensor<8xf32>
  return %real, %imag : tensor<8xf32>, tensor<8xf32>
}

func.func @control_flow(%p: tensor<i1>, %i: tensor<i32>, %x: tensor<1xf32>) -> tensor<?xf32>
    attributes {tg.entry} {
  %loop:2 = tg.while (%more = %p : tensor<i1>, %v = %x : tensor<1xf32> as tensor<?xf32>) {
    tg.condition %more : tensor<i1>
  } do {
    %stop = tg.not %more : tensor<i1>
    %w = tg.concat %v, %v along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    tg.yield %stop, %w : tensor<i1>, tensor<?xf32>
  }
  %either = tg.if %p : tensor<i1> -> tensor<?xf32> {
    tg.yield %loop#1 : tensor<?xf32>
  } else {
    tg.yield %x : tensor<1xf32>
  }
  %any = tg.case %i : tensor<i32> -> tensor<?xf32> {
    tg.yield %either : tensor<?xf32>
  }, {
    tg.yield %x : tensor<1xf32>
  }
  %n = tg.dim %any, 0 : tensor<?xf32>
  tg.assert %p, "there are {} elements" [%n]
  return %any : tensor<?xf32>
}

func.func @gradient(%input: tensor<f32>, %seed: tensor<f32>) -> (tensor<f32>, tensor<f32>)
    attributes {tg.entry} {
  %x = tg.watch %input : tensor<f32>
  %fixed = tg.stop_gradient %x : tensor<f32>
  %rounded = tg.round %x : tensor<f32>
  %straight = tg.custom_gradient %rounded of %x {
  ^bb0(%y: tensor<f32>, %dy: tensor<f32>):
    tg.yield %dy : tensor<f32>
  } : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %product = tg.mul %straight, %fixed : tensor<f32>
  %slope = tg.gradient %product seeds %seed by %x : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
  %opaque = tg.prevent_gradient %rounded of %x because "it has none" : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %slope, %opaque : tensor<f32>, tensor<f32>
}

func.func @movement(%x: tensor<?x?xf32>, %n: tensor<i64>, %ids: tensor<?xi64>) -> tensor<?x?xf32>
    attributes {tg.entry} {
  %zero = tg.constant dense<0.0> : tensor<f32>
  %sure = tg.ensure_shape %x : tensor<?x?xf32> to tensor<?x4xf32>
  %row = tg.slice %sure starts [%n, 3] sizes [1, 4] strides [1, -1] : tensor<?x4xf32> -> tensor<1x4xf32>
  %padded = tg.pad %row with %zero low [0, 1] high [%n, 1] : tensor<1x4xf32> -> tensor<?x6xf32>
  %folded = tg.reshape %padded to [%n, 3] : tensor<?x6xf32> -> tensor<?x3xf32>
  %turned = tg.transpose %folded by [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
  %chosen = tg.gather %turned[%ids] along 1 batch_dims 1 : tensor<3x?xf32>, tensor<?xi64> -> tensor<3xf32>
  %spread = tg.broadcast_to %chosen [%n, 3] : tensor<3xf32> -> tensor<?x3xf32>
  %placed = tg.scatter %x[%ids], %spread drop : tensor<?x?xf32>, tensor<?xi64>, tensor<?x3xf32> -> tensor<?x?xf32>
  return %placed : tensor<?x?xf32>
}

func.func @linear_algebra(%x: tensor<?x5x5x4xf32>, %w: tensor<3x3x2x8xf32>, %a: tensor<4x4xf32>,
                          %z: tensor<4x4x2xf32>)
    -> (tensor<?x2x2x8xf32>, tensor<4x4xf32>, tensor<4xi64>, tensor<4x4x2xf32>) attributes {tg.entry} {
  %y = tg.conv %x, %w strides [2, 2] dilations [1, 1] groups 2
      : tensor<?x5x5x4xf32>, tensor<3x3x2x8xf32> -> tensor<?x2x2x8xf32>
  %l = tg.cholesky %a : tensor<4x4xf32> -> tensor<4x4xf32>
  %factors, %rows = tg.lu %a : tensor<4x4xf32> -> tensor<4x4xf32>, tensor<4xi64>
  %solved = tg.triangular_solve %l, %factors : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
  %root = tg.cholesky pairs %z : tensor<4x4x2xf32> -> tensor<4x4x2xf32>
  return %y, %solved, %rows, %root : tensor<?x2x2x8xf32>, tensor<4x4xf32>, tensor<4xi64>, tensor<4x4x2xf32>
}

func.func @reduction(%x: tensor<?x8xf32>) -> tensor<?xf32> attributes {tg.entry} {
  %running = tg.scan prod %x along 1 : tensor<?x8xf32> -> tensor<?x8xf32>
  %pooled = tg.reduce_window max %running window [1, 2] strides [1, 2] : tensor<?x8xf32> -> tensor<?x4xf32>
  %least = tg.reduce min %pooled along [1] : tensor<?x4xf32> -> tensor<?xf32>
  return %least : tensor<?xf32>
}

func.func @search(%mask: tensor<?xi1>, %keys: tensor<?x1xi32>, %boxes: tensor<1x?x4xf32>,
                  %scores: tensor<1x?xf32>, %n: tensor<i64>, %level: tensor<f32>)
    -> (tensor<?xi64>, tensor<?xi64>, tensor<1x?xi64>, tensor<1x?xi64>) attributes {tg.entry} {
  %set = tg.nonzero %mask : tensor<?xi1> -> tensor<?xi64>
  %first = tg.find %keys in %keys : tensor<?x1xi32>, tensor<?x1xi32> -> tensor<?xi64>
  %bucket = tg.search_sorted right %scores in %scores : tensor<1x?xf32>, tensor<1x?xf32> -> tensor<1x?xi64>
  %best, %kept = tg.suppress %boxes, %scores limit %n min_score %level max_overlap %level sigma %level
      : tensor<1x?x4xf32>, tensor<1x?xf32> -> tensor<1x?xi64>, tensor<1x?xf32>
  return %set, %first, %bucket, %best : tensor<?xi64>, tensor<?xi64>, tensor<1x?xi64>, tensor<1x?xi64>
}

func.func @random(%key: tensor<ui64>, %positions: tensor<?xui64>) -> tensor<?xui64> attributes {tg.entry} {
  %bits = tg.philox %key, %key, %key, %positions
      : tensor<ui64>, tensor<ui64>, tensor<ui64>, tensor<?xui64> -> tensor<?xui64>
  return %bits : tensor<?xui64>
}

func.func @list(%n: tensor<i64>) -> tensor<?x4xf32> attributes {tg.entry} {
  %array = tg.list_create %n limit %n shape [-1, 4] {read_once, same_shapes} : !tg.mutable_list
  %element = tg.list_read %array[%n] shape [%n, 4] : !tg.mutable_list -> tensor<?x4xf32>
  return %element : tensor<?x4xf32>
}
