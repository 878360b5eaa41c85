"""How far a right answer may lie from TensorFlow's.

A program wraps each op that two implementations may round differently in one of the functions
below. They do nothing, unless the graph is built `with noise()`: then they disturb the op's result
as much as rounding could. Runs of that graph show, element by element, how much the program
magnifies such errors. An element that no rounding reaches gets no tolerance at all.
"""

import contextlib

import ml_dtypes
import numpy as np
import tensorflow as tf

#: The noise in an op's result, in units of the type's epsilon.
NOISE, NARROW_NOISE = 8, 1
#: How many times the largest deviation among the noisy runs is allowed.
MARGIN = 4

is_noisy = False


@contextlib.contextmanager
def noise():
    global is_noisy
    is_noisy = True
    try:
        yield
    finally:
        is_noisy = False


def magnitude(x):
    size = tf.cast(abs(x if x.dtype.is_complex else tf.cast(x, tf.float64)), tf.float64)
    return tf.stop_gradient(tf.where(tf.math.is_finite(size), size, tf.zeros_like(size)))


def largest(x):
    return tf.maximum(tf.reduce_max(magnitude(x)), 0)


def disturb(y, scale):
    """Adds noise in proportion to `scale()`."""
    if not is_noisy:
        return y
    units = NARROW_NOISE if y.dtype.size == 2 else NOISE
    reach = scale() * (units * float(ml_dtypes.finfo(y.dtype.as_numpy_dtype).eps))
    parts = [reach * tf.random.uniform(tf.shape(y), -1, 1, tf.float64) for _ in range(2)]
    return y + tf.cast(tf.complex(*parts) if y.dtype.is_complex else parts[0], y.dtype)


def rounded(y):
    """Each element is off by a few units in its own last place."""
    return disturb(y, lambda: magnitude(y))


def arithmetic(y):
    """Sums and products of exact numbers: exact too, unless they have outgrown the type.

    Fusing a multiplication with an addition, or reordering a sum, matters only then.
    """

    def scale():
        size = magnitude(y)
        parts = tf.stack([tf.math.real(y), tf.math.imag(y)]) if y.dtype.is_complex else y
        spare_bits = 5 if y.dtype.real_dtype == tf.float64 else 34
        bits = tf.bitcast(magnitude(parts), tf.int64)
        return size * tf.cast(tf.reduce_any(bits & (2**spare_bits - 1) > 0), tf.float64)

    return y if y.dtype.size == 2 else disturb(y, scale)


def cancelling(y, x):
    """A difference, whose error follows the largest element of the result or the operand."""
    return disturb(y, lambda: tf.maximum(largest(y), largest(x)) + 1)


def drifting(y, x):
    """A sum of rounded terms from `x`, whose error grows with their number."""

    def scale():
        terms = tf.cast(tf.size(x), tf.float64)
        return (largest(y) + largest(x)) * (1 + tf.sqrt(terms) / 8)

    return disturb(y, scale)


def differ(got, want):
    """Which elements differ. All NaNs are alike, and so are both zeros."""
    return (got != want) & ~((got != got) & (want != want))


def beyond_rounding(got, want, samples):
    """Which elements of `got` are further from `want` than its noisy `samples` explain."""
    wrong = differ(got, want)
    if want.dtype.kind in "biu":
        return wrong & ~np.any([sample != want for sample in samples], 0)
    tiny = float(ml_dtypes.finfo(want.dtype).tiny)
    got, want, samples = (np.asarray(x).astype(np.complex128) for x in (got, want, samples))
    with np.errstate(all="ignore"):
        deviations = np.where(differ(samples, want), abs(samples - want), 0)
        allowed = MARGIN * np.nan_to_num(deviations, nan=np.inf, posinf=np.inf).max(0) + tiny
        return wrong & ~(abs(got - want) <= allowed) & np.isfinite(allowed)
