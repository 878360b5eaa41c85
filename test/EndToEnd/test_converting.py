import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec

import graft

WEIGHTS = normal(128, 128) / 11
int64s = spec(None, dtype=np.int64)


def weight_bytes(program):
    return int(program.module.report.split("weights: ")[1].split()[0])


@pytest.mark.parametrize(("floatx", "tolerance"), [(np.float16, 5e-3), (ml_dtypes.bfloat16, 4e-2)])
@pytest.mark.parametrize("frames", [False, True])
def test_a_recurrence_in_narrow_floats(build, floatx, tolerance, frames):
    def run(x, n):
        return repeat(n, lambda i, h: [tf.cond(i > 0, lambda: tf.tanh(h @ WEIGHTS), lambda: h)], x)

    program = build(run, spec(None, 128), COUNT, floatx=floatx, frames=frames)
    (y,) = program.check(normal(3, 128), np.int32(4), tolerance=tolerance)
    np.testing.assert_array_equal(y, y.astype(floatx).astype(np.float32))
    assert weight_bytes(program) < WEIGHTS.nbytes * 0.7


def test_what_float16_would_spoil_stays_wide(build):
    def run(x, mask):
        mean, variance = tf.nn.moments(x, 1, keepdims=True)
        return (
            (x - mean) * tf.math.rsqrt(variance + 1e-12),
            tf.nn.softmax(x / 500 + (1 - mask) * -1e9),
            tf.reduce_sum(x * x),
            tf.cast(tf.size(x), tf.float32) + 1,
            tf.cast(x * 100, tf.int32),
        )

    program = build(run, spec(None, None), spec(None, None), floatx="float16")
    x, mask = np.round(normal(3, 30000) * 400), integers(0, 2, 3, 30000).astype(np.float32)
    x[1], mask[2] = 7, 0
    program.check(x, mask, tolerance=5e-3)
    assert "a constant that is too large: mul" in program.module.report


def test_loops_end_as_they_did(build):
    def run(x):
        def count(t, y):
            return t + 1, y * 0.5

        def halve(y, trips):
            return y * 0.5, trips + 1

        return (
            tf.while_loop(lambda t, _: t < 2100, count, (0.0, x))[0],
            tf.while_loop(lambda y, _: tf.reduce_max(y) > 1e-12, halve, (x, 0))[1],
        )

    assert build(run, spec(None), floatx="float16").check(normal(40))[0] == 2100


def test_a_solver_keeps_the_digits_that_its_tolerance_needs(build):
    def root(x):
        def is_off(y, trips):
            return (tf.reduce_max(tf.abs(y * y - x)) > 1e-13) & (trips < 99)

        return tf.while_loop(is_off, lambda y, trips: ((y + x / y) / 2, trips + 1), (x, 0))

    program = build(root, spec(None, dtype=np.float64), floatx="float32")
    assert program.check(np.linspace(1, 9, 40))[1] < 99


def test_exempt_nodes_keep_their_type(build):
    def run(x):
        return tf.matmul(x, WEIGHTS, name="head")

    program = build(run, spec(None, 128), floatx="float16", floatx_exempt="^he")
    program.check(normal(3, 128) * 1e6)
    assert "its name is exempt: head" in program.module.report


@pytest.mark.parametrize(("source", "floatx"), [(np.float64, "float32"), (np.float16, "float64")])
def test_other_conversions_keep_the_signature(build, source, floatx):
    def run(x):
        rows = tf.map_fn(tf.sin, x @ WEIGHTS.astype(source))
        return tf.nn.softmax(rows), tf.math.top_k(x, 2), x > 0

    program = build(run, spec(None, 128, dtype=source), floatx=floatx)
    program.check(normal(3, 128, dtype=source), tolerance=2e-3)


def test_an_unknown_type_lists_the_valid_ones(build):
    for floatx in ["half", np.int32, object()]:
        with pytest.raises(graft.Error, match=r"float16.*bfloat16.*float32.*float64"):
            build(tf.sin, spec(3), floatx=floatx)


def test_narrowing_keeps_the_meaning(build):
    def run(x, n):
        clipped = tf.clip_by_value(x, -(2**63), 2**63 - 1)
        (grown,) = repeat(n, lambda _, y: [y * 3 + 1], x)
        (turned,) = repeat(n, lambda _, y: [tf.reverse(y, [0])], clipped)
        return (
            (x * x, x + 1, -x, tf.abs(x), x // -1, tf.reduce_sum(x), x < 2**40),
            (clipped, grown, turned, tf.minimum(x, -(2**40)), tf.reduce_max(x[None], 1)),
            tf.gather(normal(7), x % 7),
            tf.range(tf.size(x, tf.int64)) // 2,
        )

    program = build(run, int64s, COUNT, narrow_int64=True)
    for x in [[2**31 - 1, -(2**31), 0, -5, 12345], []]:
        program.check(np.int64(x), np.int32(9))
    assert "its result may not fit in 32 bits: while/mul" in program.module.report
    for value in [2**31, -(2**31) - 1]:
        with pytest.raises(graft.Error, match=f"{value} does not fit in 32 bits.*Placeholder"):
            program.run(np.int64([0, value]), np.int32(0))


@pytest.mark.parametrize("frames", [False, True])
def test_the_first_bad_number_is_found(build, frames):
    def run(x, n):
        def step(_, y):
            return [y - 1 + tf.where(y > 0, tf.math.log(y, name="log") * 0, 0)]

        return repeat(n, lambda _, y: repeat(2, step, y), x), tf.math.divide_no_nan(x, x * 0)

    program = build(run, spec(None, 3), COUNT, check_numerics=True, frames=frames)
    x = np.float32([[9, 9, 9], [9, 9, 4.5]])
    program.check(x, np.int32(2))
    program.check(x[:0], np.int32(2))
    with pytest.raises(
        graft.Error, match=r"log.*gave -?nan at index \[1, 2\] on trip 2, inner trip 1"
    ):
        program.run(x, np.int32(3))
    with pytest.raises(graft.Error, match=r"Placeholder.*gave inf at index \[0, 0\]"):
        program.run(x * np.inf, np.int32(0))


def test_checks_see_the_overflow_of_a_narrow_type(build):
    program = build(
        lambda x: tf.matmul(x, WEIGHTS, name="dense"),
        spec(None, 128),
        floatx="float16",
        check_numerics=True,
    )
    with pytest.raises(graft.Error, match=r"dense.*gave -?(inf|nan)"):
        program.run(normal(1, 128) * 1e6)
