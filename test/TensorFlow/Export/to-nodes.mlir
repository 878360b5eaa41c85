// RUN: graft-opt %s --split-input-file --verify-diagnostics --tg-to-nodes | FileCheck %s

// The last node of a location has its name, unless a port needs that.
// CHECK-LABEL: tg.graph
// CHECK: tg.node Placeholder "x"() {dtype = f16, shape = #tg.shape<?>}
// CHECK: tg.node Cast "layer/round/Cast"(%x)
// CHECK: tg.node Rint "layer/round/Rint"
// CHECK: tg.node Cast "layer/round"
// CHECK: tg.node Exp "y_1"
// CHECK: tg.node Neg "not_a_name"
// CHECK: tg.node Identity "y"(%not_a_name)
func.func @main(%x: tensor<?xf16> {tg.name = "x:0"}) -> (tensor<?xf16> {tg.name = "y:0"}) {
  %0 = tg.round %x : tensor<?xf16> loc("layer/round")
  %1 = tg.exp %0 : tensor<?xf16> loc("y")
  %2 = tg.neg %1 : tensor<?xf16> loc("not a:name")
  return %2 : tensor<?xf16>
}

// -----

// A loop carries what it captures, and effects keep their order.
// CHECK-LABEL: tg.graph
// CHECK: %[[CHECKED:.*]] = tg.node Assert
// CHECK: tg.node While "loop"(%input0, %input1) after(%[[CHECKED]])
// CHECK-SAME: output_shapes = [#tg.shape<>, #tg.shape<>]
// CHECK: tg.node Identity "output0"(%loop#0) after(%loop.done)
// CHECK: tg.function @loop_cond
// CHECK: tg.function @loop_body(%arg0: tensor<*xi1>, %arg1: tensor<*xi1>)
// CHECK: tg.return %{{.*}}, %arg1, %{{.*}}.done
func.func @main(%go: tensor<i1>, %ok: tensor<i1>) -> tensor<i1> {
  tg.assert %go, "before"
  %last = tg.while (%x = %go : tensor<i1>) {
    tg.condition %x : tensor<i1>
  } do {
    tg.assert %ok, "within"
    %next = tg.not %x : tensor<i1>
    tg.yield %next : tensor<i1>
  } loc("loop")
  return %last : tensor<i1>
}

// -----

// CHECK-LABEL: tg.graph
// CHECK: tg.node Identity "x_"
// expected-warning @+1 {{the port 'x' is exported as 'x_:0'}}
func.func @main(%x: tensor<f32> {tg.name = "x"}) -> (tensor<f32> {tg.name = "x"}) {
  %y = tg.exp %x : tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @main(%n: tensor<i64>) -> tensor<i64> {
  %list = tg.list_create %n limit %n : !tg.list
  %inner = tg.list_resize %list to %n : !tg.list
  // expected-error @-2 {{a list that may hold itself cannot be exported}}
  %outer = tg.list_write %inner[%n], %inner : !tg.list, !tg.list
  %length = tg.list_length %outer : !tg.list
  return %length : tensor<i64>
}

// -----

func.func @main(%n: tensor<i64>) -> tensor<i64> {
  // expected-error @+1 {{its condition changes an array or draws with a seed}}
  %last = tg.while (%i = %n : tensor<i64>) {
    %first, %seed = tg.draw %n from "noise"
    %go = tg.compare lt %first, %i : tensor<i64>, tensor<i64> -> tensor<i1>
    tg.condition %go : tensor<i1>
  } do {
    %next = tg.add %i, %i : tensor<i64>
    tg.yield %next : tensor<i64>
  }
  return %last : tensor<i64>
}

// -----

// expected-error @+1 {{tensors for its ports}}
func.func @main(%list: !tg.list) {
  return
}
