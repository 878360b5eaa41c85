"""Each typed op's derivative, against finite differences. Each group is one compiled module."""

import numpy as np
import pytest
from oracle import normal

import graft
from graft import linalg, nn, raw_op
from graft.testing import compute_gradient

TOLERANCES = {"float16": 4e-2, "float32": 4e-3, "complex64": 4e-3, "float64": 1e-7}
TOLERANCES["complex128"] = TOLERANCES["float64"]


def check(formulas, *xs, **options):
    """Asserts that each of the named formulas has derivatives, and the right ones."""
    analytic, numeric = compute_gradient(
        lambda *xs: [formula(*xs) for formula in formulas.values()], xs, **options
    )
    analytic, numeric = np.hstack(analytic), np.hstack(numeric)
    tolerance = TOLERANCES[xs[0].dtype.name]
    with graft.Graph().as_default():
        ys = [formula(*map(graft.asarray, xs)) for formula in formulas.values()]
    sizes = [np.prod(y.shape, dtype=int) * (1 + (y.dtype.kind == "c")) for y in ys]
    assert sum(sizes) == len(analytic)
    for name, end, size in zip(formulas, np.cumsum(sizes), sizes, strict=True):
        got, wanted = analytic[end - size : end], numeric[end - size : end]
        assert np.any(wanted), name
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=name)


HOLOMORPHIC = {
    **{
        name: lambda x, _, name=name: raw_op(name, x)
        for name in """Acos Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Log Log1p Neg Reciprocal Rsqrt
        Sigmoid Sin Sinh Sqrt Tan Tanh""".split()  # noqa: SIM905
    },
    "acosh": lambda x, _: graft.arccosh(x + 2),
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "div": lambda x, y: x / y,
    "pow": lambda x, y: x**y,
}
REAL = {
    "abs": lambda x, y: abs(x - y),
    "atan2": graft.arctan2,
    "erf": lambda x, _: graft.erf(x),
    "erfc": lambda x, _: raw_op("Erfc", x),
    "floor_mod": lambda x, y: (x + 4) % (y + 2.5),
    "lgamma": lambda x, _: raw_op("Lgamma", x + 1),
    "max": graft.maximum,
    "min": graft.minimum,
    "select": lambda x, y: graft.where(x > y, x, y * y),
    "cast": lambda x, _: x.astype(np.float64).astype(x.dtype),
}


@pytest.mark.parametrize(
    ("dtype", "target"),
    [("float16", "cpu"), ("float32", "vulkan"), ("float64", "cpu")],
)
def test_elementwise_ops(dtype, target):
    x, y = np.array([[0.45], [0.7]], dtype), np.array([[0.3, 0.9]], dtype)
    specs = [graft.TensorSpec(each.shape, dtype) for each in (x, y)]
    check(HOLOMORPHIC | REAL, x, y, target=target, input_signature=specs, max_host_elements=1)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_ops(dtype):
    formulas = {
        "abs": lambda x, _: abs(x),
        "angle": lambda x, _: raw_op("Angle", x, Tout=graft.real(x).dtype),
        "conj": lambda x, y: graft.conj(x) * y,
        "fft": lambda x, y: raw_op("FFT", graft.concatenate([x, y, x * y])),
        "from real": lambda x, y: graft.imag(x).astype(dtype) * y,
        "matmul": lambda x, y: x[:, None] @ y[None],
        "prod": lambda x, y: graft.concatenate([x, y]).prod(),
        "cumprod": lambda x, y: graft.cumprod(graft.concatenate([x, y])),
    }
    x, y = np.array([0.4 + 0.4j], dtype), np.array([0.3 - 0.8j], dtype)
    specs = [graft.TensorSpec([1], dtype)] * 2
    check(formulas | (HOLOMORPHIC if dtype == "complex128" else {}), x, y, input_signature=specs)


def test_broadcasts_are_decided_at_run_time(target):
    slopes = graft.grad(lambda x, y: (x * y).sum(), (0, 1), target=target)
    for shapes in [(2, 3), (2, 3)], [(1, 3), (2, 1)], [(2, 3), (1, 1)], [(0, 3), (1, 3)]:
        x, y = (normal(*shape, seed=seed) for seed, shape in enumerate(shapes))
        for got, own, other in zip(slopes(x, y), (x, y), (y, x), strict=True):
            axes = tuple(axis for axis in range(2) if own.shape[axis] == 1)
            wanted = np.broadcast_arrays(own, other)[1].sum(axes, keepdims=True)
            np.testing.assert_allclose(got, wanted, 1e-6, strict=True)


def segments(kind, x):
    return raw_op(f"UnsortedSegment{kind}", x, graft.asarray([1, -1, 1, 0]), graft.asarray(2))


def test_moving_and_reducing():
    rows = np.array([2, 0, 2])
    formulas = {
        "broadcast_to": lambda x: graft.broadcast_to(x[:, :1], (2, 4, 2)),
        "concat": lambda x: graft.concatenate([x, x[:1] * 2]),
        "pad": lambda x: graft.pad(x, [(1, 0), (0, 2)]),
        "transpose": lambda x: x.reshape(2, 2, 3).transpose(2, 0, 1),
        "slices": lambda x: x[1:3, ::-1] + x[::2] + x[3],
        "gather": lambda x: graft.take(x, rows, axis=1),
        "batched gather": lambda x: graft.sort(x),
        "scatter": lambda x: x.at[rows].set(x[1:] * 2),
        "scatter sum": lambda x: x.at[rows].add(x[1:] * 2),
        "scatter max": lambda x: x.at[rows].max(x[1:] * 2),
        "scatter min": lambda x: segments("Min", x),
        "scatter prod": lambda x: segments("Prod", x),
        "sum": lambda x: x.sum(0),
        "prod": lambda x: x.prod(1),
        "max": lambda x: x.max(),
        "min": lambda x: x.min(1),
        "cumsum": lambda x: graft.cumsum(x, 1),
        "cumprod": lambda x: graft.cumprod(x, 0),
    }
    x = np.array([[0, 0.5, -1.1], [1.2, -0.3, 0.8], [-0.7, 0, 0.2], [0.9, 1.6, -0.45]], np.float32)
    check(formulas, x)


def test_windows():
    formulas = {
        "same": lambda x, w: nn.conv(x, w, padding="SAME"),
        "strided": lambda x, w: nn.conv(x, w, 2, "SAME"),
        "end to end": lambda x, w: nn.conv(x, w, 2, "VALID"),
        "dilated": lambda x, w: nn.conv(x, w, padding="VALID", dilations=2),
        "grouped": lambda x, w: nn.conv(x, w[:, :, :1], padding="VALID"),
        "grouped and strided": lambda x, w: nn.conv(x, w[:, :, :1], (1, 3), "SAME"),
        "max pool": lambda x, _: nn.max_pool(x, 2),
        "overlapping max pool": lambda x, _: nn.max_pool(x, 3, 2, "SAME"),
        "average pool": lambda x, _: nn.avg_pool(x, 2, 1, "SAME"),
        "across channels": lambda x, _: raw_op("LRN", x, depth_radius=1),
    }
    x = np.random.default_rng(0).permutation(30).reshape(1, 3, 5, 2).astype(np.float32) / 10
    specs = [graft.TensorSpec((None, None, None, 2)), graft.TensorSpec((2, 2, 2, 2))]
    check(formulas, x, normal(2, 2, 2, 2), input_signature=specs)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_linear_algebra(dtype):
    def adjoint(x):
        return graft.conj(graft.swapaxes(x, -1, -2))

    formulas = {
        "matmul": lambda a, b: a @ b[0],
        "batched matmul": lambda a, b: a @ b[:1],
        "cholesky": lambda a, _: linalg.cholesky(a @ adjoint(a)),
        "triangular_solve": lambda a, b: raw_op("MatrixTriangularSolve", a, b),
        "lu": linalg.solve,
        "det": lambda a, _: linalg.det(a),
    }
    a, b = (
        normal(2, 3, 3, dtype=dtype) + np.eye(3)[::-1] * 4 + 2 * np.eye(3),
        normal(2, 3, 1, dtype=dtype),
    )
    check(formulas, a, b, input_signature=[graft.TensorSpec(x.shape, dtype) for x in (a, b)])


def fill(x):
    return graft.TensorArray(x.dtype).unstack(x)


def test_lists(target):
    def twice(x):
        rows = fill(x)
        return rows.write(0, x[1] * 3).stack() * rows.write(2, x[1]).stack()

    formulas = {
        "overwritten": lambda x: fill(x).write(1, x[0] * x[2]).write(1, x[0] * 2).stack(),
        "read": lambda x: fill(x).append(x[0] * x[1]).read(3),
        "gathered": lambda x: fill(x).append(x[0] * x[1]).gather([3, 0, 3]),
        "joined": lambda x: graft.TensorArray(x.dtype).append(x[:1]).append(x * x).concat(),
        "updated in two ways": twice,
    }
    analytic, numeric = compute_gradient(
        lambda x: [formula(x) for formula in formulas.values()], [normal(3, 2)], target=target
    )
    assert np.abs(numeric[0]).sum(1).all()
    np.testing.assert_allclose(analytic[0], numeric[0], atol=4e-3)


UNREACHED = """
func.func @main(%x: tensor<2x4xf64>) -> tensor<f64> {
  %c = tg.constant dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]> : tensor<2x4xf64>
  %top = tg.scan max %x along 1 : tensor<2x4xf64> -> tensor<2x4xf64>
  %sum = tg.reduce sum %x along [0, 1] : tensor<2x4xf64> -> tensor<f64>
  %padded = tg.pad %x with %sum low [1, 1] high [0, 0] : tensor<2x4xf64> -> tensor<3x5xf64>
  %least = tg.reduce_window min %padded window [2, 2] strides [1, 1]
      : tensor<3x5xf64> -> tensor<2x4xf64>
  %product = tg.reduce_window prod %padded window [2, 2] strides [1, 1]
      : tensor<3x5xf64> -> tensor<2x4xf64>
  %rest = tg.rem %c, %x : tensor<2x4xf64>
  %0 = tg.add %top, %least : tensor<2x4xf64>
  %1 = tg.add %product, %rest : tensor<2x4xf64>
  %2 = tg.add %0, %1 : tensor<2x4xf64>
  %3 = tg.mul %2, %c : tensor<2x4xf64>
  %y = tg.reduce sum %3 along [0, 1] : tensor<2x4xf64> -> tensor<f64>
  return %y : tensor<f64>
}
"""


def test_the_rules_that_no_node_reaches(tmp_path):
    (tmp_path / "rules.mlir").write_text(UNREACHED)
    module = graft.compile(tmp_path / "rules.mlir", grad="0")
    x, steps = normal(2, 4, dtype=np.float64), np.eye(8).reshape(8, 2, 4) * 1e-6
    wanted = [(module(x + step)[0] - module(x - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(module(x)[1].ravel(), wanted, 1e-6)
