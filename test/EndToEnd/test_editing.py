"""Edited graphs, run in TensorFlow and compiled by Graft, beside the values that are meant."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, repeat, spec

import graft
import graft.editor as ge

ROOT = Path(__file__).resolve().parents[2]
v1 = tf.compat.v1

X, Y = normal(4, 3), normal(4, 3, seed=1)
FIRST, SECOND = normal(3, 40, seed=2), normal(40, 30, seed=3)


def record(function, frames=False):
    """A graph of `function` on the placeholders x and y, with its results named out0, out1..."""
    (v1.disable_control_flow_v2 if frames else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            inputs = [v1.placeholder(tf.float32, [None, 3], name) for name in "xy"]
            for index, result in enumerate(tf.nest.flatten(function(*inputs))):
                tf.identity(result, f"out{index}")
    finally:
        v1.enable_control_flow_v2()
    return graft.Graph.load(graph.as_graph_def(add_shapes=True))


def check(graph, feeds, expected, target="cpu"):
    """Both take the names of tensors."""
    with tf.Graph().as_default() as imported, v1.Session() as session:
        tf.import_graph_def(graph.as_graph_def(), name="")
        restore = [op for op in imported.get_operations() if op.name == "restore_saved_values"]
        session.run(restore)
        in_tensorflow = session.run(list(expected), feeds)
    module = graft.compile(graph, inputs=list(feeds), outputs=list(expected), target=target)
    in_graft = tf.nest.flatten(module(*feeds.values()))
    for results in (in_tensorflow, in_graft):
        for got, (name, want) in zip(results, expected.items(), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, err_msg=name)


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(ROOT / "examples" / name, run_name="__main__")


def test_constants_join_the_frame_of_their_operand():
    def model(x, y):
        def step(i, z):
            return i + 1, tf.cond(i > 0, lambda: tf.sin(z), lambda: z + y)

        return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]

    graph = record(model, frames=True)
    [sine] = ge.filter_ops(graph, ge.op_type("Sin"))
    angle = sine.inputs[0]
    sine.set_input(0, 2 * angle - angle.mean(-1, keepdims=True))
    want = X + Y
    for _ in range(2):
        want = np.sin(2 * want - want.mean(-1, keepdims=True))
    check(graph, {"x:0": X, "y:0": Y}, {"out0:0": want})


def test_rewiring(target):
    def model(x, y):
        with tf.name_scope("left"):
            left = tf.sin(x) * 2
        with tf.name_scope("right"):
            right = tf.cos(y) + 1
        return left - right, tf.exp(tf.nn.relu(x, "relu")), tf.tanh(y, "tanh") * 3

    graph = record(model)
    ge.swap_outputs(ge.sgv_scope("left", graph), ge.sgv_scope("right", graph))
    ge.swap_inputs(ge.sgv_scope("left", graph), ge.sgv_scope("right", graph))
    ge.bypass(ge.sgv("^relu$", graph=graph))
    tanh = graph.get_tensor_by_name("tanh:0")
    squared = tanh * tanh
    ge.reroute_ts(squared, tanh, cannot_modify=squared.op)
    _, [cut] = ge.detach_inputs(tanh.op)
    ge.connect(graph.get_operation_by_name("left/Sin"), tanh.op)
    graph.delete(cut.op)
    expected = [np.cos(X) + 1 - np.sin(Y) * 2, np.exp(X), np.tanh(np.sin(Y)) ** 2 * 3]
    outputs = {f"out{index}:0": value for index, value in enumerate(expected)}
    check(graph, {"x:0": X, "y:0": Y}, outputs, target)


def test_stale_shapes_do_not_reach_tensorflow():
    graph = record(lambda x, y: tf.reduce_sum(tf.reshape(x, [-1, 2], "rows"), 0))
    graph.get_operation_by_name("rows/shape").set_attr("value", np.int32([-1, 4]))
    assert graph.get_tensor_by_name("out0:0").shape == (4,)
    check(graph, {"x:0": X}, {"out0:0": X.reshape(-1, 4).sum(0)})


def nested_loops(x, y):
    def outer(_, v):
        return repeat(2, lambda _, w: [w * y + 1], v)

    return repeat(3, outer, x)


def iterate(x, y, step=lambda w, y: w * y + 1):
    for _ in range(6):
        x = step(x, y)
    return x


def test_copies_of_loops(frames):
    graph = record(nested_loops, frames)
    x, y, out = map(graph.get_tensor_by_name, ["x:0", "y:0", "out0:0"])
    twice = ge.graph_replace(out, {x: out}, "again")
    swapped = ge.graph_replace(out, {x: y, y: x})
    expected = {out: iterate(X, Y), twice: iterate(iterate(X, Y), Y), swapped: iterate(Y, X)}
    check(graph, {"x:0": X, "y:0": Y}, {each.name: value for each, value in expected.items()})

    other = graft.Graph()
    _, info = ge.copy(ge.get_backward_walk_ops(out, control_inputs=True), other, "moved")
    feeds = {info.transformed(x).name: X, info.transformed(y).name: Y}
    check(other, feeds, {"moved/out0:0": iterate(X, Y)})


def test_edit_inside_a_loop(frames):
    graph = record(nested_loops, frames)
    [product] = [
        op
        for body in [graph, *graph.functions.values()]
        for op in ge.filter_ops(body, ge.op_type("Mul"))
    ]
    [result] = product.outputs
    squashed = product.graph.create_op("Tanh", [result]).outputs[0]
    ge.reroute_ts(squashed, result, cannot_modify=squashed.op)
    expected = iterate(X, Y, lambda w, y: np.tanh(w * y) + 1)
    check(graph, {"x:0": X, "y:0": Y}, {"out0:0": expected})


def test_calls_in_a_frame_are_inlined_within_it():
    step = tf.function(lambda w: (w + 1, tf.constant(2.0)))

    def trip(_, w):
        bigger, two = step(w)
        return [bigger * two]

    graph = record(lambda x, y: repeat(2, trip, x), frames=True)
    graph.inline_calls()
    assert not ge.filter_ops(graph, ge.op_type("PartitionedCall"))
    check(graph, {"x:0": X}, {"out0:0": ((X + 1) * 2 + 1) * 2})


def test_node_def_can_be_rewritten():
    def steepen(node):
        if node.op == "LeakyRelu":
            node.attr["alpha"].f *= 2
        return node

    graph = record(lambda x, y: tf.nn.leaky_relu(x, 0.25, "leak"))
    assert graph.get_operation_by_name("leak").node_def.input == ["x"]
    transformer = ge.Transformer()
    transformer.transform_op_handler = lambda *given: ge.copy_op_handler(*given, True, steepen)
    other = graft.Graph()
    transformer(graph, other, "")
    check(other, {"x:0": X}, {"out0:0": np.maximum(X, X / 2)})


def test_variable_keeps_its_initializer():
    graph = record(lambda x, y: (x @ v1.Variable(FIRST, use_resource=False), y + 1))
    graph.prune(["out0:0"])
    assert not ge.select_ops("^(y|out1)$", graph=graph)
    with pytest.warns(UserWarning, match="initializer"):
        np.testing.assert_allclose(graft.compile(graph)(X), X @ FIRST, atol=1e-5)


class Layer(tf.Module):
    def __init__(self, weights, name):
        super().__init__(name)
        self.weights = tf.Variable(weights)

    @tf.function
    def __call__(self, x):
        return tf.nn.dropout(tf.tanh(x @ self.weights, self.name), 0.5)


@pytest.fixture(scope="module")
def saved_model(tmp_path_factory):
    """Each layer is a function of its own, which the signature's function calls."""
    model = tf.Module()
    model.layers = [Layer(FIRST, "first"), Layer(SECOND, "second")]
    model.serve = tf.function(lambda x: model.layers[1](model.layers[0](x)))
    folder = tmp_path_factory.mktemp("model")
    tf.saved_model.save(model, folder, model.serve.get_concrete_function(spec(None, 3)))
    return folder


HIDDEN = np.tanh(X @ FIRST)
RESULT = np.tanh(HIDDEN @ SECOND)
FED, RETURNED = "serving_default_x:0", "StatefulPartitionedCall:0"


def test_removing_dropout_and_splitting(saved_model, tmp_path, monkeypatch, capsys):
    paths = {name: tmp_path / name for name in ["plain.pb", "plain.mlirbc", "front.pb", "back.pb"]}
    for name in ["plain.pb", "plain.mlirbc"]:
        run_example("remove_dropout.py", monkeypatch, saved_model, paths[name])
    assert b"RandomUniform" not in paths["plain.pb"].read_bytes()
    check(graft.Graph.load(paths["plain.pb"]), {FED: X}, {RETURNED: RESULT})

    # Graft's own format keeps the signature.
    np.testing.assert_allclose(graft.compile(paths["plain.mlirbc"])(x=X), RESULT, atol=1e-4)

    parts = paths["front.pb"], paths["back.pb"]
    run_example("split_model.py", monkeypatch, paths["plain.mlirbc"], "/first$", *parts)
    middle = capsys.readouterr().out.split("split at ")[1].split(",")[0]
    front, back = map(graft.Graph.load, parts)
    check(front, {FED: X}, {middle: HIDDEN})
    check(back, {middle: HIDDEN}, {RETURNED: RESULT})
    for part in (front, back):
        assert len(ge.filter_ops(part, ge.op_type("VarHandleOp"))) == 1


def test_two_models_keep_their_own_variables(tmp_path):
    joined = graft.Graph()
    views = []
    for name, weights in [("a", normal(3, 3)), ("b", normal(3, 3, seed=1))]:
        model = tf.Module()
        model.weights = tf.Variable(weights, name="weights")
        serve = tf.function(lambda x, model=model: x @ model.weights)
        tf.saved_model.save(model, tmp_path / name, serve.get_concrete_function(spec(None, 3)))
        views.append(ge.copy(graft.Graph.load(tmp_path / name).extract(), joined, name)[0])
    ge.reroute_ts(views[0].outputs, joined.get_tensor_by_name(f"b/{FED}"))
    check(joined, {f"a/{FED}": X}, {f"b/{RETURNED}": X @ normal(3, 3) @ normal(3, 3, seed=1)})


def test_passes_cut_a_saved_model_inside_its_function(saved_model, tmp_path):
    inlined = graft.Graph.load(saved_model)
    inlined.inline_calls()
    [hidden] = ge.select_ts("/first:0$", graph=inlined)
    steps = [
        f"graft-translate --import-saved-model {saved_model}",
        f"graft-opt --tg-extract-subgraph=outputs={hidden.name}",
        "graft-translate --export-graphdef",
    ]
    contents = b""
    for step in steps:
        tool, *flags = step.split()
        command = [ROOT / "build/bin" / tool, *flags]
        contents = subprocess.run(command, input=contents, capture_output=True, check=True).stdout
    check(graft.Graph.load(contents), {FED: X}, {hidden.name: HIDDEN})


def test_swapping_a_captured_value(frames, tmp_path, monkeypatch):
    def model(x, y):
        old, _ = tf.abs(y, "old"), tf.negative(y, "new")
        return *repeat(3, lambda _, v: [v * old], x), old

    record(model, frames).save(tmp_path / "in.pbtxt")
    arguments = tmp_path / "in.pbtxt", "old:0", "new:0", tmp_path / "out.pb"
    run_example("swap_captured_value.py", monkeypatch, *arguments)
    expected = {"out0:0": X * (-Y) ** 3, "out1:0": np.abs(Y)}
    check(graft.Graph.load(tmp_path / "out.pb"), {"x:0": X, "y:0": Y}, expected)
