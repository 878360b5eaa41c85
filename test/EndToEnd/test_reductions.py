import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 2], [1, 2], [0, 1, 2]], ids=str)
def test_every_set_of_axes(build, axes):
    def reduce(x):
        floats = [f(x, axes) for f in (tf.reduce_sum, tf.reduce_max, tf.reduce_min)]
        return [*floats, tf.reduce_any(x > 2, axes), tf.reduce_all(x < 2, axes)]

    program = build(reduce, spec(None, None, None))
    for shape in [(3, 5, 7), (2, 70, 150), (1, 1, 1), (0, 3, 4), (3, 0, 4), (3, 4, 0)]:
        program.check(normal(*shape))


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, np.float64])
def test_other_types(build, dtype):
    functions = (tf.reduce_sum, tf.reduce_max, tf.reduce_min)
    program = build(
        lambda x: [f(x, i) for f in functions for i in (0, 1)], spec(9, 70, dtype=dtype)
    )
    program.check(integers(-(2**40), 2**40, 9, 70, dtype=np.int64).astype(dtype))


def test_nan_propagates_through_extremes(build):
    program = build(lambda x: (tf.reduce_max(x, 0), tf.reduce_min(x, 1)), spec(None, None))
    x = normal(30, 90)
    x[4, 70] = np.nan
    high, low = program.run(x)
    np.testing.assert_array_equal(high, x.max(0))
    np.testing.assert_array_equal(low, x.min(1))


@pytest.mark.parametrize("axis", [0, 1])
def test_ties_take_the_lower_index(build, axis):
    program = build(lambda x: (tf.argmax(x, axis), tf.argmin(x, axis)), spec(None, None))
    program.check(integers(0, 4, 40, 70).astype(np.float32))
    program.check(np.full((3, 3), -np.inf, np.float32))
    program.check_fails(normal(0, 0), match="Arg.*empty")


def test_more_terms_than_a_shader_may_loop_over(build):
    program = build(
        lambda x: (tf.reduce_sum(x), tf.reduce_sum(x, 0)), spec(None, None, dtype=np.int32)
    )
    for shape in [(70_000, 3), (70_000, 1), (1, 1_000_001)]:
        program.check(integers(0, 100, *shape))


def test_softmax_of_a_layer_norm(build):
    def normalize(x):
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        return tf.nn.softmax((x - mean) * tf.math.rsqrt(variance + 1e-5))

    program = build(normalize, spec(None, None))
    for shape in [(4, 1000), (300, 7), (1, 1), (0, 5)]:
        program.check(normal(*shape))


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_pools(build, padding):
    def pool(x):
        return tf.nn.max_pool2d(x, 3, 2, padding), tf.nn.avg_pool2d(x, (2, 3), 1, padding)

    program = build(pool, spec(None, None, None, 20))
    for shape in [(2, 9, 8, 20), (1, 3, 3, 20)]:
        program.check(normal(*shape))


def test_long_sums_do_not_drift(build):
    weights = np.float32([1, 2, 3])
    program = build(
        lambda x: (tf.reduce_mean(x), tf.reduce_mean(x * weights), tf.reduce_mean(x, 0)),
        spec(None, 3),
    )
    results = program.run(np.full((2_000_000, 3), 0.1, np.float32))
    for result, want in zip(results, [0.1, 0.2, 0.1], strict=True):
        np.testing.assert_allclose(result, want, rtol=1e-4)


def test_batch_norm_far_from_zero(build):
    one, mean = np.ones(5, np.float32), np.full(5, 1e4, np.float32)

    def normalize(x):
        return tf.compat.v1.nn.fused_batch_norm(x, one, one, mean, one / 1e4, is_training=False)[0]

    x = mean + normal(2, 3, 3, 5) / 100
    (result,) = build(normalize, spec(None, 3, 3, 5)).run(x)
    np.testing.assert_allclose(result, (x - mean) / np.sqrt(1e-4 + 1e-3) + 1, atol=1e-5)


def test_the_norm_of_integers_is_truncated(build):
    program = build(lambda x: tf.math.reduce_euclidean_norm(x, 1), spec(None, 2, dtype=np.int32))
    program.check(np.int32([[3, 4], [1, 1], [0, 0], [-20, 7]]))


def test_any_number_of_fed_axes(build):
    program = build(
        lambda x, axes: tf.reduce_max(x, axes, keepdims=True),
        spec(None, 3, None),
        spec(None, dtype=np.int32),
    )
    x = normal(4, 3, 5)
    for axes in [[], [1], [-1, 0], [2, 0, 1]]:
        program.check(x, np.int32(axes))
    for axes, cause in [([3], "out of range"), ([0, -3], "twice"), ([0, 1, 2, 0], "too many")]:
        program.check_fails(x, np.int32(axes), match=cause)
