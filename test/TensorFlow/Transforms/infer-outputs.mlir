// RUN: graft-opt %s --graft-select-tensors | FileCheck %s

!f = tensor<*xf32>
!b = tensor<*xi1>
!i = tensor<*xi32>

// Neither a loop's spare variable nor a stray node in its body is an output.
// CHECK: tg.function @main({{.*}}) -> (tensor<*xf32> {tg.name = "y:0"}) {
tg.graph producer 27 {
  %x = tg.node Placeholder "x"() : () -> !f
  %a.enter = tg.node Enter "a/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %a:2 = tg.node Merge "a"(%a.enter, %a.next) : (!f, !f) -> (!f, !i)
  %a.switch:2 = tg.node Switch "a/switch"(%a#0, %go) : (!f, !b) -> (!f, !f)
  %a.next = tg.node NextIteration "a/next"(%a.switch#1) : (!f) -> !f
  %a.exit = tg.node Exit "a/exit"(%a.switch#0) : (!f) -> !f
  %b.enter = tg.node Enter "b/enter"(%x) {frame_name = "loop"} : (!f) -> !f
  %b:2 = tg.node Merge "b"(%b.enter, %b.next) : (!f, !f) -> (!f, !i)
  %b.switch:2 = tg.node Switch "b/switch"(%b#0, %go) : (!f, !b) -> (!f, !f)
  %b.next = tg.node NextIteration "b/next"(%b.switch#1) : (!f) -> !f
  %b.exit = tg.node Exit "b/exit"(%b.switch#0) : (!f) -> !f
  %test = tg.node IsFinite "test"(%a#0) : (!f) -> !b
  %go = tg.node LoopCond "go"(%test) : (!b) -> !b
  %stray = tg.node Exp "stray"(%a.switch#1) : (!f) -> !f
  %y = tg.node Neg "y"(%b.exit) : (!f) -> !f
}
