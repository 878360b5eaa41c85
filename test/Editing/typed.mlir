// DEFINE: %{edit} = graft-opt %s --mlir-print-debuginfo --mlir-print-local-scope

// A loop's captured value is swapped for one that comes later, and moves ahead.
// RUN: %{edit} --tg-reroute='old=a new=late only=scaled' | FileCheck %s --check-prefix=CAPTURE
// CAPTURE: %[[LATE:.*]] = tg.sin
// CAPTURE: tg.while
// CAPTURE: tg.mul %{{.*}}, %[[LATE]]

// RUN: %{edit} --tg-swap='first=a second=b only=total' | FileCheck %s --check-prefix=SWAP
// SWAP: %[[A:.*]] = tg.exp
// SWAP: %[[B:.*]] = tg.abs
// SWAP: tg.sub %[[B]], %[[A]]

// RUN: %{edit} --tg-bypass='ops=scaled inputs=loop/body:0' | FileCheck %s --check-prefix=BYPASS --implicit-check-not=tg.mul
// BYPASS: tg.while (%[[V:.*]] = %{{.*}} :
// BYPASS: tg.yield %[[V]]

// What is looser is checked, and what is sharper sharpens what follows.
// RUN: %{edit} --tg-reroute='old=x new=any only=a' | FileCheck %s --check-prefix=LOOSER
// LOOSER: %[[SURE:.*]] = tg.ensure_shape %arg2 : tensor<?xf32> to tensor<2xf32>
// LOOSER: tg.exp %[[SURE]]
// RUN: %{edit} --tg-reroute='old=any new=x' | FileCheck %s --check-prefix=SHARPER
// SHARPER: -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
// SHARPER: tg.cos %arg0 : tensor<2xf32>

// RUN: %{edit} --tg-copy-subgraph='ops=loop replace=a=b' | FileCheck %s --check-prefix=COPY
// COPY: %[[B:.*]] = tg.abs
// COPY: tg.mul %{{.*}}, %[[B]] {{.*}}loc("copy/scaled")

// RUN: %{edit} --tg-replace='outputs=loop replace=x=late' | FileCheck %s --check-prefix=REPLACE
// REPLACE: %[[LATE:.*]] = tg.sin
// REPLACE: %[[A:.*]] = tg.exp %[[LATE]]
// REPLACE: tg.mul %{{.*}}, %[[A]] {{.*}}loc("copy/scaled")

// RUN: %{edit} --tg-replace='outputs=b replace=x=any' | FileCheck %s --check-prefix=CHECKED
// CHECKED: %[[SURE:.*]] = tg.ensure_shape %arg2
// CHECKED: tg.abs %[[SURE]] : tensor<2xf32> loc("copy/b")

// RUN: %{edit} --tg-detach='ops=b side=outputs' | FileCheck %s --check-prefix=DETACH
// DETACH: %arg3: tensor<2xf32> {tg.name = "geph__b_0"}
// DETACH: tg.sub %{{.*}}, %arg3

// RUN: %{edit} --tg-extract-subgraph='inputs=a outputs=total' | FileCheck %s --check-prefix=EXTRACT
// EXTRACT: @main(%arg0: tensor<2xf32> {tg.name = "x"} {{[^%]*}}, %arg1: tensor<2xf32> {tg.name = "a:0"} {{[^%]*}}) -> (tensor<2xf32> {tg.name = "total:0"})
// EXTRACT-NEXT: tg.abs %arg0
// EXTRACT-NEXT: tg.sub %arg1
// EXTRACT-NEXT: return

// RUN: not %{edit} --tg-reroute='old=b new=scaled' 2>&1 | FileCheck %s --check-prefix=ESCAPE
// ESCAPE: an edge out of the while 'loop': 'scaled:0' -> 'total'
// RUN: not %{edit} --tg-reroute='old=a new=loop only=scaled' 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: a cycle: 'loop' -> 'loop'
// RUN: not %{edit} --tg-swap='first=x second=go' 2>&1 | FileCheck %s --check-prefix=DTYPE
// DTYPE: 'x' is float32[2] and 'go' is bool[]
// RUN: not %{edit} --tg-control-edges='ops=a add=b' 2>&1 | FileCheck %s --check-prefix=CONTROL
// CONTROL: typed ops run in order

!t = tensor<2xf32>
func.func @main(%x: !t {tg.name = "x"}, %go: tensor<i1> {tg.name = "go"},
                %any: tensor<?xf32> {tg.name = "any"}) -> (!t, !t, !t, tensor<?xf32>) {
  %a = tg.exp %x : !t loc("a")
  %b = tg.abs %x : !t loc("b")
  %loop = tg.while (%v = %x : !t) {
    tg.condition %go : tensor<i1>
  } do {
    %scaled = tg.mul %v, %a : !t loc("scaled")
    tg.yield %scaled : !t
  } loc("loop")
  %total = tg.sub %a, %b : !t loc("total")
  %late = tg.sin %x : !t loc("late")
  %wave = tg.cos %any : tensor<?xf32> loc("wave")
  return %loop, %total, %late, %wave : !t, !t, !t, tensor<?xf32>
}
