// RUN: graft-opt %s --graft-select-tensors | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=tg.signature
// DEFAULT: tg.function @serving_default(%arg0: tensor<?x3xf32> {tg.name = "rows"}) -> (tensor<*xf32> {tg.name = "negated"}) attributes {tg.entry}

// RUN: graft-opt %s --graft-select-tensors='signatures=check,serving_default input-shapes=rows=2x3' | FileCheck %s --check-prefix=BOTH
// BOTH: tg.function @check(%arg0: tensor<5xf32> {tg.name = "any"}) attributes {tg.entry}
// BOTH-NEXT: CheckNumerics
// BOTH-NEXT: tg.return %check.done
// BOTH: tg.function @serving_default(%arg0: tensor<2x3xf32>
// BOTH: tg.function @check_()

// An iterator, a queue and a parser state the shapes of what they give.
// RUN: graft-opt %s --graft-select-tensors='inputs=next,batch,parse:3 outputs=next,^check,batch,parse:3' | FileCheck %s --check-prefix=CUT
// CUT: (%arg0: tensor<5xf32> {{.*}}, %arg1: tensor<?x6xf32> {{.*}}, %arg2: tensor<?x7xf32> {tg.name = "parse:3"}

!f = tensor<*xf32>
!h = tensor<*x!tg.resource>
!i = tensor<*xi64>
!s = tensor<*x!tg.string>

tg.graph producer 27 {
  %x = tg.node Placeholder "x"() {dtype = f32} : () -> !f
  %y = tg.node Neg "y"(%x) : (!f) -> !f
  %iterator = tg.node IteratorV2 "iterator"() : () -> !h
  %next = tg.node IteratorGetNext "next"(%iterator) {output_shapes = [#tg.shape<5>]} : (!h) -> !f
  %check = tg.node CheckNumerics "check"(%next) : (!f) -> !f
  %queue = tg.node FIFOQueueV2 "queue"() {shapes = [#tg.shape<6>]} : () -> !h
  %batch = tg.node QueueDequeueManyV2 "batch"(%queue) : (!h) -> !f
  %records = tg.node Placeholder "records"() {dtype = !tg.string} : () -> !s
  %parse:4 = tg.node ParseExample "parse"(%records) {Nsparse = 1, dense_shapes = [#tg.shape<7>]} : (!s) -> (!i, !f, !i, !f)
}
tg.signature "check" {any = "next:0"} -> {} runs ["check"]
tg.signature "serving_default" {rows = "x:0"} -> {negated = "y:0"} shapes {rows = #tg.shape<?x3>}
tg.function @check() {
  tg.return
}
