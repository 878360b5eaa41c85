// RUN: graft-opt %s --graft-infer-input-ranks | FileCheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @through_preprocessing(%arg0: tensor<?x?x?xf32>, %arg1: tensor<?x?x?x?xf32>)
func.func @through_preprocessing(%image: !f, %filter: !f) {
  %zero = tg.node Const "zero"() {value = dense<0> : tensor<i32>} : () -> !i
  %mean = tg.node Const "mean"() {value = dense<1.0> : tensor<3xf32>} : () -> !f
  %centred = tg.node Sub "centred"(%image, %mean) : (!f, !f) -> !f
  %batch = tg.node ExpandDims "batch"(%centred, %zero) : (!f, !i) -> !f
  %y = tg.node Conv2D "y"(%batch, %filter) : (!f, !f) -> !f
  return
}

// CHECK-LABEL: @from_another_input(%arg0: tensor<2x3xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<i32>)
func.func @from_another_input(%a: tensor<2x3xf32>, %b: !f, %limit: !i) {
  %zero = tg.node Const "zero"() {value = dense<0> : tensor<i32>} : () -> !i
  %both = tg.node ConcatV2 "both"(%a, %b, %zero) : (tensor<2x3xf32>, !f, !i) -> !f
  %r = tg.while (%n = %zero : !i) {
    %more = tg.node Less "more"(%n, %limit) : (!i, !i) -> tensor<*xi1>
    tg.condition %more : tensor<*xi1>
  } do {
    tg.yield %n : !i
  }
  return
}

// CHECK-LABEL: @several_ranks_would_do(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>)
func.func @several_ranks_would_do(%x: !f, %scale: !f) {
  %shape = tg.node Const "shape"() {value = dense<[-1, 4]> : tensor<2xi32>} : () -> !i
  %rows = tg.node Reshape "rows"(%x, %shape) : (!f, !i) -> !f
  %scaled = tg.node Mul "scaled"(%rows, %scale) : (!f, !f) -> !f
  %y = tg.node MatMul "y"(%scaled, %scaled) : (!f, !f) -> !f
  return
}
