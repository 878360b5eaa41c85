// RUN: graft-opt %s --graft-sink-list-updates | FileCheck %s

// CHECK-LABEL: @readers_come_first
// CHECK-NEXT: tg.list_read
// CHECK-NEXT: tg.list_write
// CHECK-NEXT: return
func.func @readers_come_first(%list: !tg.list, %i: tensor<i64>) -> (!tg.list, tensor<i64>) {
  %new = tg.list_write %list[%i], %i : !tg.list, tensor<i64>
  %old = tg.list_read %list[%i] : !tg.list -> tensor<i64>
  return %new, %old : !tg.list, tensor<i64>
}

// CHECK-LABEL: @unless_they_need_the_update
// CHECK-NEXT: tg.list_write
// CHECK-NEXT: tg.list_length
// CHECK-NEXT: tg.list_read
func.func @unless_they_need_the_update(%list: !tg.list, %i: tensor<i64>) -> tensor<i64> {
  %new = tg.list_write grow %list[%i], %i : !tg.list, tensor<i64>
  %n = tg.list_length %new : !tg.list
  %old = tg.list_read %list[%n] : !tg.list -> tensor<i64>
  return %old : tensor<i64>
}

// CHECK-LABEL: @a_mutable_list_keeps_its_order
// CHECK-NEXT: tg.list_write
// CHECK-NEXT: tg.list_read
func.func @a_mutable_list_keeps_its_order(%list: !tg.mutable_list, %i: tensor<i64>) -> tensor<i64> {
  %same = tg.list_write %list[%i], %i : !tg.mutable_list, tensor<i64>
  %new = tg.list_read %list[%i] : !tg.mutable_list -> tensor<i64>
  return %new : tensor<i64>
}
