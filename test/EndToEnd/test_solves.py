import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

ops = tf.raw_ops
inexact = pytest.mark.parametrize("dtype", [np.float32, np.float64])
shapes = [(3, 20, 4), (1, 1, 1), (0, 3, 2), (2, 0, 2), (2, 3, 0)]


def matrices(*shape, dtype):
    return normal(*shape, dtype=dtype)


def tolerance(dtype):
    return np.finfo(dtype).eps * 1000


@inexact
def test_solves_inverses_and_determinants(build, dtype):
    def solve(a, b):
        return (
            [tf.linalg.solve(a, b, adjoint) for adjoint in (False, True)],
            tf.linalg.inv(a),
            tf.linalg.det(a),
            tf.linalg.slogdet(a),
            tf.linalg.lu(a),
        )

    program = build(solve, *[spec(None, None, None, dtype=dtype)] * 2)
    for batch, size, columns in shapes:
        a, b = matrices(batch, size, size, dtype=dtype), matrices(batch, size, columns, dtype=dtype)
        program.check(a, b, tolerance=tolerance(dtype))
    ones = np.ones((1, 2, 2), dtype)
    program.check_fails(ones, ones, match="(Matrix|Lu).*not invertible")
    program.check_fails(ones[:, :1], ones, match="(Matrix|Lu).*1 by 2 is not square")


def test_determinants_at_the_edges(build):
    program = build(lambda a: (tf.linalg.det(a * 2), tf.linalg.slogdet(a)), spec(None, None))
    program.check(np.ones((3, 3), np.float32))
    (determinant, _, _) = program.run(np.diag(np.float32([1e30, 1e30, 1e-30, -1e-30])))
    assert determinant == pytest.approx(-16, rel=1e-4)


@inexact
def test_cholesky(build, dtype):
    program = build(tf.linalg.cholesky, spec(None, None, None, dtype=dtype))
    for batch, size, _ in shapes:
        x = matrices(batch, size, 3 * size, dtype=dtype)
        program.check(np.tril(x @ x.conj().mT), tolerance=tolerance(dtype))
    x = np.array([[[1, 2], [2, 1]], [[4, 0], [2, 5]]], dtype)
    # Where it fails, TensorFlow leaves the upper triangle as it found the memory.
    np.testing.assert_allclose(program.run(x)[0], np.tril(program.run_tensorflow(x)[0]), rtol=1e-5)


@inexact
def test_triangular_solves_broadcast(build, dtype):
    def solve(a, b):
        return [
            tf.linalg.triangular_solve(a, b, lower, adjoint)
            for lower in (False, True)
            for adjoint in (False, True)
        ]

    program = build(solve, spec(None, 1, None, None, dtype=dtype), spec(2, None, None, dtype=dtype))
    for batch, size, columns in shapes:
        a = matrices(batch, 1, size, size, dtype=dtype) + 5 * np.eye(size, dtype=dtype)
        program.check(a, matrices(2, size, columns, dtype=dtype), tolerance=tolerance(dtype))
