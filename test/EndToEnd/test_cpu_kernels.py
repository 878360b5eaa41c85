"""The CPU's fast paths, at sizes that reach them and at their edges."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, repeat, spec

import graft


@pytest.fixture
def target():
    return "cpu"


def uses_winograd(program):
    return "map 4x4x" in program.module.report


def test_winograd_at_any_size(build):
    weights, bias = normal(3, 3, 128, 130), normal(130)
    program = build(
        lambda x: [tf.nn.relu(tf.nn.conv2d(x, weights, 1, p) + bias) for p in ("SAME", "VALID")],
        spec(None, None, None, 128),
    )
    assert uses_winograd(program)
    for size in [(1, 8, 6), (2, 7, 9), (1, 3, 3), (3, 4, 3)]:
        program.check(normal(*size, 128))
    # TensorFlow gives an empty batch the wrong number of channels.
    assert program.run(normal(0, 5, 5, 128))[1].shape == (0, 3, 3, 130)


def test_winograd_keeps_integers_exact_and_nan_in_its_windows(build):
    weights = integers(-8, 8, 3, 3, 64, 64).astype(np.float32)
    program = build(lambda x: tf.nn.conv2d(x, weights, 1, "SAME"), spec(1, 9, 10, 64))
    assert uses_winograd(program)
    x = integers(-8, 8, 1, 9, 10, 64).astype(np.float32)
    x[0, 3, 4, 5] = x[0, 8, 0, 0] = np.nan
    program.check(x, tolerance=0)


@pytest.mark.parametrize("channels, size", [(32, 16), (128, 3)], ids=["narrow", "small"])
def test_winograd_is_left_where_it_would_not_pay(build, channels, size):
    weights = normal(3, 3, channels, channels)
    program = build(lambda x: tf.nn.conv2d(x, weights, 1, "SAME"), spec(1, size, size, channels))
    assert not uses_winograd(program)
    program.check(normal(1, size, size, channels))


def test_deep_products_are_taken_in_blocks(build):
    weights = integers(-2, 3, 5003, 70).astype(np.float32)
    bias, window = normal(70), normal(5, 2, 700, 70)
    program = build(
        lambda x, image: [
            x @ weights + bias,
            tf.tanh((x @ weights) / 70),
            x @ weights[:, ::-1] > 0,
            tf.nn.conv2d(image, window, 1, "SAME"),
        ],
        spec(None, 5003),
        spec(1, 6, 5, 700),
    )
    for rows in (1, 2, 3, 97, 300):
        program.check(integers(-9, 9, rows, 5003).astype(np.float32), normal(1, 6, 5, 700))


def test_a_product_of_any_depth(build):
    program = build(tf.matmul, spec(None, None), spec(None, None))
    for rows, depth, columns in [(19, 0, 65), (19, 1, 65), (7, 4609, 130), (260, 9300, 17)]:
        program.check(normal(rows, depth), normal(depth, columns))


def test_products_with_few_columns(build):
    window, weights = normal(3, 3, 37, 3), normal(300, 5)
    program = build(
        lambda image, x, y: [
            tf.nn.conv2d(image, window, 1, "SAME"),
            tf.sigmoid(x @ weights),
            tf.matmul(x[:3], y, transpose_b=True),
        ],
        spec(None, 7, 6, 37),
        spec(23, 300),
        spec(None, 300),
    )
    for count in (0, 1, 6):
        program.check(normal(count + 1, 7, 6, 37), normal(23, 300), normal(count, 300))


@pytest.mark.parametrize("shape", [(2, 9, 8), (None, None, None)], ids=["static", "dynamic"])
def test_padding_is_never_stored(build, shape):
    dense, depthwise = normal(3, 2, 20, 24), normal(3, 3, 24, 1)

    def network(x):
        x = tf.nn.relu(tf.nn.conv2d(x, dense, 1, "SAME", dilations=2))
        x = tf.nn.depthwise_conv2d(x, depthwise, [1, 2, 2, 1], "SAME") - 100
        return tf.nn.max_pool2d(x, 3, 1, "SAME")

    program = build(network, spec(*shape, 20))
    assert program.kernels == 3
    for size in [shape] if shape[0] else [(1, 1, 1), (2, 6, 7)]:
        program.check(normal(*size, 20))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.bool_])
def test_transposes_go_by_squares(build, dtype):
    program = build(
        lambda x, y: [tf.transpose(x, [2, 0, 1]), tf.equal(tf.transpose(y), y[::-1])],
        spec(None, None, None, dtype=dtype),
        spec(32, 32, dtype=dtype),
    )
    for shape in [(1, 1, 1), (2, 17, 35), (3, 48, 9), (2, 0, 5)]:
        program.check(integers(0, 3, *shape).astype(dtype), integers(0, 3, 32, 32).astype(dtype))


def test_a_normalised_softmax_is_one_pass(build):
    def normalise(x):
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        return tf.nn.softmax((x - mean) * tf.math.rsqrt(variance + 1e-5))

    program = build(normalise, spec(None, 3, 203))
    assert program.kernels == 1
    for rows in (0, 1, 50):
        program.check(normal(rows, 3, 203))


def test_long_reductions_share_threads_and_keep_their_bits(build, tmp_path):
    program = build(
        lambda x: [tf.reduce_sum(x * x), tf.reduce_max(x), tf.reduce_mean(x, 0), tf.argmin(x)],
        spec(None, 21),
        threads=2,
    )
    for rows in (1, 400, 100_003):
        results = program.check(normal(rows, 21), tolerance=1e-4)
    assert program.module.statistics.parallel_kernels >= 4
    program.module.save(tmp_path / "sums.graft")
    for threads in (1, 5):
        others = graft.load(tmp_path / "sums.graft", threads=threads)(normal(100_003, 21))
        assert all(map(np.array_equal, results, others))


def test_a_filter_gradient_is_summed_in_parts(build):
    def differentiate(x, w):
        y = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, w, 1, "SAME")), 2, 2, "VALID")
        return tf.gradients(y * y, w)

    program = build(differentiate, spec(None, 12, 10, 5), spec(3, 3, 5, 20))
    assert "map ?x5x3x3x20" in program.module.report
    for batch in (1, 19, 64):
        program.check(normal(batch, 12, 10, 5), normal(3, 3, 5, 20))


@pytest.mark.parametrize("steps", [9, None])
def test_a_recurrence_multiplies_its_input_once(build, steps):
    across, along = normal(20, 30) / 5, normal(30, 30) / 5

    def recur(xs):
        start = tf.zeros([tf.shape(xs)[1], 30])
        return repeat(tf.shape(xs)[0], lambda t, h: [tf.tanh(xs[t] @ across + h @ along)], start)

    program = build(recur, spec(steps, None, 20))
    (projection,) = [row for row in program.module.report.splitlines() if "over 20" in row]
    assert "once" in projection
    for count in [9] if steps else [0, 1, 9]:
        program.check(normal(count, 2, 20))
