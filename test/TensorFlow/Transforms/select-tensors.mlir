// RUN: graft-opt %s --graft-select-tensors | FileCheck %s --check-prefix=INFERRED
// RUN: graft-opt %s --graft-select-tensors='inputs=old:0,x outputs=sum,x input-shapes=old=2x?' | FileCheck %s --check-prefix=CHOSEN
// RUN: graft-opt %s --graft-select-tensors='inputs=dense/neg,custom,old outputs=sum:0,abs' | FileCheck %s --check-prefix=INNER
// RUN: graft-opt %s --graft-select-tensors='outputs=v' | FileCheck %s --check-prefix=REF

// DEFINE: %{options} =
// DEFINE: %{prefix} =
// DEFINE: %{refuse} = not graft-opt %s --graft-select-tensors='%{options}' 2>&1 | FileCheck %s --check-prefix=%{prefix}

// REDEFINE: %{options} = outputs=neg
// REDEFINE: %{prefix} = UNKNOWN
// RUN: %{refuse}
// UNKNOWN: --outputs names 'neg', but the graph has no node 'neg'; did you mean 'dense/neg'?

// REDEFINE: %{options} = outputs=sum:1
// REDEFINE: %{prefix} = PORT
// RUN: %{refuse}
// PORT: --outputs names 'sum:1', but this AddV2 has 1 outputs

// REDEFINE: %{options} = inputs=x outputs=sum
// REDEFINE: %{prefix} = UNFED
// RUN: %{refuse}
// UNFED: error: the outputs need this placeholder; add it to --inputs

// REDEFINE: %{options} = inputs=x,x:0
// REDEFINE: %{prefix} = TWICE
// RUN: %{refuse}
// TWICE: --inputs names 'x:0' twice

// REDEFINE: %{options} = outputs=path
// REDEFINE: %{prefix} = STRING
// RUN: %{refuse}
// STRING: the input 'path:0' holds '!tg.string', and only numbers can be fed

// REDEFINE: %{options} = input-shapes=x=2x4
// REDEFINE: %{prefix} = MISFIT
// RUN: %{refuse}
// MISFIT: makes 'x:0' a 'tensor<2x4xf32>', but the graph declares 'tensor<?x3xf32>'

// REDEFINE: %{options} = input-shapes=x=-1x3
// REDEFINE: %{prefix} = SYNTAX
// RUN: %{refuse}
// SYNTAX: cannot read --input-shape=x=-1x3; write NAME=1x?x3 or NAME=scalar

// REDEFINE: %{options} = input-shapes=sum=scalar
// REDEFINE: %{prefix} = NOT-INPUT
// RUN: %{refuse}
// NOT-INPUT: --input-shape names 'sum:0', which is not an input

// At this version an empty shape means any rank.
// INFERRED: tg.function @main(%{{.*}}: tensor<?x3xf32> {tg.name = "x:0"}, %{{.*}}: tensor<*xf32> {tg.name = "old:0"})
// INFERRED-SAME: -> (tensor<*xf32> {tg.name = "sum:0"}, tensor<*xf64> {tg.name = "abs:0"})
// INFERRED-NOT: "save"
// INFERRED: tg.node CheckNumerics "check"
// INFERRED-NOT: "save"

// CHOSEN: tg.function @main(%[[OLD:.*]]: tensor<2x?xf32> {tg.name = "old:0"}, %[[X:.*]]: tensor<?x3xf32> {tg.name = "x:0"})
// CHOSEN-NEXT: tg.node Neg "dense/neg"(%[[X]]) {
// CHOSEN-NEXT: tg.node CheckNumerics
// CHOSEN-NEXT: tg.node AddV2 "sum"(%dense_neg, %[[OLD]]) after(%check.done)
// CHOSEN-NEXT: tg.return %sum, %[[X]]

// The shape comes from _output_shapes, and a custom op's type from its user.
// INNER: tg.function @main(%{{.*}}: tensor<5x3xf32> {tg.name = "dense/neg:0"}, %{{.*}}: tensor<*xf64> {tg.name = "custom:0"}
// INNER-NEXT: tg.node CheckNumerics

// REF: %[[READ:.*]] = tg.node Identity "v:0"(%v)
// REF-NEXT: tg.return %[[READ]] : tensor<*xf32>

tg.graph producer 21 {
  %x, %x.done = tg.node Placeholder "x"() {shape = #tg.shape<?x3>} : () -> (tensor<*xf32>, !tg.control)
  %old = tg.node Placeholder "old"() {shape = #tg.shape<>} : () -> tensor<*xf32>
  %neg = tg.node Neg "dense/neg"(%x) after(%x.done) {_output_shapes = [#tg.shape<5x3>]} : (tensor<*xf32>) -> tensor<*xf32>
  %check, %check.done = tg.node CheckNumerics "check"(%neg) : (tensor<*xf32>) -> (tensor<*xf32>, !tg.control)
  %sum = tg.node AddV2 "sum"(%neg, %old) after(%check.done) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %custom = tg.node MyOp "custom"() : () -> tensor<*x!tg.unknown>
  %abs = tg.node Abs "abs"(%custom) {T = f64} : (tensor<*x!tg.unknown>) -> tensor<*xf64>
  %v = tg.node VariableV2 "v"() : () -> tensor<*x!tg.ref<f32>>
  %path = tg.node Placeholder "path"() : () -> tensor<*x!tg.string>
  tg.node SaveV2 "save"(%path, %v) : (tensor<*x!tg.string>, tensor<*x!tg.ref<f32>>) -> ()
}
