// RUN: graft-opt %s --tg-legalize-nodes --split-input-file --verify-diagnostics

// expected-error @+1 {{unsupported ops: DecodeWav (node 'a'), Mine (node 'b' and 1 more)}}
func.func @all_unsupported_ops_come_first(%x: tensor<*xf32>) {
  %a = tg.node DecodeWav "a"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %b = tg.node Mine "b"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %c = tg.node Mine "c"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

// expected-error @+1 {{the rank of input 'x:0' is unknown; add --input-shape=x:0=SHAPE}}
func.func @unknown_rank(%x: tensor<*xf32> {tg.name = "x:0"}) {
  return
}

// -----

func.func @too_few_inputs(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{AddV2 has 2 input(s) and 1 output(s), but this node has 1 and 1}}
  %y = tg.node AddV2 "y"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @quantized_integers(%x: tensor<?x3xi8>) -> tensor<*x!tg.quantized<i8>> {
  // expected-error @+1 {{Bitcast is not supported on elements of type '!tg.quantized<i8>'}}
  %y = tg.node Bitcast "y"(%x) : (tensor<?x3xi8>) -> tensor<*x!tg.quantized<i8>>
  return %y : tensor<*x!tg.quantized<i8>>
}

// -----

func.func @wrong_element_type(%x: tensor<?x3xf32>) -> tensor<*xi32> {
  // expected-error @+1 {{output 0 is declared as 'tensor<*xi32>' but is 'tensor<?x3xf32>'}}
  %y = tg.node Neg "y"(%x) : (tensor<?x3xf32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// -----

func.func @text_as_a_result() -> tensor<*x!tg.string> {
  // expected-error @+1 {{a value of type 'tensor<*x!tg.string>' is not supported}}
  %y = tg.node Const "y"() {value = dense<"a"> : tensor<!tg.string>} : () -> tensor<*x!tg.string>
  return %y : tensor<*x!tg.string>
}

// -----

func.func @axes_that_decide_a_rank(%x: tensor<?x?xf32>, %shape: tensor<2xi32>) -> tensor<*xf32> {
  %other = tg.constant dense<[3, 4]> : tensor<2xi32>
  %axes, %others = tg.node BroadcastGradientArgs "axes"(%shape, %other) {T = i32} : (tensor<2xi32>, tensor<2xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  // expected-error @+1 {{input 'reduction_indices' of Sum must be known at compile time}}
  %y = tg.node Sum "y"(%x, %axes) : (tensor<?x?xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @equation_of_another_rank(%x: tensor<?x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{the equation 'ijk->k' does not fit an input of the shape}}
  %y = tg.node Einsum "y"(%x) {N = 1, equation = "ijk->k"} : (tensor<?x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
