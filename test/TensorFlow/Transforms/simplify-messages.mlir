// RUN: graft-opt %s --graft-simplify-messages --graft-drop-dead-nodes --split-input-file --verify-diagnostics | FileCheck %s

!f = tensor<*xf32>
!s = tensor<*x!tg.string>

// CHECK-LABEL: @an_assertion_gets_the_tensors_behind_its_text
// CHECK-NEXT: %[[BEFORE:.*]] = tg.node Const {{.*}} dense<"x is ">
// CHECK-NEXT: %[[AFTER:.*]] = tg.node Const {{.*}} dense<"!">
// CHECK-NEXT: tg.node Assert "check"(%arg0, %[[BEFORE]], %arg1, %[[AFTER]], %arg1) {T = [!tg.string, f32, !tg.string, f32]}
func.func @an_assertion_gets_the_tensors_behind_its_text(%p: tensor<i1>, %x: !f) {
  %sentence = tg.node StringFormat "sentence"(%x) {template = "x is %s!"} : (!f) -> !s
  %digits = tg.node AsString "digits"(%x) : (!f) -> !s
  "tg.node"(%p, %sentence, %digits) <{op_type = "Assert", node_name = "check", node_attrs = {}}> {tg.keep} : (tensor<i1>, !s, !s) -> ()
  return
}

// -----

!f = tensor<*xf32>
!s = tensor<*x!tg.string>

// CHECK-LABEL: @prints_go_with_what_they_show
// CHECK-NEXT: tg.node Identity "old"(%arg0)
// CHECK-NEXT: return
func.func @prints_go_with_what_they_show(%x: !f) -> !f {
  %digits = tg.node AsString "digits"(%x) : (!f) -> !s
  // expected-warning @+1 {{compiled code prints nothing, so this node and 1 more are dropped}}
  tg.node PrintV2 "new"(%digits) : (!s) -> ()
  %y = tg.node Print "old"(%x, %digits) : (!f, !s) -> !f
  return %y : !f
}
