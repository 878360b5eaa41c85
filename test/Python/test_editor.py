"""graft.editor on small graphs. EndToEnd/test_editing.py checks the values."""

import collections
import contextlib
import inspect
import re
from types import SimpleNamespace

import numpy as np
import pytest
from small_graphs import add_loop, apply, constant, placeholder

import graft
import graft.editor as ge


@pytest.fixture
def g():
    """p = x + y, q = p * y, r = -p, s = q - r."""
    graph = graft.Graph()
    x, y = placeholder(graph, "x", (2,)), placeholder(graph, "y", (2,))
    p = apply("AddV2", x, y, name="p")
    q, r = apply("Mul", p, y, name="q"), apply("Neg", p, name="r")
    return SimpleNamespace(graph=graph, x=x, y=y, p=p, q=q, r=r, s=apply("Sub", q, r, name="s"))


def names(elements):
    return " ".join(each.name.removesuffix(":0") for each in elements)


def reads(tensor):
    return names(tensor.op.inputs)


def ports(view):
    return names(view.inputs), names(view.outputs)


@contextlib.contextmanager
def refused(graph, message, error=ValueError):
    before = graph._write("pb")
    with pytest.raises(error, match=message):
        yield
    assert graph._write("pb") == before


def test_older_spellings_and_submodules():
    assert ge.reroute.swap is ge.swap is ge.reroute.swap_ios
    assert (ge.matcher, ge.sgv, ge.ts) == (ge.match.OpMatcher, ge.make_view, ge.select.select_ts)
    assert all(hasattr(ge, name) for name in ge.__all__)
    assert list(inspect.signature(ge.reroute_b2a_ts).parameters)[2:] == [
        "can_modify",
        "cannot_modify",
    ]


def test_lists(g):
    assert names(ge.make_list_of_op([g.p.op, g.x, g.p.op], ignore_ts=True)) == "p p"
    assert names(ge.make_list_of_t([g.p, 3, g.p.op], check_graph=False)) == "p"
    assert names(ge.get_tensors(g.graph)) == "x y p q r s"
    assert names(ge.get_consuming_ops([g.p, g.y])) == "q r p"
    for bad in [g.x, "p", [g.p.op, 1]]:
        with pytest.raises(TypeError):
            ge.make_list_of_op(bad)
    with pytest.raises(TypeError):
        ge.get_generating_ops(g.graph)
    with pytest.raises(ValueError, match="different graphs"):
        ge.make_list_of_t([g.x, placeholder(graft.Graph(), "z")])


def test_placeholders(g):
    split = g.graph.create_op("Unpack", [g.x], {"num": 2}, "enc/split").outputs[1]
    made = ge.make_placeholder_from_tensor(split)
    assert (made.name, made.shape, made.graph) == ("enc/geph__split_1:0", (), g.graph)
    assert ge.placeholder_name(made, "") == "geph__split_1"
    assert ge.placeholder_name(scope="a") == "a/geph"
    with graft.Graph().as_default() as other:
        assert ge.ph(np.int32, (None,)).graph is ge.make_placeholder_from_tensor(g.x).graph is other


def test_selecting(g):
    for name in ["a.b", "a.b/c", "a.bc", "axb"]:
        constant(g.graph, 0, name=f"{name}/")
    assert names(ge.get_name_scope_ops(g.graph, "a.b/")) == "a.b a.b/c"
    assert names(ge.filter_ts([g.q.op, g.p.op], True)) == "p y x q"
    assert names(ge.select_ops("^[qp]", g.x.op, g.y, "(?#ts)r", "q", graph=g.graph)) == "p q x"
    assert names(ge.select_ts(re.compile("(?#ts)r:0"), "s", graph=g.graph)) == "r s"
    assert names(ge.select_ops("p", "(?#ops)q", graph=g.graph, restrict_ops_regex=True)) == "q"
    assert list(map(names, ge.select_ops_and_ts("p", "(?#ts)q", graph=g.graph))) == ["p", "q"]
    assert list(map(names, ge.compute_boundary_ts([g.p.op, g.q.op]))) == ["x y", "p q", "p"]
    assert names(ge.get_ops_ios(g.p.op)) == "x y q r"
    assert (
        names(ge.get_within_boundary_ops(g.graph, g.s.op, [g.p.op], inclusive=False)) == "y q r s"
    )
    for bad in [lambda: ge.select_ops("p"), lambda: ge.select_ops(g.p.op, colour=1)]:
        with pytest.raises(ValueError):
            bad()


def test_walks(g):
    forward, backward = ge.get_forward_walk_ops, ge.get_backward_walk_ops
    assert names(forward(g.y.op)) == "y p q r s"
    assert names(forward(g.y, inclusive=False)) == "r s"
    assert names(backward(g.s, stop_at_ts=[g.q])) == "s r p x y"
    assert names(backward(g.s.op, within_ops=[g.s.op, g.q.op, g.y.op])) == "s q y"
    assert names(forward(g.x.op, within_ops_fn=lambda op: op.type != "Neg")) == "x p q s"
    assert names(ge.get_walks_intersection_ops(g.x, g.r)) == "p r"
    assert names(ge.get_walks_union_ops([g.r.op], [g.p.op], backward_inclusive=False)) == "r s x y"
    assert forward([]) == []
    late = constant(g.graph, 0, name="late").op
    ge.add_control_inputs(late, g.s.op)
    assert names(forward(g.s.op)) == "s"
    assert names(forward(g.s.op, control_outputs=ge.ControlOutputs(g.graph))) == "s late"
    assert names(backward(late, control_inputs=True)[:2]) == "late s"
    with pytest.raises(ZeroDivisionError):
        forward(g.x, within_ops_fn=lambda op: 1 / 0)


def test_callback_cannot_delete_what_the_walk_holds(g):
    with refused(g.graph, "a filter or a handler cannot delete ops"):
        ge.get_forward_walk_ops(g.q.op, within_ops_fn=g.graph.delete)


def test_ports_of_views(g):
    p, q, r = g.p.op, g.q.op, g.r.op
    assert ports(ge.sgv(p, q)) == ("x y", "p q")
    assert ports(ge.sgv(q, p)) == ("y x", "q p")
    assert ports(ge.sgv(p, q, r)) == ("x y", "q r")
    assert ports(ge.sgv(q, g.x)) == ("p y x", "q x")
    assert ports(ge.sgv(q, g.y)) == ("p y", "q")
    assert ports(ge.sgv(g.x)) == ("x", "x")
    assert not ge.sgv() and ge.sgv().graph is None


def test_remapping(g):
    view = ge.sgv(g.p.op, g.q.op, g.s)
    assert ge.sgv(view) is view
    narrow = view.remap([g.y, 0], [1, 1])
    assert (ports(narrow), ports(view)) == (("y x", "q q"), ("x y s", "p q s"))
    assert ports(narrow.remap_outputs_make_unique().remap_default(True, False)) == ("x y s", "q")
    assert names(view.remap_outputs_to_consumers().outputs) == "p p q"
    assert names(view.remap([], [0]).remove_unused_ops().ops) == "p"
    assert (names(view.consumers()), names(view.connected_inputs)) == ("r s", "x y")
    assert "s:0 *" in str(view)
    assert view.inputs + view.outputs[:1] == [g.x, g.y, g.s, g.p]
    for bad in [[0, 0], [-1], [3], [g.r]]:
        with pytest.raises(ValueError):
            view.remap_inputs(bad)


def test_swap_moves_each_input_once(g):
    assert ge.swap_ts([g.q], [g.r]) == 2
    assert reads(g.s) == "r q"
    assert ge.reroute_ts(g.x, g.y, can_modify=[g.p.op, g.q.op], cannot_modify=g.q.op) == 1
    assert (reads(g.p), reads(g.q)) == ("x x", "p y")
    assert ge.reroute_ts(g.y, g.x, can_modify=[]) == 0
    assert ge.reroute_b2a_ts(g.x, g.y) == 2


def test_rerouting_views(g):
    a, b = apply("Abs", g.x, name="a"), apply("Exp", g.y, name="b")
    after_a, after_b = apply("Sin", a), apply("Cos", b)
    first, second = ge.sgv(a.op), ge.sgv(b.op)
    assert ge.swap_ios(first, second) == (first, second)
    assert [reads(each) for each in (a, b, after_a, after_b, g.p)] == ["y", "x", "b", "a", "x y"]
    assert (ports(first), ports(second)) == (("y", "a"), ("x", "b"))
    ge.reroute_ios(first, second)
    assert [reads(each) for each in (b, after_a, after_b)] == ["y", "a", "a"]


def test_rerouted_passthrough_follows_its_input(g):
    view = ge.sgv(g.y)
    ge.reroute_inputs(ge.sgv(g.x), view)
    assert (ports(view), names(view.passthroughs), reads(g.q)) == (("x", "x"), "x", "p x")


def test_mismatch_names_both_tensors_and_changes_nothing(g):
    count = placeholder(g.graph, "count", (2,), np.int32)
    wide = apply("Neg", placeholder(g.graph, "z", (3,)), name="wide")
    with refused(g.graph, r"'count:0' is int32\[2\] and 'y:0' is float32\[2\].*dtypes"):
        ge.reroute_ts([g.y, count], [g.x, g.y])
    with refused(g.graph, r"'wide:0' is float32\[3\] and 'r:0' is float32\[2\].*shapes"):
        ge.swap_outputs(wide.op, g.r.op)
    with refused(g.graph, r"2 tensor\(s\) \['x:0', 'y:0'\] with the 1 tensor\(s\) \['p:0'\]"):
        ge.bypass(g.p.op)
    view = ge.sgv(g.r.op)
    with refused(g.graph, "cannot pair"):
        ge.reroute_ios(g.q.op, view)
    with refused(g.graph, "'r:0'.*'p:0', 'y:0'"):
        ge.connect(view, g.q.op, disconnect_first=True)
    with refused(g.graph, "another graph"):
        ge.reroute_ts(g.x, placeholder(graft.Graph(), "other"))
    assert ports(view) == ("p", "r")


def test_cycle_is_refused_with_its_path(g):
    with refused(g.graph, "cycle: 'p' -> '[qr]' -> 's' -> 'p'"):
        ge.reroute_ts(g.s, g.x)
    with refused(g.graph, "cycle: 'p' -> 'r' -> 'p'"):
        ge.add_control_inputs(g.p.op, g.r.op)
    inserted = apply("Abs", g.p, name="f")
    with refused(g.graph, "cycle: 'f' -> 'f'"):
        ge.reroute_ts(inserted, g.p)
    assert ge.reroute_ts(inserted, g.p, cannot_modify=inserted.op) == 2


def test_cycles_agree_with_a_search():
    """Random edits, so that the order that the editor keeps is put under strain."""
    random = np.random.default_rng(0)
    graph = graft.Graph()
    tensors = [placeholder(graph, "x", (2,))]
    refusals = 0
    for step in range(600):
        first, second = (tensors[i] for i in random.integers(len(tensors), size=2))
        if step % 8 == 0 or not first.op.inputs:
            tensors.append(apply("AddV2", first, second))
        elif first.op in ge.get_backward_walk_ops(second):
            refusals += 1
            with pytest.raises(ValueError, match="cycle"):
                first.op.set_input(step % 2, second)
        else:
            first.op.set_input(step % 2, second)
    assert 50 < refusals < 450


def test_edges_stay_in_their_loop(g):
    after = apply("Abs", add_loop(g.x, lambda v: apply("Neg", v)), name="after")
    step = g.graph.get_tensor_by_name("loop/Neg:0")
    with refused(g.graph, "from outside any loop to the loop 'loop': 'y' -> 'loop/Neg'"):
        step.op.set_input(0, g.y)
    with refused(g.graph, "from the loop 'loop' to outside any loop: 'loop/Neg' -> 'after'"):
        ge.reroute_ts(step, after.op.inputs[0])
    with refused(g.graph, "to the loop 'loop'"):
        ge.detach_inputs(step.op)
    with refused(g.graph, "to the loop 'loop'"):
        apply("AddV2", step, g.y)
    assert ge.bypass(step.op)[1] == []
    assert reads(g.graph.get_tensor_by_name("loop/NextIteration:0")) == "loop/Identity"


def test_shapes_are_inferred_again(g):
    loose = placeholder(g.graph, "loose", (None,))
    opaque = g.graph.create_op("Custom", [apply("Neg", loose)], dtypes=[np.float32]).outputs[0]
    doubled = apply("ConcatV2", loose, loose, constant(g.graph, 0, np.int32))
    opaque.set_shape([7])
    assert (doubled.shape, opaque.shape) == ((None,), (7,))
    ge.reroute_ts(g.x, loose)
    assert (doubled.shape, opaque.shape) == ((4,), None)
    assert "_output_shapes" not in opaque.op.attr_names


def test_shapes_change_far_downstream():
    graph = graft.Graph()
    y = x = placeholder(graph, "x", (None,))
    for _ in range(200):
        y = apply("Neg", y)
    assert y.shape == (None,)
    ge.reroute_ts(placeholder(graph, "z", (5,)), x)
    assert y.shape == (5,)


def test_detaching(g):
    view = ge.sgv(g.q.op, g.p.op)
    ge.add_control_inputs(g.q.op, [g.r.op, g.p.op])
    ge.add_control_inputs(g.s.op, g.p.op)
    same, inputs, outputs = ge.detach(view, control_ios=ge.ControlOutputs(g.graph))
    assert same is view
    assert (names(inputs), names(outputs)) == ("geph__y_0 geph__x_0", "geph__q_0 geph__p_0")
    assert (inputs[0].shape, view.connected_inputs) == (None, inputs)
    assert (reads(g.r), reads(g.s), reads(g.q)) == ("geph__p_0", "geph__q_0 r", "p geph__y_0")
    assert (g.q.op.control_inputs, g.s.op.control_inputs) == ([g.p.op], [])
    with refused(g.graph, "is a control input already"):
        ge.add_control_inputs(g.q.op, [g.x.op, g.p.op])
    with refused(g.graph, "is not a control input"):
        ge.remove_control_inputs(g.q.op, [g.p.op, g.x.op])


def test_connect_changes_only_the_target(g):
    target = ge.sgv(g.r.op)
    ge.connect(g.y.op, target)
    assert (reads(g.r), reads(g.q), names(target.connected_inputs)) == ("y", "p y", "y")
    ge.connect(ge.sgv(g.p.op).remap_outputs([0, 0]), g.s.op, disconnect_first=True)
    assert (reads(g.s), reads(g.q)) == ("p p", "geph__p_0 y")


def test_bypass(g):
    view, placeholders = ge.bypass(g.r.op)
    assert (reads(g.s), reads(g.r), list(view.inputs)) == ("q p", "geph__p_0", placeholders)
    g.graph.prune(g.s)
    assert names(g.graph.get_operations()) == "x y p q s"
    with pytest.raises(ValueError, match="the op 'r' was deleted"):
        ge.bypass(view)


def test_copy(g):
    ge.add_control_inputs(g.q.op, [g.x.op, g.p.op])
    g.q.op.set_attr("_class", ["loc:@p", "loc:@x"])
    g.graph.add_to_collection("losses", g.q)
    g.graph.add_to_collection("mine", g.q.op)
    view, info = ge.copy(ge.sgv(g.q.op, g.p.op).remap_inputs([g.y]), dst_scope="p")
    q = info.transformed(g.q)
    assert ports(view) == ("p_1/geph__y_0", "p_1/q p_1/p")
    assert (reads(q), reads(info.transformed("p:0"))) == ("p_1/p p_1/geph__y_0", "x p_1/geph__y_0")
    assert names(q.op.control_inputs) == "x p_1/p"
    assert q.op.get_attr("_class") == [b"loc:@p_1/p", b"loc:@x"]
    assert (g.graph.get_collection("losses"), g.graph.get_collection("p_1/mine")) == (
        [g.q, q],
        [q.op],
    )
    pair = collections.namedtuple("pair", "a b")
    assert info.original({"k": pair(q, g.s)}, lambda _: 0) == {"k": pair(g.q, 0)}

    other = graft.Graph()
    ge.copy(g.q.op, other)
    twin = other.get_operation_by_name("q")
    assert (twin.control_inputs, twin.attr_names, twin.inputs[0].shape) == ([], ["T"], (2,))


def test_failed_copy_leaves_nothing(g):
    transformer = ge.Transformer()
    transformer.transform_control_input_handler = lambda info, op: 1 / 0
    ge.add_control_inputs(g.s.op, g.x.op)
    with refused(g.graph, "division", ZeroDivisionError):
        transformer(g.graph, g.graph, "copy")
    transformer.transform_op_handler = lambda info, op, inputs: (op, op.outputs)
    with refused(g.graph, "the op itself"):
        transformer(g.p.op, g.graph, "copy")
    with refused(g.graph, "'p' is not in the source scope 'a/'"):
        ge.copy(g.p.op, src_scope="a")
    with refused(g.graph, r"'i:0' is int32, so it cannot replace 'x:0'"), g.graph.transaction():
        ge.graph_replace(g.s, {g.x: placeholder(g.graph, "i", None, np.int32)})
    assert g.graph.unique_name("copy") == "copy"


def test_graph_replace(g):
    z, w = placeholder(g.graph, "z", (3, 2)), placeholder(g.graph, "w", (2,))
    new = ge.graph_replace({"s": g.s, "rest": (g.y, g.x)}, {g.x: z, g.r: w}, "new")
    assert (reads(new["s"]), new["s"].shape, new["rest"]) == ("new/q w", (3, 2), (g.y, z))
    assert reads(g.s) == "q r"
    with refused(g.graph, "no path leads from 'r:0' to 'q:0'"):
        ge.graph_replace(g.q, {g.r: w})
    view, _ = ge.copy_with_input_replacements(g.q.op, {g.y: w, g.x: z})
    assert reads(view.outputs[0]) == "p w"


def test_copied_loop_gets_a_frame_of_its_own(g):
    result = add_loop(g.x, lambda v: apply("Neg", v))
    again = ge.graph_replace(result, {g.x: g.y})
    enters = ge.filter_ops(ge.get_backward_walk_ops(again), ge.op_type("Enter"))
    assert {op.get_attr("frame_name") for op in enters} == {b"loop_1"}
    assert (
        reads(g.graph.get_tensor_by_name("loop/Merge_1:0")) == "loop/Enter_1_1 loop/NextIteration_1"
    )


def test_copy_brings_its_functions():
    def build(op_type):
        graph = graft.Graph()
        function = graph.create_function("f")
        function.set_results([apply(op_type, function.add_argument(np.float32))])
        return graph, apply("f", placeholder(graph, "x", (2,)), name="call")

    (graph, call), (other, _) = build("Neg"), build("Abs")
    copies = [ge.copy(call.op, other)[0].ops[0] for _ in range(2)]
    assert [op.type for op in copies] == ["f_1", "f_1"]
    assert other.functions["f_1"].results[0].op.type == "Neg"
    other.prune(copies[0].outputs)
    assert list(other.functions) == ["f_1"]
    graph.inline_calls()
    assert (call.op.type, reads(call), call.shape) == ("IdentityN", "call/Neg", (2,))


def test_edit_in_a_function_reaches_its_callers():
    graph = graft.Graph()
    function = graph.create_function("f")
    argument = function.add_argument(np.float32)
    total = apply("Sum", argument, constant(function, 0, np.int32))
    function.set_results([total])
    call = apply("f", placeholder(graph, "x", (2, 3)))
    assert call.shape == (3,)
    ge.bypass(ge.sgv(total.op).remap_inputs([0]))
    assert (function.results, call.shape) == ([argument], (2, 3))


def test_matching(g):
    def find(matcher):
        return names(ge.filter_ops(g.graph, matcher))

    assert find(ge.OpMatcher(True).input_ops(ge.op_type("AddV2"), None)) == "q"
    assert find(ge.matcher("p").output_ops(["q", ge.OpMatcher("r").input_ops(g.p.op)])) == "p"
    assert find(ge.OpMatcher(True).output_ops([])) == "s"
    assert find(ge.OpMatcher("[xs]").output_ops(None).control_input_ops()) == "x s"
    assert find(ge.op_type("Add")) == ""
    with pytest.raises(ValueError, match="already"):
        ge.OpMatcher(True).input_ops().input_ops()
    with pytest.raises(TypeError):
        ge.OpMatcher(True)(g.x)
