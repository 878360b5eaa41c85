"""Shaders with 32-bit types alone give exactly TensorFlow's results in the other types."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

import graft

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int64, np.uint64]


@pytest.fixture
def target():
    return "vulkan"


@pytest.fixture
def minimal(build):
    return functools.partial(build, vulkan_profile="minimal")


def hard_integers(dtype, count=200):
    """The neighbours of powers of two, and numbers of every length, with either sign."""
    edges = [(1 << bit) + step for bit in (0, 7, 15, 16, 31, 32, 48, 63) for step in (-1, 0, 1)]
    random = np.random.default_rng(0)
    bits = random.integers(0, 1 << 64, count, np.uint64) >> random.integers(0, 64, count, np.uint64)
    bits = np.concatenate([np.array(edges, np.uint64), bits])
    return np.concatenate([bits, -bits]).astype(dtype)


def all_pairs(dtype):
    return [grid.ravel()[1:] for grid in np.meshgrid(*2 * [hard_integers(dtype)])]


def arithmetic(x, y):
    raw, bitwise = tf.raw_ops, tf.bitwise
    divisor = tf.where(tf.equal(y, 0) | tf.equal(y, tf.cast(-1, y.dtype)), tf.ones_like(y), y)
    count = bitwise.bitwise_and(y, 8 * y.dtype.size - 1)
    return [
        *(x + y, x - y, x * y, tf.minimum(x, y), tf.maximum(x, y)),
        *(x < y, x <= y, x > y, x >= y, tf.equal(x, y), tf.not_equal(x, y)),
        *(bitwise.bitwise_and(x, y), bitwise.bitwise_or(x, y), bitwise.bitwise_xor(x, y)),
        *(bitwise.left_shift(x, count), bitwise.right_shift(x, count)),
        *(op(x=x, y=divisor) for op in (raw.TruncateDiv, raw.FloorDiv, raw.FloorMod)),
    ]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_arithmetic(minimal, dtype):
    program = minimal(arithmetic, *2 * [spec(None, dtype=dtype)])
    program.check(*all_pairs(dtype))
    assert "emulated: " in program.module.report


@pytest.mark.parametrize("dtype", INTEGERS)
def test_casts_from_integers(minimal, dtype):
    def casts(x):
        results = [tf.cast(x, to) for to in (*INTEGERS, np.int32, bool, np.float32)]
        return [*results, tf.cast(x, tf.int64) < -3, tf.cast(x > 5, dtype)]

    ties = [(odd << 39) + step for odd in (2**24 + 1, 2**24 + 3) for step in (-1, 0, 1)]
    ties = np.array(ties, np.uint64)
    x = np.concatenate([hard_integers(np.uint64), ties, ties >> 9, -(ties >> 9)]).astype(dtype)
    minimal(casts, spec(None, dtype=dtype)).check(x, tolerance=0)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_casts_to_integers(minimal, dtype):
    x = hard_integers(dtype).astype(np.float32) * np.float32(0.99)
    minimal(lambda x: tf.cast(x, dtype), spec(None)).check(x)


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64])
def test_reductions_and_scatters(minimal, dtype):
    def function(x, rows):
        return [
            *(tf.reduce_sum(x, 0), tf.reduce_max(x, 1), tf.cumsum(x), tf.argmin(x, 1)),
            tf.math.unsorted_segment_sum(x, rows, 5),
            tf.gather(x, rows),
            tf.reduce_any(x > 100, 1),
        ]

    program = minimal(function, spec(None, 7, dtype=dtype), spec(None, dtype=np.int64))
    program.check(hard_integers(dtype).reshape(64, 7), integers(0, 5, 64, dtype=np.int64))


def test_a_failed_check_reports_both_words(minimal):
    program = minimal(lambda x, i: tf.gather(x, i * 2), spec(None), spec(None, dtype=np.int64))
    program.check_fails(normal(40), np.full(40, 2**32), match=str(2**33))


def test_narrow_floats(minimal):
    program = minimal(
        lambda x: [x * x, tf.cast(tf.cast(x, tf.bfloat16), tf.float32)],
        spec(None, dtype=np.float16),
    )
    program.check(normal(101, dtype=np.float16), tolerance=0)


def test_random_bits(minimal):
    def draw(seed):
        return [
            tf.random.stateless_uniform([99], seed),
            tf.random.stateless_uniform([99], seed, -5, 2**50, tf.int64),
        ]

    minimal(draw, spec(2, dtype=np.int64)).check(np.array([2**40 + 1, -7]), tolerance=0)


def test_float64_moves_and_casts(minimal):
    def function(x, y):
        moved = tf.where(y > 1, tf.reverse(x, [0]), np.pi)
        return [tf.cast(x, tf.float32), tf.cast(y, tf.float64), tf.concat([moved, x], 0)]

    largest = float(np.finfo(np.float32).max)
    ties = np.array([1 + 2.0**-24, 1 + 3 * 2.0**-24, largest + 2.0**103, 2.0**-126])
    edges = [0, np.inf, np.nan, 1e300, 1e-300, 1e-40, largest]
    x = np.concatenate(
        [edges, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), normal(99, dtype=float)]
    )
    x = np.concatenate([x, -x])
    with np.errstate(over="ignore"):
        y = x.astype(np.float32)
    program = minimal(function, spec(None, dtype=np.float64), spec(None))
    for got, want in zip(program.run(x, y), program.run_tensorflow(x, y), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
        np.testing.assert_array_equal(np.signbit(got), np.signbit(want))


def test_float64_scalars_stay_on_the_host(minimal):
    program = minimal(
        lambda x, s: x * tf.cast(tf.sqrt(s), tf.float32), spec(None), spec(dtype=np.float64)
    )
    program.check(normal(40), np.float64(2))


@pytest.mark.parametrize("reduced", [False, True])
def test_float64_arithmetic_is_refused(minimal, reduced):
    def function(x):
        return tf.sqrt(tf.cast(tf.reduce_sum(x) if reduced else x, tf.float64), name="root")

    with pytest.raises(graft.Error, match=r"root.*float64.*--floatx=float32"):
        minimal(function, spec(None))
