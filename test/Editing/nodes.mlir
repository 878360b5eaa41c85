// DEFINE: %{edit} = graft-opt %s

// RUN: %{edit} --tg-reroute='old=y new=x except=q' | FileCheck %s --check-prefix=REROUTE
// REROUTE: AddV2 "a/p"(%x, %x)
// REROUTE: Mul "q"(%a_p, %y)

// RUN: %{edit} --tg-swap='first=q second=a/r:0' | FileCheck %s --check-prefix=SWAP
// SWAP: Sub "s"(%a_r, %q)

// RUN: %{edit} --tg-connect='source=a/p target=s outputs=a/p,a/p' | FileCheck %s --check-prefix=CONNECT
// CONNECT: Sub "s"(%a_p, %a_p)

// RUN: %{edit} --tg-detach='ops=@Sub(@Mul,*) control' | FileCheck %s --check-prefix=DETACH
// DETACH: Sub "s"(%geph__q_0, %a_geph__r_0) {T
// DETACH: PartitionedCall "call"(%geph__s_0)
// DETACH: Placeholder "geph__q_0"() {dtype = f32, shape = #tg.shape<2>}

// RUN: %{edit} --tg-bypass='ops=q inputs=a/p' | FileCheck %s --check-prefix=BYPASS --implicit-check-not=Mul
// BYPASS: Sub "s"(%a_p, %a_r)

// RUN: %{edit} --tg-copy-subgraph='ops=a/ source-scope=a scope=b replace=x=y' | FileCheck %s --check-prefix=COPY
// COPY: AddV2 "b/p"(%y, %y)
// COPY: Neg "b/r"(%b_p)

// RUN: %{edit} --tg-copy-subgraph='ops=x..a/r,~^q$' | FileCheck %s --check-prefix=PATHS
// PATHS: AddV2 "copy/a/p"(%copy_geph__x_0, %copy_geph__y_0)
// PATHS: Mul "copy/q"(%copy_a_p, %copy_geph__y_0)
// PATHS: Neg "copy/a/r"

// RUN: %{edit} --tg-replace='outputs=s replace=a/r=x' | FileCheck %s --check-prefix=REPLACE
// REPLACE: Sub "copy/s"(%q, %x) after(%y.done)

// RUN: %{edit} --tg-control-edges='ops=s add=x,q remove=y' | FileCheck %s --check-prefix=CONTROL
// CONTROL: %y = tg.node
// CONTROL: Sub "s"(%q, %a_r) after(%x.done, %q.done)

// RUN: %{edit} --tg-prune=outputs=a/r | FileCheck %s --check-prefix=PRUNE --implicit-check-not=tg.
// PRUNE: tg.graph
// PRUNE: tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape
// PRUNE: tg.node Placeholder "y"() {dtype = f32, shape = #tg.shape
// PRUNE: tg.node AddV2
// PRUNE: tg.node Neg

// RUN: %{edit} --tg-extract-subgraph=inputs=call/exp | FileCheck %s --check-prefix=INSIDE
// INSIDE: tg.graph
// INSIDE-NEXT: IdentityN "call"(%call_abs)
// INSIDE-NEXT: Abs "call/abs"(%call_exp)
// INSIDE-NEXT: Placeholder "call/exp"() {dtype = f32, shape = #tg.shape<2>}
// INSIDE-NOT: tg.

// RUN: %{edit} --tg-inline-calls | FileCheck %s --check-prefix=INLINE
// INLINE: Exp "call/exp"(%s)
// INLINE: tg.signature

// RUN: %{edit} --tg-bypass='function=f ops=exp' | FileCheck %s --check-prefix=FUNCTION
// FUNCTION: tg.function @f(%[[V:.*]]: tensor
// FUNCTION-NEXT: Abs "abs"(%[[V]])

// RUN: not %{edit} --tg-reroute='old=x new=s' 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: the edit would make a cycle: 'a/p' -> 'q' -> 's' -> 'a/p'
// RUN: not %{edit} --tg-bypass=ops=q 2>&1 | FileCheck %s --check-prefix=PORTS
// PORTS: cannot pair the 2 tensor(s) ['a/p:0', 'y:0'] with the 1 tensor(s) ['q:0']
// RUN: not %{edit} --tg-prune=outputs=cal 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: there is no op 'cal'; did you mean 'call'
// RUN: not %{edit} --tg-detach='ops=@Sub(*;' 2>&1 | FileCheck %s --check-prefix=PATTERN
// PATTERN: cannot read '@Sub(*;'

!t = tensor<*xf32>
tg.graph producer 2129 {
  %x = tg.node Placeholder "x"() {dtype = f32, shape = #tg.shape<2>} : () -> !t
  %y, %y.done = tg.node Placeholder "y"() {dtype = f32, shape = #tg.shape<2>} : () -> (!t, !tg.control)
  %p = tg.node AddV2 "a/p"(%x, %y) {T = f32} : (!t, !t) -> !t
  %q = tg.node Mul "q"(%p, %y) {T = f32} : (!t, !t) -> !t
  %r = tg.node Neg "a/r"(%p) {T = f32} : (!t) -> !t
  %s = tg.node Sub "s"(%q, %r) after(%y.done) {T = f32} : (!t, !t) -> !t
  %call = tg.node PartitionedCall "call"(%s) {Tin = [f32], Tout = [f32], f = #tg.func<@f>} : (!t) -> !t
}
tg.signature "serving_default" {x = "x:0", y = "y:0"} -> {z = "call:0"}
tg.function @f(%v: !t {tg.name = "v"}) -> (!t {tg.name = "out"}) {
  %exp = tg.node Exp "exp"(%v) {T = f32} : (!t) -> !t
  %abs = tg.node Abs "abs"(%exp) {T = f32} : (!t) -> !t
  tg.return %abs : !t
}
