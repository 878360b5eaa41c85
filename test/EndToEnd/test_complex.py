import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

import graft

raw = tf.raw_ops
C64, C128 = np.complex64, np.complex128
TOLERANCES = {C64: 1e-5, C128: 1e-13}
both_widths = pytest.mark.parametrize("dtype", [C64, C128])


@both_widths
def test_arithmetic(build, dtype):
    def function(z, w):
        binary = [tf.add, tf.subtract, tf.multiply, tf.divide, tf.math.divide_no_nan, tf.equal]
        binary += [tf.not_equal, tf.math.squared_difference, tf.math.multiply_no_nan]
        unary = [tf.negative, tf.square, tf.abs, tf.sign, tf.math.reciprocal, tf.math.conj]
        unary += [tf.math.real, tf.math.imag, tf.math.angle, tf.ones_like]
        joined = tf.complex(tf.math.real(z), tf.math.imag(w))
        return [f(z, w) for f in binary], [f(z) for f in unary], joined, z * (2 - 3j)

    program = build(function, spec(None, 1, dtype=dtype), spec(None, dtype=dtype))
    z, w = normal(5, 1, dtype=dtype), normal(11, dtype=dtype)
    w[:2] = z[0, 0], z[0, 0].conj()
    program.check(z, w, tolerance=TOLERANCES[dtype])
    program.check(z[:0], w)


def test_magnitudes_and_quotients_do_not_overflow_early(build):
    program = build(lambda z, w: (tf.abs(z), z / w), *[spec(None, dtype=C64)] * 2)
    z = np.array([3e30 + 4e30j, 3e-30 - 4e-30j, 0, 1, 1], C64)
    w = np.array([1e30j, 1e-30, 1j, np.inf, 2e38], C64)
    size, quotient = program.run(z, w)
    np.testing.assert_allclose(size, [5e30, 5e-30, 0, 1, 1], rtol=1e-6)
    np.testing.assert_allclose(quotient, [4 - 3j, 3 - 4j, 0, 0, 0], rtol=1e-6, atol=1e-37)


FUNCTIONS = {
    "exp": np.exp,
    "expm1": lambda z: 2 * np.exp(z / 2) * np.sinh(z / 2),
    "log": np.log,
    "log1p": lambda z: np.where(abs(z) < 1e-6, z - z * z / 2, np.log1p(z)),
    "sqrt": np.sqrt,
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{f}": getattr(np, f"arc{f}") for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}


@both_widths
def test_elementary_functions(build, dtype):
    program = build(lambda z: [getattr(tf.math, f)(z) for f in FUNCTIONS], spec(None, dtype=dtype))
    # Both sides of each branch cut, along both axes.
    cuts = [complex(x, zero) for x in (-4, -0.5, 0.5, 4) for zero in (0.0, -0.0)]
    cuts += [complex(z.imag, z.real) for z in cuts]
    parts = [normal(100, dtype=dtype) * scale for scale in (1e-12, 1, 10)]
    z = np.concatenate([*parts, cuts]).astype(dtype)
    for (name, reference), got in zip(FUNCTIONS.items(), program.run(z), strict=True):
        want = reference(z.astype(np.clongdouble))
        if name == "log1p":  # Adding 1 loses the sign of a zero in NumPy.
            want.imag = np.copysign(want.imag, z.imag)
        np.testing.assert_allclose(got, want, rtol=TOLERANCES[dtype], err_msg=name)


def test_powers(build):
    program = build(lambda z, w: (z**w, z**2, tf.math.xlogy(z, w)), *[spec(None, dtype=C64)] * 2)
    z, w = normal(20, dtype=C64), normal(20, dtype=C64, seed=1)
    z[0], w[0] = 0, 2
    program.check(z, w)


def test_gradient_ops_conjugate(build):
    ops = [raw.TanhGrad, raw.SigmoidGrad, raw.SqrtGrad, raw.RsqrtGrad, raw.ReciprocalGrad]
    program = build(lambda y, dy: [op(y=y, dy=dy) for op in ops], *[spec(None, dtype=C64)] * 2)
    program.check(normal(9, dtype=C64), normal(9, dtype=C64, seed=1))


def test_products_and_adjoints(build):
    weights = normal(4, 200, dtype=C64)

    def function(a, b):
        return (
            tf.matmul(a, b, adjoint_a=True),
            tf.matmul(a, b, adjoint_b=True),
            tf.matmul(a[0], b, transpose_a=True),
            tf.einsum("bij,jk->ki", a, b),
            b @ weights,
            tf.linalg.adjoint(a),
        )

    program = build(function, spec(None, 4, 4, dtype=C64), spec(4, 4, dtype=C64))
    program.check(normal(3, 4, 4, dtype=C64), normal(4, 4, dtype=C64))


def test_reductions(build):
    def function(z):
        reductions = [tf.reduce_sum, tf.reduce_prod, tf.math.reduce_euclidean_norm]
        return [f(z, axis) for f in reductions for axis in (1, (0, 2))], tf.reduce_mean(z, 2)

    program = build(function, spec(None, None, 2, dtype=C64))
    for rows, columns in (3, 7), (1, 1), (2, 0), (0, 4):
        program.check(normal(rows, columns, 2, dtype=C64))


def test_data_movement(build):
    def function(z, indices):
        return (
            tf.concat([z, z[::-1, 1:]], 1),
            tf.gather(z, indices, axis=1),
            tf.pad(z, [[1, 0], [0, 2]], constant_values=1j),
            tf.tile(tf.transpose(z), [2, 1]),
            tf.where(tf.math.real(z) > 0, z, 2 + 1j),
            tf.linalg.diag(z),
            tf.one_hot(indices, 3, on_value=C128(1j), off_value=C128(2)),
            tf.fill(tf.shape(z), C128(3 - 1j)),
            tf.constant(np.zeros((0, 2), C128)),
            z,
        )

    program = build(function, spec(None, 3, dtype=C128), spec(None, dtype=np.int32))
    program.check(normal(4, 3, dtype=C128), integers(0, 3, 5), tolerance=0)
    program.check(normal(0, 3, dtype=C128), integers(0, 3, 0))
    program.check_fails(normal(4, 3, dtype=C128), np.int32([3]), match="GatherV2.*index 3")


@pytest.mark.parametrize("frames", [False, True])
def test_loops_and_branches(build, frames):
    def function(c, count):
        def step(trip, z, orbit):
            z = tf.cond(tf.abs(z) < 1, lambda: z * z + c, lambda: 1 / z)
            return [trip + 1, z, tf.concat([orbit * 1j, [z]], 0)]

        invariants = [tf.TensorShape(shape) for shape in ([], [], [None])]
        start = [0, c, tf.zeros([0], C64)]
        return tf.while_loop(lambda trip, *_: trip < count, step, start, invariants)

    program = build(function, spec(dtype=C64), spec(dtype=np.int32), frames=frames)
    for count in 0, 9:
        program.check(C64(0.4 + 0.5j), np.int32(count))


def test_python_numbers_are_inputs(build):
    program = build(lambda z, w: z * w, spec(None, dtype=C64), spec(dtype=C64))
    np.testing.assert_array_equal(program.run([1, 2j], 1j)[0], C64([1j, -2]), strict=True)


def test_an_op_without_a_complex_form_is_refused_by_name(build):
    with pytest.raises(graft.Error, match=r"'lower'.*complex"):
        build(
            lambda z: raw.LowerBound(sorted_inputs=z, values=z, name="lower"), spec(1, 2, dtype=C64)
        )


def test_scatters_and_scans(build):
    def function(z, ids):
        rows = ids[:, None] % 3
        return (
            tf.tensor_scatter_nd_update(z, rows[:1], z[-1:]),
            tf.tensor_scatter_nd_add(z, rows, z),
            tf.math.unsorted_segment_sum(z, ids, 4),
            tf.math.unsorted_segment_prod(z, ids, 4),
            tf.math.segment_mean(z, tf.range(tf.size(ids)) // 2),
            tf.cumsum(z, 1, reverse=True),
            tf.math.cumprod(z, 0, exclusive=True),
            tf.where(z * tf.cast(ids[:, None], C64)),
            raw.ClipByValue(t=z, clip_value_min=-0.5 - 1j, clip_value_max=1 + 0.5j),
        )

    program = build(function, spec(None, 2, dtype=C64), spec(None, dtype=np.int32))
    program.check(normal(7, 2, dtype=C64), np.int32([2, 0, 2, -1, 1, 2, 0]))
    program.check(normal(0, 2, dtype=C64), np.int32([]))


@both_widths
def test_linear_systems(build, dtype):
    def function(a, b):
        return (
            tf.linalg.solve(a, b, adjoint=True),
            tf.linalg.inv(a),
            tf.linalg.triangular_solve(a, b, adjoint=True),
            tf.linalg.cholesky(tf.matmul(a, a, adjoint_b=True)),
            tf.linalg.det(a),
            tf.linalg.slogdet(a),
            tf.linalg.lu(a),
        )

    program = build(function, spec(2, None, None, dtype=dtype), spec(2, None, 3, dtype=dtype))
    for n in 0, 1, 6:
        a = normal(2, n, n, dtype=dtype) + 2 * np.eye(n, dtype=dtype)
        program.check(a, normal(2, n, 3, dtype=dtype), tolerance=10 * TOLERANCES[dtype])
    program.check_fails(0 * a, normal(2, 6, 3, dtype=dtype), match="not invertible")


def test_sparse_tensors(build):
    def function(values, dense):
        a = tf.SparseTensor([[0, 1], [1, 0], [1, 2]], values, [3, 3])
        total = tf.sparse.add(a, a, threshold=2)
        product = tf.sparse.sparse_dense_matmul(a, dense, adjoint_a=True, adjoint_b=True)
        return product, total.values, tf.sparse.to_dense(a)

    program = build(function, spec(3, dtype=C64), spec(None, 3, dtype=C64))
    program.check(C64([0.1 + 2j, 0.5 - 0.5j, -3 + 1j]), normal(8, 3, dtype=C64))


def test_a_variable_lasts_between_calls(target, tmp_path):
    model = tf.Module()
    model.phases = tf.Variable(normal(30, 2, dtype=C64))

    @tf.function(input_signature=[spec(dtype=C64)])
    def turn(z):
        model.phases.assign(model.phases * z)
        model.phases.scatter_nd_add([[3, 1]], [z])
        return tf.reduce_sum(model.phases, 1)

    tf.saved_model.save(model, tmp_path, turn)
    module = graft.compile(tmp_path, target=target)
    for z in C64([1j, 0.5 - 2j]):
        np.testing.assert_allclose(module(z), turn(z), atol=1e-5)
