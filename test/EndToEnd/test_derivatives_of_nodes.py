"""--grad gives TensorFlow's own gradients, at the edges too, or refuses as TensorFlow does."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, Program, normal, repeat, spec

import graft

ops = tf.raw_ops


def weigh(y):
    """A scalar to which every element matters differently."""
    y = tf.reshape(tf.abs(y) if y.dtype.is_complex else y, [-1])
    return tf.reduce_sum(y * tf.cos(tf.cast(tf.range(tf.size(y)), y.dtype)))


def check_each(tmp_path, cases, tolerance=1e-5, **options):
    """Each case is a function and its arguments, which it shares with no other."""
    arrays = [np.asarray(x) for _, *xs in cases.values() for x in xs]
    names = [name for name, (_, *xs) in cases.items() for _ in xs]

    def total(*inputs):
        remaining = iter(inputs)
        ys = [function(*(next(remaining) for _ in xs)) for function, *xs in cases.values()]
        return tf.add_n([tf.cast(weigh(y), tf.float64) for y in tf.nest.flatten(ys)])

    specs = [spec(*x.shape, dtype=x.dtype) for x in arrays]
    program = Program(total, specs, tmp_path, by=range(len(arrays)), **options)
    results = zip(names, program.run(*arrays)[1:], program.run_tensorflow(*arrays)[1:], strict=True)
    for name, got, wanted in results:
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=name, strict=True)


def floats(*numbers):
    return np.array(numbers, np.float32)


EDGES = floats(-200, -1, -0.0, 0, 0.5, 6, 200)
LEFT, RIGHT = floats(0, 0, 2, 3), floats(0, 2, 0, 3)
TIES = floats([1, 3, 3], [3, 3, 0], [0, 0, 2], [3, 0, 2])


def test_elementwise_edges(tmp_path):
    unary = "elu leaky_relu relu relu6 selu sigmoid softplus softsign tanh log_softmax softmax"
    binary = "divide_no_nan maximum minimum multiply_no_nan nextafter xdivy xlog1py xlogy"
    cases = {name: (getattr(tf.nn, name), EDGES) for name in unary.split()}
    cases |= {name: (getattr(tf.math, name), LEFT, RIGHT) for name in binary.split()}
    cases |= {
        "abs": (tf.abs, EDGES),
        "clip": (lambda x: ops.ClipByValue(t=x, clip_value_min=0, clip_value_max=6), EDGES),
        "logsumexp": (tf.reduce_logsumexp, EDGES),
        "pow": (tf.pow, floats(0, 0, -2, 3), floats(1, 2, 3, 0)),
        "norm": (tf.norm, floats(0, 0)),
        "guarded": (lambda x: tf.where(x > 0, tf.sqrt(x) + tf.math.reciprocal(x), 0), EDGES),
        "complex abs": (lambda x, y: tf.abs(tf.complex(x, y)), LEFT, RIGHT),
        "truncating cast": (lambda x: ops.Cast(x=x, DstT=tf.float16, Truncate=True), EDGES),
        "stopped": (lambda x: x * tf.stop_gradient(x) + tf.range(x[3], 7), EDGES),
        "padding": (lambda x: tf.pad(x, [[1, 1]], constant_values=x[0]), EDGES),
    }
    check_each(tmp_path, cases, 1e-3)


def test_ties_and_zeros_in_reductions(tmp_path, target):
    ids = [0, 0, 1, 1]
    cases = {
        "max": (lambda x: tf.reduce_max(x, 1), TIES),
        "prod": (lambda x: tf.reduce_prod(x, 0), TIES),
        "cumprod": (lambda x: tf.math.cumprod(x, 1, exclusive=True, reverse=True), TIES),
        "logsumexp": (lambda x: tf.math.cumulative_logsumexp(x, 1), TIES),
        "segment max": (lambda x: tf.math.segment_max(x, ids), TIES),
        "segment prod": (lambda x: tf.math.unsorted_segment_prod(x, ids, 3), TIES),
        "scatter max": (lambda x: tf.tensor_scatter_nd_max(x, [[0], [0]], x[1::2]), TIES),
        "stitch": (lambda x: tf.dynamic_stitch([ids], [x]), TIES),
        "top k": (lambda x: tf.math.top_k(x, 2)[0], TIES),
        "nth": (lambda x: ops.NthElement(input=x, n=1), TIES),
        "pool": (lambda x: tf.nn.max_pool2d(x[None, :, :, None], 2, 1, "SAME"), TIES),
        "conv": (
            lambda x, w: tf.nn.conv2d(x, w, 2, "SAME"),
            normal(2, 5, 4, 3),
            normal(3, 3, 3, 2),
        ),
        "tiling pool": (lambda x: tf.nn.max_pool2d(x[None, :, :, None], 2, 2, "SAME"), TIES),
    }
    check_each(tmp_path, cases, target=target)


def test_special_functions(tmp_path):
    x, a = np.array([0.2, 0.7]), np.array([0.6, 3.0])
    bessels = "bessel_i0 bessel_i0e bessel_i1 bessel_i1e".split()  # noqa: SIM905
    cases = {name: (getattr(tf.math, name), np.array([-30, 0, 0.7])) for name in bessels}
    cases |= {
        "digamma": (tf.math.digamma, np.array([-1.3, 0.1, 2, 40])),
        "erfinv": (tf.math.erfinv, x),
        "ndtri": (tf.math.ndtri, x),
        "igamma": (tf.math.igamma, a, x),
        "igammac": (tf.math.igammac, a[:, None], x),
        "betainc": (tf.math.betainc, a, a + 1, x),
        "polygamma": (lambda x: tf.math.polygamma(np.float64(2), x), x),
        "zeta": (tf.math.zeta, a + 1, x),
    }
    check_each(tmp_path, cases, 1e-9)


def test_layers(tmp_path):
    image, boxes = normal(1, 4, 5, 3), floats([0.1, 0.2, 0.8, 1.2], [0.5, 0.1, 0.3, 0.6])
    grey = floats([0.5, 0.2, 0.9], [0.7, 0.3, 0.1])

    def normalize(x, scale, mean, training):
        return tf.compat.v1.nn.fused_batch_norm(
            x, scale, scale, mean, mean * mean, is_training=training
        )[:2]

    cases = {
        "entropy": (
            lambda x, labels: ops.SoftmaxCrossEntropyWithLogits(features=x, labels=labels)[0],
            normal(4, 3),
            TIES,
        ),
        "training": (lambda *xs: normalize(*xs, True), image, normal(3), normal(3)),
        "inference": (lambda *xs: normalize(*xs, False), image, normal(3), normal(3)),
        "one row": (lambda x, b: tf.image.crop_and_resize(x, b, [0, 0], [1, 3]), image, boxes),
        **{
            method: (lambda x, method=method: tf.image.resize(x, [3, 7], method), image)
            for method in ("bilinear", "bicubic", "nearest", "lanczos3")
        },
        "dilation": (
            lambda x, w: tf.nn.dilation2d(x, w, [1] * 4, "SAME", "NHWC", [1] * 4),
            image,
            normal(2, 2, 3),
        ),
        "hsv": (tf.image.rgb_to_hsv, grey[None, None]),
        "fake quant": (tf.quantization.fake_quant_with_min_max_vars, EDGES, *floats(-2, 3)),
        "dequantize": (
            lambda x: tf.quantization.quantize_and_dequantize_v2(x, -2, 3, range_given=True),
            EDGES,
        ),
    }
    check_each(tmp_path, cases, 1e-4)


def test_decompositions(tmp_path):
    """Their vectors' signs are free, so the losses leave those out."""

    def singular(x):
        s, u, v = tf.linalg.svd(x)
        return s, tf.matmul(u, v, adjoint_b=True), tf.abs(u)

    def eigen(x):
        values, vectors = tf.linalg.eigh(x)
        return values, tf.abs(vectors), tf.linalg.eigvalsh(x)

    cases = {
        "tall qr": (tf.linalg.qr, normal(3, 2, dtype=np.complex128)),
        "wide qr": (tf.linalg.qr, normal(2, 3, dtype=np.float64)),
        "svd": (singular, normal(2, 3, dtype=np.complex128)),
        "values": (lambda x: tf.linalg.svd(x, compute_uv=False), normal(3, 2, dtype=np.float64)),
        "eigh": (eigen, normal(3, 3, dtype=np.float64)),
        "cholesky": (tf.linalg.cholesky, normal(3, 3, dtype=np.float64) + 5 * np.eye(3)),
    }
    check_each(tmp_path, cases, 1e-9)


@pytest.mark.parametrize("memory", ["linear", "sqrt"])
def test_arrays_and_branches_in_nested_loops(build, frames, memory):
    def loss(x, w, n):
        rows = tf.TensorArray(x.dtype, 0, dynamic_size=True, clear_after_read=False).unstack(x)

        def inner(j, h):
            branches = [lambda: tf.tanh(h @ w), lambda: h * rows.read(j % 3), lambda: h]
            if frames:  # TensorFlow cannot differentiate a Case there.
                return [tf.cond(j % 3 > 0, *branches[:2])]
            return [tf.switch_case(j % 3, branches)]

        def outer(i, h, kept):
            (h,) = repeat(i, inner, h + rows.read(i % 3))
            return h, kept.write(i, tf.cond(tf.reduce_sum(h) > 0, lambda: h * h, lambda: h))

        kept = tf.TensorArray(x.dtype, n, element_shape=[2, 9])
        h, kept = repeat(n, outer, x[0], kept)
        return weigh(h) + weigh(kept.stack())

    specs = spec(None, 2, 9), spec(9, 9), COUNT
    program = build(loss, *specs, frames=frames, by=[0, 1], grad_memory=memory)
    for trips in (1, 3, 8):
        program.check(normal(3, 2, 9), normal(9, 9) / 3, np.int32(trips), tolerance=1e-4)


def bits_plus_one(x):
    return tf.bitcast(tf.bitcast(x, tf.int32, name="there") + 1, tf.float32, name="culprit")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.PreventGradient(input=x, name="culprit"), "PreventGradient has no deriv"),
        (lambda x: tf.unique(x, name="culprit")[0], "Unique has no derivative"),
        (bits_plus_one, "'tg.bitcast' has no derivative"),
        (lambda x: repeat(2, lambda _, y: [ops.Mod(x=y, y=x, name="culprit")], x)[0], "Mod has"),
    ],
)
def test_an_op_without_a_derivative_is_refused_only_on_the_path(tmp_path, function, message):
    graph = tf.Graph()
    with graph.as_default():
        x, w = (tf.compat.v1.placeholder(tf.float32, [None], name) for name in "xw")
        tf.reduce_sum(function(x)[:1] * w, name="y")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with pytest.raises(graft.Error, match=f"culprit.*': cannot differentiate: {message}"):
        graft.compile(tmp_path / "graph.pb", outputs="y", grad="x")
    y, slope = graft.compile(tmp_path / "graph.pb", outputs="y", grad="w")([5], [1])
    assert slope.tolist() == [y]


@pytest.mark.parametrize("use_resource", [False, True])
def test_variables_of_a_loaded_graph(tmp_path, frames, use_resource):
    def loss(x):
        w = tf.compat.v1.Variable([1.0, 2.0], name="w", use_resource=use_resource)
        return tf.reduce_sum(repeat(2, lambda _, y: [y * w], x * tf.gather(w, [1, 1]))[0])

    with pytest.warns(UserWarning, match="no checkpoint"):
        program = Program(loss, [spec(2)], tmp_path, frames=frames, grad="w")
        graph = graft.Graph.load(tmp_path / "graph.pb")
        y, w = (graph.get_tensor_by_name(name) for name in (program.outputs[0].name, "w:0"))
        (slope,) = graft.gradients(y, w)
        (curvature,) = graft.gradients(slope[1], w)
        module = graft.compile(graph, outputs=[slope, curvature])
    # The loss is x0 w1 w0^2 + x1 w1^3.
    assert [each.name for each in program.module.outputs][1:] == ["gradients/w:0"]
    assert program.run(floats(3, 5))[1].tolist() == [12, 63]
    assert [each.tolist() for each in module(floats(3, 5))] == [[12, 63], [6, 60]]


def test_a_saved_model_by_key_and_by_variable(tmp_path):
    model = tf.Module()
    model.w = tf.Variable([1.0, -2.0], name="w")
    loss = tf.function(lambda x: {"loss": tf.reduce_sum(tf.nn.silu(x * model.w))})
    x = floats([3, 4], [-1, 0.5])
    tf.saved_model.save(
        model, tmp_path, loss.get_concrete_function(tf.TensorSpec([None, 2], name="x"))
    )
    with tf.GradientTape() as tape:
        tape.watch(fed := tf.constant(x))
        y = loss(fed)["loss"]
    with pytest.warns(UserWarning, match="custom gradient"):
        module = graft.compile(tmp_path, grad=["x", "w"])
    assert [each.name for each in module.outputs] == ["loss", "gradients/x", "gradients/w:0"]
    for got, wanted in zip(module(x), [y, *tape.gradient(y, [fed, model.w])], strict=True):
        np.testing.assert_allclose(got, wanted, 1e-5)
