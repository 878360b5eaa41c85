// RUN: graft-opt %s --split-input-file --graft-drop-dead-nodes | FileCheck %s --implicit-check-not=tg.keep --implicit-check-not=dead

!f = tensor<*xf32>

// CHECK-LABEL: @marked_nodes_stay_with_their_inputs
// CHECK-NEXT: Neg
// CHECK-NEXT: CheckNumerics
// CHECK-NEXT: return
func.func @marked_nodes_stay_with_their_inputs(%x: !f) {
  %dead = tg.node Exp "dead"(%x) : (!f) -> !f
  %neg = tg.node Neg "neg"(%x) : (!f) -> !f
  %check = tg.node CheckNumerics "check"(%neg) : (!f) -> !f
  %copy = tg.node Identity "copy"(%check) attributes {tg.keep} : (!f) -> !f
  tg.node NoOp "group"() attributes {tg.keep} : () -> ()
  return
}

// -----

!f = tensor<*xf32>
!b = tensor<*xi1>

// CHECK-LABEL: @branch_stays_for_its_check_alone
// CHECK-NEXT: tg.if %arg1 : tensor<*xi1> {
// CHECK-NEXT: Assert
// CHECK-NEXT: tg.yield{{$}}
// CHECK-NOT: tg.while
func.func @branch_stays_for_its_check_alone(%x: !f, %p: !b) {
  %y = tg.if %p : !b -> !f {
    tg.node Assert "check"(%p) attributes {tg.keep} : (!b) -> ()
    %dead = tg.node Exp "dead"(%x) : (!f) -> !f
    tg.yield %dead : !f
  } else {
    tg.yield %x : !f
  }
  %z = tg.while (%v = %y : !f) {
    tg.condition %p : !b
  } do {
    tg.yield %v : !f
  }
  return
}
