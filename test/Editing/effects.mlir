// RUN: not graft-opt %s --tg-reroute='old=x new=second' 2>&1 | FileCheck %s

// CHECK: loc("second"): the edit would run this ahead of 'first'
func.func @main(%x: tensor<i64> {tg.name = "x"}, %n: tensor<i64>) -> (tensor<i64>, tensor<i64>) {
  %a, %seed = tg.draw %x from "noise" loc("first")
  %b, %same = tg.draw %n from "noise" loc("second")
  return %a, %b : tensor<i64>, tensor<i64>
}
