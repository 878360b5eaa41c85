import itertools

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

raw = tf.raw_ops
BF16 = tf.bfloat16.as_numpy_dtype
INEXACT = [np.float16, BF16, np.float32, np.float64, np.complex64, np.complex128]


def assert_same_bits(program, *arrays):
    for got, want in zip(program.run(*arrays), program.run_tensorflow(*arrays), strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        assert got.tobytes() == want.tobytes(), (got, want)


def test_bitcast_between_all_widths(build):
    types = [np.int8, BF16, np.float16, np.uint32, np.float64, np.complex64, np.complex128]

    def function(*inputs):
        results = []
        for x, to in itertools.product(inputs, map(tf.as_dtype, types)):
            ratio = to.size // x.dtype.size
            results.append(tf.bitcast(tf.reshape(x, [-1, ratio]) if ratio > 1 else x, to))
        return results

    program = build(function, *(spec(None, dtype=each) for each in types))
    for count in 0, 96:
        data = integers(0, 256, count, dtype=np.uint8).tobytes()
        assert_same_bits(program, *(np.frombuffer(data, each) for each in types))


def test_bitcast_checks_the_last_axis(build):
    program = build(lambda x: tf.bitcast(x, tf.float32), spec(None, None, dtype=np.uint8))
    program.check(integers(0, 100, 3, 4, dtype=np.uint8))
    program.check_fails(np.zeros((4, 3), np.uint8), match="Bitcast needs 4 elements .* got 3")


def test_truncating_casts(build):
    def function(*inputs):
        pairs = itertools.product(inputs, INEXACT)
        # For this one pair, TensorFlow clears bits of the exponent too.
        faulty = tf.float64, np.complex64
        return [raw.Cast(x=x, DstT=to, Truncate=True) for x, to in pairs if (x.dtype, to) != faulty]

    program = build(function, *(spec(None, dtype=each) for each in INEXACT))
    z = np.concatenate([normal(50, dtype=np.complex128), [65535, 1e-7, -np.inf, 2 - 2**-40]])
    with np.errstate(over="ignore"):
        arrays = [(z if np.dtype(each).kind == "c" else z.real).astype(each) for each in INEXACT]
    assert_same_bits(program, *arrays)


@pytest.mark.parametrize("other", [np.bool_, np.uint8, np.int64])
def test_casts_to_and_from_complex(build, other):
    program = build(
        lambda z, x: (raw.Cast(x=z, DstT=other), raw.Cast(x=x, DstT=tf.complex128)),
        spec(None, dtype=np.complex64),
        spec(None, dtype=other),
    )
    program.check(np.complex64([0, 1j, 2.9 - 7j, 100]), np.array([0, 1, 200]).astype(other))
