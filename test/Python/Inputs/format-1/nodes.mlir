// Every op, type and attribute of an imported graph.

tg.graph producer 2129 {
  %x = tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape<?>} : () -> tensor<*xf32>
  %w = tg.node Const "w"() {dtype = f32, value = dense_resource<w> : tensor<2xf32>} : () -> tensor<*xf32>
  %start = tg.node NoOp "start"() : () -> !tg.control
  %p = tg.node Mul "p"(%x, %w) after(%start) on "/cpu:0" {T = f32}
      : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %y = tg.node PartitionedCall "y"(%p) {Tin = [f32], Tout = [f32], f = #tg.func<@negate, {T = f32}>}
      : (tensor<*xf32>) -> tensor<*xf32>
  %other:5 = tg.node Custom "other"() {any = #tg.shape<*>, flag = true, list = [1, 2], none, rate = 0.5 : f32,
                                       text = dense<"a"> : tensor<!tg.string>}
      : () -> (tensor<*x!tg.string>, tensor<*x!tg.resource>, tensor<*x!tg.variant>,
               tensor<*x!tg.ref<f32>>, tensor<*x!tg.quantized<ui8>>)
} residue dense<[34, 3, 8, -47, 16]> : tensor<5xi8>

tg.signature "serving_default" {x = "x:0"} -> {y = "y:0"} shapes {x = #tg.shape<2>} runs ["start"]

tg.function @negate(%x: tensor<*x!tg.unknown> {tg.name = "x"}) -> (tensor<*x!tg.unknown> {tg.name = "y"}) {
  %y = tg.node Neg "y"(%x) {T = #tg.parameter<"T">} : (tensor<*x!tg.unknown>) -> tensor<*x!tg.unknown>
  %done = tg.node NoOp "done"() : () -> !tg.control
  tg.return %y, %done : tensor<*x!tg.unknown>, !tg.control
}

{-# dialect_resources: { builtin: { w: "0x040000000000004000004040" } } #-}
