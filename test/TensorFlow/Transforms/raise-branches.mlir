// RUN: graft-opt %s --split-input-file --verify-diagnostics --graft-raise-dataflow | FileCheck %s

!f = tensor<*xf32>
!b = tensor<*xi1>
!c = !tg.control

// CHECK-LABEL: func.func @control_edges_become_order
// CHECK-NEXT: tg.node Assert "check"(%arg1) attributes {tg.keep} : (tensor<*xi1>) -> ()
// CHECK-NEXT: tg.node Neg "y"(%arg0) :
tg.function @control_edges_become_order(%x: !f, %p: !b) -> !f {
  %y = tg.node Neg "y"(%x) after(%done) : (!f) -> !f
  %done = tg.node Assert "check"(%p) : (!b) -> !c
  tg.return %y : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>
!c = !tg.control

// CHECK-LABEL: @control_edge_ties_constant_to_branch
// CHECK: %[[R:.*]]:2 = tg.if %arg1
// CHECK: %one = tg.node Const "one"
// CHECK: %[[ONE:.*]] = tg.node Const {{.*}} dense<1>
// CHECK: tg.yield %one, %[[ONE]]
// CHECK: } else {
// CHECK: %[[ZERO:.*]] = tg.node Const {{.*}} dense<0>
// CHECK: tg.yield %arg0, %[[ZERO]]
// CHECK: return %[[R]]#0, %[[R]]#1
tg.function @control_edge_ties_constant_to_branch(%x: !f, %p: !b) -> (!f, !i) {
  %ps:2 = tg.node Switch "ps"(%p, %p) : (!b, !b) -> (!b, !b)
  %t, %taken = tg.node Identity "t"(%ps#1) : (!b) -> (!b, !c)
  %one = tg.node Const "one"() after(%taken) : () -> !f
  %id = tg.node Identity "id"(%p) : (!b) -> !b
  %xs:2 = tg.node Switch "xs"(%x, %id) : (!f, !b) -> (!f, !f)
  %y:2 = tg.node Merge "y"(%xs#0, %one) : (!f, !f) -> (!f, !i)
  tg.return %y#0, %y#1 : !f, !i
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @one_merge_for_nested_branches
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: %[[INNER:.*]] = tg.if %arg2
// CHECK-NEXT: Exp
// CHECK: else
// CHECK-NEXT: Neg
// CHECK: tg.yield %[[INNER]]
// CHECK-NEXT: else
// CHECK-NEXT: tg.yield %arg0
tg.function @one_merge_for_nested_branches(%x: !f, %p: !b, %q: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  %b:2 = tg.node Switch "b"(%a#1, %q) : (!f, !b) -> (!f, !f)
  %neg = tg.node Neg "neg"(%b#0) : (!f) -> !f
  %exp = tg.node Exp "exp"(%b#1) : (!f) -> !f
  %y:2 = tg.node Merge "y"(%exp, %a#0, %neg) : (!f, !f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @two_conditionals_share_a_predicate
// CHECK-NEXT: %[[FIRST:.*]] = tg.if %arg1
// CHECK-NEXT: Exp "exp"(%arg0)
// CHECK: tg.if %arg1
// CHECK-NEXT: Neg "neg"(%[[FIRST]])
tg.function @two_conditionals_share_a_predicate(%x: !f, %p: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  %exp = tg.node Exp "exp"(%a#1) : (!f) -> !f
  %m:2 = tg.node Merge "m"(%a#0, %exp) : (!f, !f) -> (!f, !i)
  %b:2 = tg.node Switch "b"(%m#0, %p) : (!f, !b) -> (!f, !f)
  %neg = tg.node Neg "neg"(%b#1) : (!f) -> !f
  %y:2 = tg.node Merge "y"(%b#0, %neg) : (!f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @gradient_uses_forward_branch
// CHECK-NEXT: %[[FORWARD:.*]]:2 = tg.if %arg1
// CHECK: tg.yield %exp, %exp
// CHECK: %[[UNREAD:.*]] = tg.node FakeParam
// CHECK-NEXT: tg.yield %arg0, %[[UNREAD]]
// CHECK: tg.if %arg1
// CHECK-NEXT: Mul "grad"(%[[FORWARD]]#0, %[[FORWARD]]#1)
tg.function @gradient_uses_forward_branch(%x: !f, %p: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  %exp = tg.node Exp "exp"(%a#1) : (!f) -> !f
  %m:2 = tg.node Merge "m"(%a#0, %exp) : (!f, !f) -> (!f, !i)
  %b:2 = tg.node Switch "b"(%m#0, %p) : (!f, !b) -> (!f, !f)
  %grad = tg.node Mul "grad"(%b#1, %exp) : (!f, !f) -> !f
  %y:2 = tg.node Merge "y"(%b#0, %grad) : (!f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @inner_branch_repeats_the_predicate
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: Exp
// CHECK-NEXT: tg.yield %exp
// CHECK-NOT: Neg
tg.function @inner_branch_repeats_the_predicate(%x: !f, %p: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  %b:2 = tg.node Switch "b"(%a#1, %p) : (!f, !b) -> (!f, !f)
  %never = tg.node Neg "never"(%b#0) : (!f) -> !f
  %exp = tg.node Exp "exp"(%b#1) : (!f) -> !f
  %m:2 = tg.node Merge "m"(%never, %exp) : (!f, !f) -> (!f, !i)
  %y:2 = tg.node Merge "y"(%a#0, %m#0) : (!f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!c = !tg.control

// CHECK-LABEL: @trigger_waits_for_a_branch
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: CheckNumerics
// CHECK: ControlTrigger
// CHECK-NEXT: Neg
tg.function @trigger_waits_for_a_branch(%x: !f, %p: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  %check, %checked = tg.node CheckNumerics "check"(%a#1) : (!f) -> (!f, !c)
  %done = tg.node ControlTrigger "trigger"() after(%checked) : () -> !c
  %y = tg.node Neg "y"(%x) after(%done) : (!f) -> !f
  tg.return %y : !f
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

tg.function @merge_of_live_inputs(%x: !f, %z: !f) -> !f {
  // expected-error @+1 {{the inputs of this Merge are not the two sides of one predicate}}
  %y:2 = tg.node Merge "y"(%x, %z) : (!f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>

tg.function @output_in_a_branch(%x: !f, %p: !b) -> !f {
  %a:2 = tg.node Switch "a"(%x, %p) : (!f, !b) -> (!f, !f)
  // expected-error @+1 {{the tensor exists only in one branch}}
  %y = tg.node Neg "y"(%a#1) : (!f) -> !f
  tg.return %y : !f
}

// -----

!f = tensor<*xf32>

tg.function @switch_without_predicate(%x: !f) -> !f {
  // expected-error @+1 {{this Switch has 1 inputs and 2 outputs, but needs 2 and 2}}
  %a:2 = tg.node Switch "a"(%x) : (!f) -> (!f, !f)
  tg.return %a#0 : !f
}

// -----

!f = tensor<*xf32>

tg.function @cycle() -> !f {
  // expected-error @+1 {{the node depends on itself: 'a' needs 'b' needs 'a'}}
  %a = tg.node Neg "a"(%b) : (!f) -> !f
  %b = tg.node Neg "b"(%a) : (!f) -> !f
  tg.return %a : !f
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @a_constant_outruns_a_branch
// CHECK: %[[ONE:.*]] = tg.node Const "one"
// CHECK: return %[[ONE]]
tg.function @a_constant_outruns_a_branch(%x: !f, %p: tensor<i1>) -> !f {
  %one = tg.node Const "one"() {value = dense<1.0> : tensor<f32>} : () -> !f
  %s:2 = tg.node Switch "s"(%x, %p) : (!f, tensor<i1>) -> (!f, !f)
  %y:2 = tg.node Merge "y"(%s#0, %one) : (!f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @a_switch_of_three_ways
// CHECK: tg.if
// CHECK: Exp
// CHECK: else
// CHECK: tg.if
// CHECK: Neg
// CHECK: else
// CHECK: Abs
tg.function @a_switch_of_three_ways(%x: !f, %index: !i) -> !f {
  %s:3 = tg.node _SwitchN "s"(%x, %index) {num_outs = 3} : (!f, !i) -> (!f, !f, !f)
  %a = tg.node Exp "a"(%s#0) : (!f) -> !f
  %b = tg.node Neg "b"(%s#1) : (!f) -> !f
  %c = tg.node Abs "c"(%s#2) : (!f) -> !f
  %y:2 = tg.node Merge "y"(%a, %b, %c) : (!f, !f, !f) -> (!f, !i)
  tg.return %y#0 : !f
}
