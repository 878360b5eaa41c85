// RUN: graft-opt %s --split-input-file --verify-diagnostics --graft-raise-dataflow | FileCheck %s

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @constants_are_captured_and_exits_optional
// CHECK-NEXT: %[[R:.*]]:2 = tg.while (%[[A:[a-z0-9]*]] = %arg0 : tensor<*xf32>, %[[B:[a-z0-9]*]] = %arg0
// CHECK-NEXT: %[[GO:.*]] = tg.node IsFinite "go/test"(%[[A]])
// CHECK-NEXT: tg.condition %[[GO]]
// CHECK-NEXT: } do {
// CHECK-NEXT: %mul = tg.node Mul "mul"(%[[A]], %arg1)
// CHECK-NEXT: tg.yield %mul, %[[A]]
// CHECK: return %[[R]]#1
tg.function @constants_are_captured_and_exits_optional(%x: !f, %k: !f) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%mul) : (!f) -> !f
  %b.enter = tg.node Enter "b/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %b:2 = tg.node Merge "b"(%b.enter, %b.next) : (!f, !f) -> (!f, !i)
  %b.switch:2 = tg.node Switch "b/switch"(%b#0, %go) : (!f, !b) -> (!f, !f)
  %b.next = tg.node NextIteration "b/next"(%a.switch#1) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  %k.enter = tg.node Enter "k"(%k) {frame_name = "loop", is_constant = true} : (!f) -> !f
  %mul = tg.node Mul "mul"(%a.switch#1, %k.enter) : (!f, !f) -> !f
  %b.exit = tg.node Exit "b/exit"(%b.switch#0) : (!f) -> !f
  tg.return %b.exit : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @loop_in_branch_in_loop
// CHECK-NEXT: tg.while (%[[A:[a-z0-9]*]] = %arg0
// CHECK: } do {
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: %[[INNER:.*]] = tg.while (%{{.*}} = %[[A]]
// CHECK: Exp
// CHECK: tg.yield %[[INNER]]
// CHECK-NEXT: } else {
// CHECK-NEXT: tg.yield %[[A]]
tg.function @loop_in_branch_in_loop(%x: !f, %p: !b) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "outer"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%m#0) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  %p.enter = tg.node Enter "p"(%p) {frame_name = "outer", is_constant = true} : (!b) -> !b
  %s:2 = tg.node Switch "s"(%a.switch#1, %p.enter) : (!f, !b) -> (!f, !f)
  %b.enter = tg.node Enter "b/enter"(%s#1) {frame_name = "inner"} : (!f) -> !f
  %b:2 = tg.node Merge "b"(%b.enter, %b.next) : (!f, !f) -> (!f, !i)
  %b.switch:2 = tg.node Switch "b/switch"(%b#0, %more) : (!f, !b) -> (!f, !f)
  %b.next = tg.node NextIteration "b/next"(%exp) : (!f) -> !f
  %more.test = tg.node IsFinite "more/test"(%b#0) : (!f) -> !b
  %more = tg.node LoopCond "more"(%more.test) : (!b) -> !b
  %exp = tg.node Exp "exp"(%b.switch#1) : (!f) -> !f
  %b.exit = tg.node Exit "b/exit"(%b.switch#0) : (!f) -> !f
  %m:2 = tg.node Merge "m"(%s#0, %b.exit) : (!f, !f) -> (!f, !i)
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  tg.return %a.exit : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @loop_knows_the_branch_that_it_is_in
// CHECK-NEXT: tg.if %arg1
// CHECK-NEXT: tg.while (%[[A:[a-z0-9]*]] = %arg0
// CHECK: } do {
// CHECK-NEXT: Exp "exp"(%[[A]])
tg.function @loop_knows_the_branch_that_it_is_in(%x: !f, %p: !b) -> !f {
  %s:2 = tg.node Switch "s"(%x, %p) : (!f, !b) -> (!f, !f)
  %a.enter = tg.node Enter "a/enter"(%s#1) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%exp) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  %p.enter = tg.node Enter "p"(%p) {frame_name = "loop", is_constant = true} : (!b) -> !b
  %again:2 = tg.node Switch "again"(%a.switch#1, %p.enter) : (!f, !b) -> (!f, !f)
  %exp = tg.node Exp "exp"(%again#1) : (!f) -> !f
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  %m:2 = tg.node Merge "m"(%s#0, %a.exit) : (!f, !f) -> (!f, !i)
  tg.return %m#0 : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// CHECK-LABEL: @body_repeats_what_it_needs_of_the_condition
// CHECK-NEXT: tg.while (%[[A:[a-z0-9]*]] =
// CHECK-NEXT: Exp "exp"(%[[A]])
// CHECK: } do {
// CHECK-NEXT: %[[EXP:.*]] = tg.node Exp "exp"(%[[A]])
// CHECK-NEXT: Mul "mul"(%[[A]], %[[EXP]])
tg.function @body_repeats_what_it_needs_of_the_condition(%x: !f) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%mul) : (!f) -> !f
  %exp = tg.node Exp "exp"(%a#0) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%exp) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  %mul = tg.node Mul "mul"(%a.switch#1, %exp) : (!f, !f) -> !f
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  tg.return %a.exit : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

tg.function @body_cannot_repeat_a_random_draw(%x: !f) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%mul) : (!f) -> !f
  // expected-error @+1 {{the body of the loop 'loop' uses this stateful node of its condition}}
  %draw = tg.node RandomShuffle "draw"(%a#0) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%draw) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  %mul = tg.node Mul "mul"(%a.switch#1, %draw) : (!f, !f) -> !f
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  tg.return %a.exit : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

tg.function @output_inside_loop(%x: !f) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%exp) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  // expected-error @+1 {{the tensor is in the loop 'loop', so it cannot be an output}}
  %exp = tg.node Exp "exp"(%a.switch#1) : (!f) -> !f
  tg.return %exp : !f
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// expected-note @+1 {{this is the input}}
tg.function @input_skips_its_enter(%x: !f) -> !f {
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%mul) : (!f) -> !f
  %go.test = tg.node IsFinite "go/test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%go.test) : (!b) -> !b
  // expected-error @+1 {{the node runs in the loop 'loop', but has an input outside any loop}}
  %mul = tg.node Mul "mul"(%a.switch#1, %x) : (!f, !f) -> !f
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  tg.return %a.exit : !f
}

// -----

!f = tensor<*xf32>

tg.function @exit_without_switch(%x: !f) -> !f {
  %enter = tg.node Enter "enter"(%x) {frame_name = "loop"} : (!f) -> !f
  // expected-error @+2 {{the loop 'loop' is malformed: this Exit must take the false output}}
  // expected-note @+1 {{the form that tf.while_loop gives}}
  %exit = tg.node Exit "exit"(%enter) : (!f) -> !f
  tg.return %exit : !f
}

// -----

!f = tensor<*xf32>

tg.function @exit_without_enter(%x: !f) -> !f {
  // expected-error @+1 {{this Exit is in no loop}}
  %exit = tg.node Exit "exit"(%x) : (!f) -> !f
  tg.return %exit : !f
}
