import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

inexact = pytest.mark.parametrize("dtype", [np.float32, np.complex128])
shapes = [(2, 9, 4), (2, 3, 8), (1, 1, 1), (1, 16, 16), (0, 2, 2)]


def matrices(*shape, dtype):
    x = normal(*shape) + 1j * normal(*shape, seed=1)
    return (x if np.issubdtype(dtype, np.complexfloating) else x.real).astype(dtype)


def check(program, x):
    return program.check(x, tolerance=np.finfo(x.dtype).eps * 300)


def times_adjoint(x, y):
    return tf.matmul(x, y, adjoint_b=True)


@inexact
@pytest.mark.parametrize("full", [False, True])
def test_qr(build, dtype, full):
    program = build(lambda x: tf.linalg.qr(x, full), spec(None, None, None, dtype=dtype))
    for shape in shapes:
        check(program, matrices(*shape, dtype=dtype))
    check(program, np.triu(matrices(1, 4, 4, dtype=dtype), 1))


@inexact
@pytest.mark.parametrize("full", [False, True])
def test_singular_values(build, dtype, full):
    """The vectors' signs are free, so this compares what they multiply to."""

    def decompose(x):
        s, u, v = tf.linalg.svd(x, full)
        count = tf.shape(s)[1]
        whole = times_adjoint(u[..., :count] * tf.cast(s[:, None], x.dtype), v[..., :count])
        return s, whole, tf.matmul(u, u, adjoint_a=True), tf.matmul(v, v, adjoint_a=True)

    program = build(decompose, spec(None, None, None, dtype=dtype))
    for shape in shapes:
        check(program, matrices(*shape, dtype=dtype))
    for value in [0, 1e25]:
        check(program, np.full((1, 5, 4), value, dtype))


@inexact
def test_symmetric_eigenvalues(build, dtype):
    def decompose(x):
        values, vectors = tf.linalg.eigh(x)
        return values, times_adjoint(vectors * values[:, None], vectors)

    program = build(decompose, spec(None, None, None, dtype=dtype))
    for batch, size, _ in shapes:
        x = matrices(batch, size, size, dtype=dtype)
        check(program, np.tril(x + x.conj().mT))
    check(program, np.array([[[0, 1, 0], [1, 0, 0], [0, 0, 1]]], dtype))


def test_the_gradients_of_determinants(build):
    def gradients(x):
        return [tf.gradients(y, x) for y in (tf.linalg.det(x), tf.linalg.slogdet(x)[1])]

    check(build(gradients, spec(3, 4, 4)), normal(3, 4, 4))
