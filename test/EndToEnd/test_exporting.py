"""Typed ops, once exported, give the same values in TensorFlow and in Graft."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec

import graft
import graft.editor

v1 = tf.compat.v1
ROOT = Path(__file__).resolve().parents[2]
TRANSLATE = ROOT / "build/bin/graft-translate"


def start_session(graph_def):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return v1.Session(graph=graph)


def assert_same(results, expected, tolerance=1e-5):
    results = results if isinstance(results, (tuple, list)) else [results]
    for number, (got, want) in enumerate(zip(results, expected, strict=True)):
        got, want = np.asarray(got), np.asarray(want)
        if want.dtype.kind in "fc":
            np.testing.assert_allclose(
                got, want, tolerance, tolerance, err_msg=f"output {number}", strict=True
            )
        else:
            np.testing.assert_array_equal(got, want, f"output {number}", strict=True)


class Exported:
    """`function` as TensorFlow made it, and after a trip through typed ops."""

    def __init__(self, function, *specs, frames=False, **options):
        (v1.disable_control_flow_v2 if frames else v1.enable_control_flow_v2)()
        try:
            with tf.Graph().as_default() as graph:
                inputs = [v1.placeholder(each.dtype, each.shape) for each in specs]
                outputs = [tf.identity(y) for y in tf.nest.flatten(function(*inputs))]
        finally:
            v1.enable_control_flow_v2()
        self.inputs, self.outputs = [x.name for x in inputs], [y.name for y in outputs]
        ports = {"inputs": self.inputs, "outputs": self.outputs}
        self.graph = graft.convert(graft.Graph.load(graph), **ports, **options)
        self.original = v1.Session(graph=graph)
        self.session = start_session(self.graph.as_graph_def())
        self.module = graft.compile(self.graph, **ports)

    def check(self, *arrays, tolerance=1e-4):
        feeds = dict(zip(self.inputs, arrays, strict=True))
        expected = self.original.run(self.outputs, feeds)
        assert_same(self.session.run(self.outputs, feeds), expected, tolerance)
        assert_same(self.module(*arrays), expected, tolerance)


def test_singular_values_do_not_drift():
    exported = Exported(lambda x: tf.linalg.svd(x, compute_uv=False), spec(7, 7, 8))
    exported.check(normal(7, 7, 8), tolerance=5e-6)


def test_images():
    def network(x):
        y = tf.nn.conv2d(x, normal(3, 3, 2, 4), 2, "SAME")
        y = tf.nn.depthwise_conv2d(y, normal(2, 2, 4, 2), [1, 1, 1, 1], "SAME")
        y = tf.nn.max_pool2d(y, 2, 1, "SAME") + tf.nn.avg_pool2d(y, 3, 1, "SAME")
        line = tf.nn.conv1d(x[:, 0], normal(2, 2, 3), 1, "VALID", dilations=2)
        volume = tf.nn.conv3d(x[None], normal(1, 2, 2, 2, 3), [1] * 5, "VALID")
        filters = v1.nn.conv2d_backprop_filter(x, [2, 2, 2, 2], x, [1] * 4, "SAME")
        return y, line, volume, filters

    exported = Exported(network, spec(None, None, None, 2))
    exported.check(normal(2, 7, 6, 2))
    op_types = {op.type for op in exported.graph.get_operations()}
    assert {"Conv2D", "Conv3D", "DepthwiseConv2dNative", "MaxPool"} <= op_types


def test_searches_and_solves():
    def search(x, ids, boxes):
        square = x[:3, :3]
        return (
            tf.math.top_k(x, 2),
            tf.unique(ids),
            tf.where(x > 0),
            tf.searchsorted(tf.sort(x), x),
            tf.image.non_max_suppression_with_scores(boxes, boxes[:, 0], 3, soft_nms_sigma=0.5),
            tf.math.unsorted_segment_prod(x, ids[:3] - 1, 4),
            tf.linalg.solve(square, x),
            tf.linalg.det(tf.stack([square, square * [1, 0, 1]])),
            tf.linalg.cholesky(square @ tf.transpose(square) + tf.eye(3)),
            tf.signal.fft2d(tf.complex(x, -x)),
            tf.math.cumulative_logsumexp(x, 1),
            x[::-1, 1::2],
        )

    exported = Exported(search, spec(3, None), spec(None, dtype=np.int32), spec(None, 4))
    exported.check(normal(3, 5), integers(0, 4, 9), normal(12, 4))


@pytest.mark.parametrize("frames", [False, True], ids=["functions", "frames"])
def test_gradients_through_nested_loops_and_arrays(frames):
    def differentiate(x, count):
        def inner(total, row):
            scaled = tf.map_fn(lambda each: tf.sin(each) * each, row)
            return tf.cond(row[0] > 0, lambda: total * scaled, lambda: total + row)

        totals = tf.scan(inner, x, tf.ones([3]))
        (grown,) = repeat(
            count,
            lambda _, y: [tf.concat([y, y[:1]], 0)],
            x,
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 3])),
        )
        parts = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False).split(
            grown, [1, tf.shape(grown)[0] - 1]
        )
        chosen = tf.switch_case(count, [lambda: x, lambda: -x, lambda: x * x])
        return totals, tf.gradients(totals, x), parts.read(1), parts.concat(), chosen

    exported = Exported(differentiate, spec(None, 3), COUNT, frames=frames)
    for rows, count in [(4, 2), (1, 0)]:
        exported.check(normal(rows, 3), np.int32(count))


def test_random_numbers_are_tensorflow_s_call_after_call():
    def draw(seed):
        (total,) = repeat(3, lambda _, x: [x + tf.random.uniform([2], seed=5)], tf.zeros([2]))
        return tf.random.stateless_normal([5], seed), tf.random.normal([3], seed=4), total

    exported = Exported(draw, spec(2, dtype=np.int32))
    for _ in range(3):
        exported.check(np.int32([1, 2]))


def test_unseeded_draws_are_fresh():
    exported = Exported(lambda: [tf.random.uniform([1000]) for _ in range(2)])
    draws = np.concatenate([exported.session.run(exported.outputs) for _ in range(2)])
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.2
    np.testing.assert_allclose(draws.mean(1), 0.5, atol=0.06)


def test_conversions_and_checks_run_in_tensorflow():
    def dense(x):
        return tf.math.log(tf.matmul(x, np.abs(normal(3, 40)), name="layer/product"))

    exported = Exported(dense, spec(None, 3), floatx="float16", check_numerics=True)
    exported.check(np.abs(normal(2, 3)), tolerance=0.01)
    ops = exported.graph.get_operations()
    assert any(op.type == "Const" and op.get_attr("value").dtype == np.float16 for op in ops)
    assert exported.graph.get_operation_by_name("Log").outputs[0].dtype.kind == "f"
    assert any(op.type == "MatMul" and op.name.startswith("layer/product") for op in ops)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"gave\] \[-?nan"):
        exported.session.run(exported.outputs, {exported.inputs[0]: -np.ones((1, 3))})


def test_a_gradient_through_a_loop_runs_in_tensorflow():
    with tf.Graph().as_default() as original:
        x = v1.placeholder(tf.float32, [None], "x")
        loss = tf.reduce_sum(tf.scan(lambda total, each: tf.sin(total * each), x), name="loss")
        expected = v1.Session().run([loss, *tf.gradients(loss, x)], {x: normal(6)})
    graph = graft.convert(graft.Graph.load(original), outputs="loss", grad="x")
    session = start_session(graph.as_graph_def())
    assert_same(session.run(["loss:0", "gradients/x:0"], {"x:0": normal(6)}), expected)


def test_signatures_share_variables_that_need_no_initializer(tmp_path):
    model = tf.Module()
    model.total = tf.Variable([1.0, 2.0])
    add = tf.function(lambda x: {"sum": model.total.assign_add(x)}, input_signature=[spec(2)])
    peek = tf.function(lambda: {"sum": model.total * 1}, input_signature=[])
    tf.saved_model.save(model, tmp_path, signatures={"add": add, "peek": peek})
    graph = graft.convert(tmp_path, signature=["add", "peek"])

    session = start_session(graph.as_graph_def())
    assert_same([session.run("peek/sum:0")], [np.float32([1, 2])])
    session.run("add/sum:0", {"add/x:0": [10, 20]})
    assert_same([session.run("peek/sum:0")], [np.float32([11, 22])])
    session.run("restore_saved_values")
    assert_same([session.run("peek/sum:0")], [np.float32([1, 2])])
    module = graft.compile(graph, outputs="add/sum")
    assert_same([module([1, 1]), module([1, 1])], np.float32([[2, 3], [3, 4]]))


def test_ports_keep_their_names_at_any_output():
    with tf.Graph().as_default() as original:
        _, second = tf.split(v1.placeholder(tf.float32, [4]), 2, name="cut")
        tf.math.top_k(second, 1, name="best")
    ports = {"inputs": "cut:1", "outputs": ["best:1", "cut:1"]}
    graph = graft.convert(graft.Graph.load(original), input_shapes={"cut:1": [2]}, **ports)
    x = np.float32([3, 4])
    expected = [np.int32([1]), x]
    assert_same(start_session(graph.as_graph_def()).run(ports["outputs"], {"cut:1": x}), expected)
    assert_same(graft.compile(graph, **ports)(x), expected)


# Where TensorFlow's kernels lack a type or a rank, or differ at NaN.
EDGES = """
func.func @main(%f: tensor<2x4xf32>, %u: tensor<4xui8>, %i: tensor<?xi64>,
                %big: tensor<?x1x2x1x2x1xf32>) -> (RESULTS) {
  %three = tg.constant dense<3> : tensor<ui8>
  %k = tg.constant dense<4> : tensor<i64>
  %ids = tg.constant dense<[1, 0]> : tensor<2xi64>
  %b = tg.compare gt %u, %three : tensor<4xui8>, tensor<ui8> -> tensor<4xi1>
  %nb = tg.not %b : tensor<4xi1>
  %h = tg.cast %f : tensor<2x4xf32> to tensor<2x4xf16>
  %m = tg.reshape %u to [2, 2] : tensor<4xui8> -> tensor<2x2xui8>
  %image = tg.reshape %u to [1, 4, 1] : tensor<4xui8> -> tensor<1x4x1xui8>
  %taps = tg.constant dense<[[[1, 2]], [[3, 4]]]> : tensor<2x1x2xui8>
  %other = tg.transpose %big by [5, 4, 3, 2, 1, 0]
      : tensor<?x1x2x1x2x1xf32> -> tensor<1x2x1x2x1x?xf32>
  %flipped = tg.slice %f starts [0, 3] sizes [2, 4] strides [1, -1]
      : tensor<2x4xf32> -> tensor<2x4xf32>
  %hollow = tg.slice %f starts [0, 9] sizes [2, 0] strides [1, 1]
      : tensor<2x4xf32> -> tensor<2x0xf32>
  %n = tg.dim %i, 0 : tensor<?xi64>
  %rows = tg.broadcast_to %three [%n] : tensor<ui8> -> tensor<?xui8>
  %y0 = tg.neg %u : tensor<4xui8>
  %y1 = tg.sign %u : tensor<4xui8>
  %y2 = tg.pow %u, %u : tensor<4xui8>
  %y3 = tg.rem %u, %three : tensor<4xui8>, tensor<ui8> -> tensor<4xui8>
  %y4 = tg.compare lt %b, %nb : tensor<4xi1>, tensor<4xi1> -> tensor<4xi1>
  %y5 = tg.xor %b, %nb : tensor<4xi1>
  %y6 = tg.round %h : tensor<2x4xf16>
  %y7 = tg.matmul %m, %m : tensor<2x2xui8>, tensor<2x2xui8> -> tensor<2x2xui8>
  %y8 = tg.conv %image, %taps strides [1] dilations [2]
      : tensor<1x4x1xui8>, tensor<2x1x2xui8> -> tensor<1x2x2xui8>
  %y9 = tg.sub %big, %other
      : tensor<?x1x2x1x2x1xf32>, tensor<1x2x1x2x1x?xf32> -> tensor<?x2x2x2x2x?xf32>
  %y10 = tg.top_k %f, %k : tensor<2x4xf32> -> tensor<2x4xi64>
  %y11 = tg.scan max %f along 1 : tensor<2x4xf32> -> tensor<2x4xf32>
  %y12 = tg.scan min %nb along 0 : tensor<4xi1> -> tensor<4xi1>
  %y13 = tg.scatter max %f[%ids], %flipped
      : tensor<2x4xf32>, tensor<2xi64>, tensor<2x4xf32> -> tensor<2x4xf32>
  %y14 = tg.scatter sum %u[%i], %rows drop
      : tensor<4xui8>, tensor<?xi64>, tensor<?xui8> -> tensor<4xui8>
  %y15 = tg.scatter %hollow[%ids], %hollow
      : tensor<2x0xf32>, tensor<2xi64>, tensor<2x0xf32> -> tensor<2x0xf32>
  %y16 = tg.reduce_window max %f window [1, 2] strides [1, 2] : tensor<2x4xf32> -> tensor<2x2xf32>
  %y17 = tg.find %f in %f : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2xi64>
  %y18 = tg.find %hollow in %hollow : tensor<2x0xf32>, tensor<2x0xf32> -> tensor<2xi64>
  %y19 = tg.arg_reduce max %f along 1 : tensor<2x4xf32> -> tensor<2xi64>
  %y20 = tg.reduce min %f along [1] : tensor<2x4xf32> -> tensor<2xf32>
  return VALUES : RESULTS
}
"""


def test_ops_at_their_edges(tmp_path):
    lines = [op.split() for op in EDGES.replace("\n    ", "").splitlines() if op.startswith("  %y")]
    text = EDGES.replace("VALUES", ", ".join(words[0] for words in lines))
    path = tmp_path / "edges.mlir"
    path.write_text(text.replace("RESULTS", ", ".join(words[-1] for words in lines)))
    exported = subprocess.check_output([TRANSLATE, "--export-graphdef", path])
    session = start_session(v1.GraphDef.FromString(exported))
    outputs = [f"output{index}:0" for index in range(len(lines))]
    arrays = [
        np.float32([[-np.inf, -np.inf, np.nan, 2.5], [0.0, -0.0, -1.5, -7]]),
        np.uint8([0, 200, 3, 255]),
        np.int64([3, -1, 3, 4, 0]),
        normal(3, 1, 2, 1, 2, 1),
    ]
    expected = graft.compile(path)(*arrays)
    feeds = {f"input{index}:0": array for index, array in enumerate(arrays)}
    assert_same(session.run(outputs, feeds), expected)
    assert_same(graft.compile(graft.Graph.load(exported), outputs=outputs)(*arrays), expected)
