"""Special functions, beside TensorFlow's float64 ones. `pytest -s` prints their errors."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import spec

SAMPLES = 5000
EDGES = [-2.5, -1, 0, 0.5, 1, 2, 3, np.nan]
rng = np.random.default_rng(0)


def between(low, high):
    return rng.uniform(low, high, SAMPLES)


def spread(low, high):
    return np.exp(between(np.log(low), np.log(high)))


# The arguments, the bound in units of the type's epsilon, and the size of result below which the
# bound is absolute.
CASES = {
    "erfinv": ([np.r_[between(-1, 1), spread(1e-30, 1), 1 - spread(1e-7, 1)]], 4, 0),
    "ndtri": ([np.r_[between(0, 1), spread(1e-37, 1), 1 - spread(1e-7, 1)]], 4, 0),
    "digamma": ([np.r_[between(0, 10), spread(1e-30, 1e30), -spread(1e-3, 0.99)]], 8, 2),
    "bessel_i0e": ([np.r_[between(-30, 30), spread(1e-20, 1e30)]], 16, 0),
    "bessel_i1e": ([np.r_[between(-30, 30), spread(1e-20, 1e30)]], 16, 0),
    "bessel_i0": ([between(-80, 80)], 16, 0),
    "bessel_i1": ([between(-80, 80)], 16, 0),
    "zeta": ([1 + spread(1e-3, 10), spread(1e-2, 100)], 16, 0),
    "polygamma": ([np.floor(between(1, 8)), spread(1e-2, 100)], 32, 0),
    "igamma": ([spread(1e-2, 20), spread(1e-2, 40)], 32, 1),
    "igammac": ([spread(1e-2, 20), spread(1e-2, 40)], 32, 1),
    "betainc": ([spread(1e-2, 20), spread(1e-2, 20), between(0, 1)], 128, 1),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", CASES)
def test_special_function(build, name, dtype):
    function = getattr(tf.math, name)
    arguments, bound, floor = CASES[name]
    program = build(function, *[spec(None, dtype=dtype)] * len(arguments))
    arguments = [each.astype(dtype) for each in arguments]
    (got,) = program.run(*arguments)
    want = function(*(each.astype(np.float64) for each in arguments)).numpy()
    if name == "erfinv":  # TensorFlow rounds (x + 1) / 2.
        (y,) = arguments
        want = got - (tf.math.erf(got.astype(np.float64)) - y) * (np.pi**0.5 / 2) * np.exp(got**2)
        rest = tf.math.ndtri((1 - np.abs(y.astype(np.float64))) / 2) / -(2**0.5)
        want = np.where(np.abs(y) < 0.5, want, np.copysign(rest, y))
    errors = np.abs(got - want) / np.maximum(np.abs(want), floor) / np.finfo(dtype).eps
    print(f"{name} {got.dtype}: {errors.max():.1f}")
    assert errors.max() <= bound, [each[errors.argmax()] for each in arguments]

    edges = np.meshgrid(*[np.array(EDGES, dtype)] * len(arguments))
    program.check(*(each.ravel() for each in edges))
    program.check(*(each[:0] for each in arguments))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_slopes_of_the_incomplete_gamma_function(build, dtype, tolerance):
    def function(a, x):
        return tf.raw_ops.IgammaGradA(a=a, x=x), tf.raw_ops.RandomGammaGrad(alpha=a, sample=x)

    program = build(function, spec(None, 1, dtype=dtype), spec(None, dtype=dtype))
    for values in np.geomspace(0.1, 20, 40, dtype=dtype), np.array(EDGES, dtype):
        program.check(values[:, None], values, tolerance=tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_next_after(build, dtype):
    limits = np.finfo(dtype)
    values = np.array([0, limits.smallest_subnormal, limits.tiny, 1, limits.max, np.inf], dtype)
    values = np.r_[values, -values, dtype(np.nan)]
    program = build(tf.math.nextafter, spec(None, 1, dtype=dtype), spec(None, dtype=dtype))
    with np.errstate(over="ignore"):
        want = np.nextafter(values[:, None], values)
    np.testing.assert_array_equal(program.run(values[:, None], values)[0], want)


def test_population_count(build):
    types = [np.int8, np.uint16, np.int32, np.uint64]
    program = build(
        lambda *all: [tf.raw_ops.PopulationCount(x=x) for x in all],
        *(spec(None, dtype=each) for each in types),
    )
    data = b"\0" * 8 + b"\xff" * 8 + rng.bytes(80)
    program.check(*(np.frombuffer(data, each) for each in types))
