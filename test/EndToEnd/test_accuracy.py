"""Measures the elementary functions against the C library's long double ones.

With `pytest -s` it prints the figures of docs/math.md.
"""

import ctypes
import ctypes.util

import numpy as np
import pytest
import tensorflow as tf
from oracle import spec

BOUND = 4
SAMPLES = 20_000
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))

pytestmark = [
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


class LongDouble(ctypes.c_longdouble):
    """ctypes rounds a result to a Python float unless its type is a subclass."""


def from_libm(name):
    function = LIBM[name]
    function.argtypes, function.restype = [ctypes.c_longdouble], LongDouble
    return lambda x: np.frombuffer(b"".join(bytes(function(float(v))) for v in x), np.longdouble)


FAMILIES = {
    "exponential": {
        "exp": np.exp,
        "expm1": np.expm1,
        "sinh": np.sinh,
        "cosh": np.cosh,
        "tanh": np.tanh,
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    },
    "logarithm": {
        "log": np.log,
        "log1p": np.log1p,
        "asinh": np.arcsinh,
        "acosh": np.arccosh,
        "atanh": np.arctanh,
    },
    "trigonometry": {
        "sin": np.sin,
        "cos": np.cos,
        "tan": np.tan,
        "asin": np.arcsin,
        "acos": np.arccos,
        "atan": np.arctan,
    },
    "error": {"erf": from_libm("erfl"), "erfc": from_libm("erfcl")},
}


def special_values(dtype):
    limits = np.finfo(dtype)
    values = [0, 0.5, 1, 2, 2.5, 3, 1 - limits.epsneg, 1 + limits.eps, 2**24 - 1, 2.0**53]
    values = np.array([*values, limits.tiny, limits.max, np.inf, np.nan], dtype)
    return np.concatenate([values, -values])


def any_normal(rng, dtype):
    limits = np.finfo(dtype)
    exponents = rng.integers(limits.minexp, limits.maxexp, SAMPLES)
    return np.ldexp(rng.uniform(1, 1.999, SAMPLES), exponents) * rng.choice([-1, 1], SAMPLES)


def arguments(dtype):
    """Every binade, and more densely the places where formulas change or cancel."""
    rng = np.random.default_rng(0)
    limits = np.finfo(dtype)
    overflow = np.log(float(limits.max))
    small = np.exp2(rng.uniform(-limits.nmant, 0, SAMPLES)) * rng.choice([-1, 1], SAMPLES)
    parts = [rng.uniform(-reach, reach, SAMPLES) for reach in (1, 3, 10, 30, overflow + 2)]
    parts += [any_normal(rng, dtype), small, 1 / small, 1 + small, small - 1, 2 + small]
    parts += [np.floor(np.exp2(rng.uniform(0, 30, SAMPLES))) * (np.pi / 2)]
    parts += [np.outer([-1, 1], overflow + np.linspace(-2, 1, 500)).ravel()]
    ends = np.array([overflow, np.log(float(limits.tiny))], dtype)
    parts += [ends, np.nextafter(ends, np.inf), np.nextafter(ends, -np.inf)]
    # In each type, the number that is closest to a multiple of pi / 2.
    parts += [[16367173 * 2.0**72, 6381956970095103 * 2.0**797], special_values(dtype)]
    return np.concatenate(parts).astype(dtype)


def find_failures(name, got, exact, inputs, floor=0):
    """Errors count in ulp of the result, or of `floor` if that is larger."""
    limits = np.finfo(got.dtype)
    want = exact.astype(got.dtype)
    _, exponent = np.frexp(np.maximum(np.abs(exact), floor))
    errors = np.abs(got - exact) / np.ldexp(np.longdouble(1), exponent - limits.nmant - 1)
    # What is subnormal, or within the bound of being so, may flush to zero.
    edge = limits.tiny * (1 + BOUND * limits.eps)
    errors[(np.abs(exact) < edge) & (np.abs(got) < edge)] = 0
    errors[(got == want) & np.isinf(want) | np.isnan(got) & np.isnan(want)] = 0
    errors[np.isnan(errors) | (exact == 0) & (np.signbit(got) != np.signbit(want))] = np.inf
    at = errors.argmax()
    label = f"{name} {got.dtype}"
    print(f"{label}: {errors[at]:.1f} ulp")
    if errors[at] <= BOUND:
        return []
    where = ", ".join(repr(x[at]) for x in inputs)
    return [f"{name}({where}) is {got[at]!r}, not {want[at]!r}"]


def special_pairs(dtype):
    values = special_values(dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def pairs(dtype, *parts):
    """`parts`, pairs of any normal numbers, and all pairs of special values."""
    rng = np.random.default_rng(1)
    parts = [*parts, (any_normal(rng, dtype), any_normal(rng, dtype)), special_pairs(dtype)]
    return [np.concatenate(side).astype(dtype) for side in zip(*parts, strict=True)]


@pytest.mark.parametrize("family", FAMILIES)
def test_functions_of_one_argument(build, dtype, family):
    functions = FAMILIES[family]
    program = build(lambda x: [getattr(tf.math, f)(x) for f in functions], spec(None, dtype=dtype))
    x = arguments(dtype)
    failures = []
    for (name, reference), got in zip(functions.items(), program.run(x), strict=True):
        failures += find_failures(name, got, reference(x.astype(np.longdouble)), [x])
    assert not failures, "\n".join(failures)


def test_lgamma(build, dtype):
    x = arguments(dtype)
    (got,) = build(tf.math.lgamma, spec(None, dtype=dtype)).run(x)
    exact = from_libm("lgammal")(x)
    left = x < 0
    assert not find_failures("lgamma", got[~left], exact[~left], [x[~left]])
    # The reflection subtracts lgamma(-x), and the two terms cancel near the zeros.
    floor = np.maximum(np.abs(from_libm("lgammal")(-x[left])), 2)
    assert not find_failures("lgamma below 0", got[left], exact[left], [x[left]], floor)


def test_pow(build, dtype):
    rng = np.random.default_rng(2)
    bases = np.abs(arguments(dtype)).astype(np.float64)
    # These spread the results over the whole range, where the logarithm's error is magnified.
    exponents = rng.uniform(-1, 1, len(bases)) * np.log(np.finfo(dtype).max) / np.log(bases)
    whole = rng.uniform(-3, 3, SAMPLES), rng.integers(-40, 40, SAMPLES)
    x, y = pairs(dtype, (bases, exponents), whole)
    (got,) = build(tf.pow, *[spec(None, dtype=dtype)] * 2).run(x, y)
    assert not find_failures("pow", got, np.power(x.astype(np.longdouble), y), [x, y])


def test_pow_with_a_constant_exponent(build, dtype):
    exponents = [-3, -2, -1, 0, 0.5, 1, 2, 3, 4, 5]
    x = arguments(dtype)
    results = build(lambda x: [x**y for y in exponents], spec(None, dtype=dtype)).run(x)
    for y, got in zip(exponents, results, strict=True):
        exact = np.power(x.astype(np.longdouble), np.full_like(x, y))
        assert not find_failures(f"pow {y}", got, exact, [x])


def test_atan2(build, dtype):
    y, x = pairs(dtype, np.random.default_rng(3).standard_normal((2, 10 * SAMPLES)))
    (got,) = build(tf.atan2, *[spec(None, dtype=dtype)] * 2).run(y, x)
    assert not find_failures("atan2", got, np.arctan2(y.astype(np.longdouble), x), [y, x])


def test_the_remainder_is_exact(build, dtype):
    rng = np.random.default_rng(4)
    near = rng.standard_normal((2, SAMPLES))
    near[0] *= np.exp2(rng.uniform(0, 70, SAMPLES))
    x, y = pairs(dtype, near, rng.integers(-50, 50, (2, SAMPLES)))
    program = build(lambda x, y: tf.raw_ops.Mod(x=x, y=y), *[spec(None, dtype=dtype)] * 2)
    (got,) = program.run(x, y)
    want = np.fmod(x, y)
    is_kept = ~(np.abs(want) < np.finfo(dtype).tiny) | (want == 0)
    np.testing.assert_array_equal(got[is_kept], want[is_kept])
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))
