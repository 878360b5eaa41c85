// RUN: graft-opt %s --split-input-file --verify-diagnostics | graft-opt --split-input-file | FileCheck %s

// CHECK: tg.graph producer 27
// CHECK-NEXT: %a_y = tg.node Exp "a/y"(%x) after(%x.done) on "/cpu:0" {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
// CHECK-NEXT: %x, %x.done = tg.node "My>Op" "x"() : () -> (tensor<*xf32>, !tg.control)
tg.graph producer 27 {
  %y = tg.node Exp "a/y"(%x) after(%c) on "/cpu:0" {T = f32} : (tensor<*xf32>) -> tensor<*xf32>
  %x, %c = tg.node "My>Op" "x"() : () -> (tensor<*xf32>, !tg.control)
}

// -----

// CHECK: a = [#tg.shape<0x?x3>, #tg.shape<>, #tg.shape<*>]
// CHECK-SAME: b = [#tg.func<@f>, #tg.func<@f, {T = #tg.parameter<"U">}>]
// CHECK-SAME: c = [!tg.ref<!tg.string>, !tg.quantized<ui8>, !tg.resource, !tg.variant]
tg.graph producer 0 {
  tg.node Custom "attributes"() {
    a = [#tg.shape<0x?x3>, #tg.shape<>, #tg.shape<*>],
    b = [#tg.func<@f>, #tg.func<@f, {T = #tg.parameter<"U">}>],
    c = [!tg.ref<!tg.string>, !tg.quantized<ui8>, !tg.resource, !tg.variant]
  } : () -> ()
}

// -----

// CHECK: tg.function @"<lambda>"(%[[X:.*]]: tensor<*xi1> {tg.name = "x"}) -> tensor<*xi1>
// CHECK: tg.return %[[X]], %check.done : tensor<*xi1>, !tg.control
tg.function @"<lambda>"(%x: tensor<*xi1> {tg.name = "x"}) -> tensor<*xi1> {
  %c = tg.node Assert "check"(%x) : (tensor<*xi1>) -> !tg.control
  tg.return %x, %c : tensor<*xi1>, !tg.control
}

// -----

tg.graph producer 0 {
  // expected-error @+1 {{cannot be in a graph, which holds only tg.node}}
  %0 = builtin.unrealized_conversion_cast to i32
}

// -----

tg.graph producer 0 {
  // expected-note @+1 {{the name is first used here}}
  tg.node NoOp "a"() : () -> ()
  // expected-error @+1 {{repeats the name 'a'}}
  tg.node NoOp "a"() : () -> ()
}

// -----

tg.function @return_c1_wrong_type(%x: tensor<*xi1>) -> tensor<*xf32> {
  // expected-error @+1 {{but the function declares ('tensor<*xf32>')}}
  tg.return %x : tensor<*xi1>
}

// -----

tg.function @node_c1_control_before_data(%x: tensor<*xi1>) {
  %c = tg.node NoOp "a"() : () -> !tg.control
  // expected-error @+1 {{has a data input after a control edge}}
  tg.node Assert "b"(%c, %x) : (!tg.control, tensor<*xi1>) -> ()
  tg.return
}

// -----

tg.graph producer 0 {
  // expected-error @+1 {{may have one control result, and only as its last}}
  %0:2 = tg.node Custom "a"() : () -> (!tg.control, tensor<*xi1>)
}
