"""The NumPy-style ops. Where it can be, the same Python code is its own reference."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal
from traced import Exported, assert_close, check

import graft
from graft import TensorSpec

UNARY = """abs negative sign square reciprocal exp expm1 sin cos tan arctan sinh cosh tanh arcsinh
floor ceil round isnan isinf isfinite logical_not real imag conj zeros_like ones_like"""
POSITIVE = "sqrt log log2 log10 log1p arcsin arccos arctanh"
BINARY = """add subtract multiply divide floor_divide remainder maximum minimum arctan2 logaddexp
equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"""
REDUCTIONS = "sum prod mean max min var std all any count_nonzero argmax argmin"


def check_against_numpy(function, *calls, **options):
    return check(function, function, *calls, **options)


def test_elementwise_functions(target):
    def function(x, y):
        unit = abs(x) / (abs(x) + 1)
        return (
            {name: getattr(np, name)(x) for name in UNARY.split()},
            {name: getattr(np, name)(unit) for name in POSITIVE.split()},
            {name: getattr(np, name)(x, y) for name in BINARY.split()},
            [np.arccosh(1.5 + unit), np.power(unit, y), np.clip(x, -0.5, y), np.where(x > y, x, 2)],
            np.logaddexp(np.where(x > 0, np.inf, -np.inf), np.where(y > 0, np.inf, -np.inf)),
        )

    check_against_numpy(function, (normal(5, 7), normal(7)), target=target, tolerance=1e-4)


def test_operators_broadcast_and_promote(target):
    def function(x, n, row):
        flags = n > 0
        return [
            *(x + row, 1 - x, x * n, n / 2, 7 // (n | 1), n % 3, -n, +x, x**2, 2.0**n, n * 0.5),
            *(
                n & 6,
                5 ^ n,
                ~n,
                n << 2,
                n >> 1,
                ~flags,
                flags & (x < 0),
                flags | True,
                flags ^ True,
            ),
            *(n == 1, n != row, x >= 0, flags + 1, flags * x, np.arange(7) + n, x @ row.T),
        ]

    calls = [(normal(r, 7), integers(-4, 5, r, 7), normal(rows, 7)) for r, rows in [(5, 1), (3, 3)]]
    check_against_numpy(function, *calls, target=target)


@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        (np.float16, 2.5, np.float16),
        (np.float32, np.float64(2), np.float32),
        (np.int8, 3, np.int8),
        (np.int32, 0.5, np.float32),
        (np.bool_, 1, np.int32),
        (np.float32, 1j, np.complex64),
        (np.float64, 1j, np.complex128),
        (np.float16, np.ones(1, np.int64), np.float16),
        (np.uint8, np.ones(1, np.int8), np.int16),
        (np.float32, np.ones(1, np.float64), np.float64),
        (np.int64, [1, 2**40], np.int64),
    ],
)
def test_promotion(left, right, dtype):
    with graft.Graph().as_default():
        x = graft.placeholder(left, [None])
    assert (x + right).dtype == (right * x).dtype == dtype


def test_reductions(target):
    def function(x):
        return (
            {name: getattr(np, name)(x, axis=1) for name in REDUCTIONS.split()},
            [x.sum(), x.mean((0, -1), keepdims=True), x.var(ddof=1), x.argmax(), (x > 0).sum(0)],
            [x.argmin(-1, keepdims=True), x.cumsum(), np.cumprod(x, 1), (x > 0).max(0)],
        )

    check_against_numpy(function, (normal(3, 4, 5),), (normal(2, 1, 3),), target=target)


def test_creating_and_shaping():
    def function(xp, x):
        rows, columns = xp.shape(x)
        return [
            *(xp.zeros((rows, 2)), xp.ones(columns, int), xp.full((rows, 2), [1, 2]), xp.size(x)),
            *(xp.full_like(x, 3), xp.arange(rows), xp.arange(rows, 0), xp.arange(0, rows, 0.5)),
            *(xp.linspace(0, 1, columns), xp.eye(rows, columns, 1), xp.tril(x), xp.triu(x, 1)),
            *(xp.diag(x), xp.diag(x[0]), x.reshape(-1, rows), x.T, x.ravel(), x.astype(int)),
            *(xp.expand_dims(x, (0, -1)), x[None].squeeze(0), xp.moveaxis(x[None], 0, -1)),
            *(xp.concatenate([x, x * 2], 1), xp.stack([x, x], -1), xp.asarray([rows, 1])),
            *(
                *xp.split(x, 2, 1),
                *xp.split(x, [1, rows - 1]),
                xp.tile(x, (2, 1, 2)),
                xp.flip(x, 0),
            ),
            *(xp.tile(x, np.array([1, 2])), xp.transpose(x, np.argsort([1, 0]))),
            *(xp.repeat(x, 2, 1), xp.repeat(x, rows), xp.roll(x, 1), xp.roll(x, -1, 1)),
            *(xp.pad(x, ((1, 0), (0, 2)), constant_values=9), xp.pad(x, 1, "reflect")),
            *(xp.broadcast_to(x, (2, rows, columns)), *xp.broadcast_arrays(x[:, :1], x[0])),
        ]

    calls = [(normal(3, 4),), (normal(5, 2),)]
    check(lambda x: function(graft, x), lambda x: function(np, x), *calls)


def test_products_and_linear_algebra():
    def function(a, v, batch):
        square = a @ a.T + np.diag(v * v + 1)
        q, r = np.linalg.qr(a)
        u, s, vh = np.linalg.svd(a)
        values, vectors = np.linalg.eigh(square)
        return [
            *(a @ v, v @ a, v @ v, batch @ a, v @ batch, np.dot(a, batch), np.outer(v, a)),
            *(np.tensordot(batch, a), np.tensordot(batch, a, ([1], [0])), np.trace(a)),
            *(np.einsum("bij,jk,k->bi", batch, a, v), np.einsum("...ji", batch)),
            *(np.linalg.norm(a), np.linalg.norm(a, 1, 0), np.linalg.norm(v, np.inf)),
            *(np.linalg.solve(square, v), np.linalg.solve(square, batch), np.linalg.inv(square)),
            *(np.linalg.det(a), *np.linalg.slogdet(a), np.linalg.cholesky(square)),
            *(q @ r, s, u * s @ vh, values, vectors * values @ vectors.T),
        ]

    check_against_numpy(function, (normal(3, 3), normal(3), normal(2, 3, 3)), tolerance=1e-4)


def test_sorting_and_searching(target):
    def function(x, n):
        return [
            *(graft.sort(x), graft.sort(n, 0, descending=True), graft.argsort(n), graft.unique(n)),
            *(graft.argsort(n * 1.0, 0), *graft.top_k(x, 2, axis=0), *graft.nonzero(n)),
            *(graft.searchsorted(graft.sort(x[0]), x, "right"), graft.logsumexp(x * 100, 1)),
            *(graft.take_along_axis(x, n[:1]), graft.take(x, n), graft.segment_sum(x, n[:, 0], 3)),
        ]

    def reference(x, n):
        sums = np.stack([x[n[:, 0] == segment].sum(0) for segment in range(3)])
        return [
            *(np.sort(x), -np.sort(-n, 0), np.argsort(n, kind="stable"), np.unique(n)),
            *(np.argsort(n, 0, kind="stable"), -np.sort(-x, 0)[:2], np.argsort(-x, 0)[:2]),
            *np.nonzero(n),
            *(np.searchsorted(np.sort(x[0]), x, "right"), np.logaddexp.reduce(x * 100, 1)),
            *(np.take_along_axis(x, n[:1], -1), np.take(x, n), sums),
        ]

    check(function, reference, (normal(6, 5), integers(-2, 3, 6, 5)), target=target)


def list_keys(x, i, n):
    """`i` is a scalar, and `n` a vector of distinct indices."""
    s = np.s_
    return [
        *(s[1], s[-1, 2], s[i], s[:, -i], s[i:], s[::-1, 1:-1], s[..., ::2], s[None, :, None, i]),
        *(s[...], s[5:1], s[: 2**40], s[n], s[:, n], s[n, n], s[n, :, n], s[:, n, n], s[1, :, n]),
        *(s[n[:, None], n], s[None, 1:, n, ::-1], s[[0, -1]], s[:, n, ..., n], s[i, n]),
        *(x > 0, x[:, 0, 0] > 0, s[:, x[0] > 0], s[x[:, 0, 0] > 0, 1:], s[[]]),
    ]


INDEXED = [(normal(3, 4, 5), np.int32(1), np.array([2, -3], np.int32))]


def test_indexing(target):
    def function(x, i, n):
        return [x[key] for key in list_keys(x, i, n)]

    other = normal(4, 3, 3), np.int32(2), np.array([1], np.int32)
    check_against_numpy(function, *INDEXED, other, target=target)


def test_rounding_bools_and_wide_integers():
    def function(x, n, wide):
        some, places = x > 0, (n % 3).astype(np.uint32)
        return [
            *(np.round(x, 1), np.round(x * 99, -1), np.round(n, -1), np.round(n, 2)),
            *(some @ some.T, np.einsum("ij,ij->i", some, some), np.concatenate([x, x[0]], None)),
            *(
                x[places],
                x[places.astype(np.uint64)],
                np.roll(n, wide),
                x[: wide.astype(np.uint64)],
            ),
        ]

    check_against_numpy(function, (normal(3, 4), np.int32([15, 25, -26]), np.int64(2**32 + 1)))


def test_an_index_that_int32_cannot_hold_does_not_wrap_around():
    @graft.function
    def function(x, index, segments, branch):
        choice = graft.switch_case(branch, [lambda: 0, lambda: 1, lambda: 2])
        return x[index], graft.segment_sum(x, segments, 2), choice

    x, index, segments = np.float32([1, 2]), np.uint64([1]), np.int64([1, 1 - 2**32])
    results = function(x, index, segments, np.int64(2**32))
    assert [each.tolist() for each in results] == [[2], [0, 1], 2]
    for wrong in (2**32 + 1, 2**64 - 1):
        with pytest.raises(graft.Error, match=r"is not in \[0, 2\)"):
            function(x, np.uint64([wrong]), segments, np.int64(0))


def test_updating():
    def function(x, i, n):
        keys = list_keys(x, i, n)
        return (
            [x.at[key].set(x[key] * 2) for key in keys[::2]],
            [x.at[key].add(1) for key in keys[1::2]],
            [x.at[n * 0].add(x[n]), x.at[n].max(0), x.at[:, 1].min(x[0, 0]), x.at[x > 0].set(0)],
        )

    def changed(x, ufunc, key, value):
        x = x.copy()
        ufunc.at(x, key, value) if ufunc else x.__setitem__(key, value)
        return x

    def reference(x, i, n):
        keys = list_keys(x, i, n)
        return (
            [changed(x, None, key, x[key] * 2) for key in keys[::2]],
            [changed(x, np.add, key, 1) for key in keys[1::2]],
            [
                changed(x, np.add, n * 0, x[n]),
                changed(x, np.maximum, n, 0),
                changed(x, np.minimum, np.s_[:, 1], x[0, 0]),
                np.minimum(x, 0),
            ],
        )

    check(function, reference, *INDEXED)


def test_neural_network_ops(target):
    nn = graft.nn
    same = ["relu", "leaky_relu", "elu", "sigmoid", "softplus", "silu", "gelu", "log_softmax"]

    def function(x, w, labels):
        logits = x[:, 0, 0]
        return [
            *(getattr(nn, name)(x) for name in same),
            *(nn.softmax(x, 1), nn.layer_norm(x), graft.erf(x), graft.rsqrt(x * x + 1)),
            *(nn.conv(x, w, 2, "SAME"), nn.conv(x[0], w[0], dilations=2), nn.max_pool(x, 2)),
            *(nn.avg_pool(x[None], (1, 3, 3), 1, "SAME"), nn.cross_entropy(logits, labels)),
            nn.cross_entropy(logits, nn.one_hot(labels, 3)),
            graft.raw_op("SpaceToDepth", x, block_size=2),
            graft.raw_op("AddN", [x, x, x]),
        ]

    def reference(x, w, labels):
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, x[:, 0, 0])
        normalized = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return [
            *(getattr(tf.nn, name)(x) for name in same),
            *(tf.nn.softmax(x, 1), normalized, tf.math.erf(x), (x * x + 1) ** -0.5),
            tf.nn.conv2d(x, w, 2, "SAME"),
            tf.nn.convolution(x[0], w[0], dilations=2),
            tf.nn.max_pool2d(x, 2, 2, "VALID"),
            tf.nn.avg_pool3d(x[None], (1, 3, 3), 1, "SAME"),
            *(loss, loss, tf.nn.space_to_depth(x, 2), 3 * x),
        ]

    arguments = normal(2, 6, 6, 3), normal(3, 3, 3, 4), integers(0, 3, 2)
    signature = [TensorSpec(each.shape, each.dtype) for each in arguments]
    check(function, reference, arguments, target=target, input_signature=signature, tolerance=1e-4)


def draw(key):
    random = graft.random
    return {
        "uniform": random.uniform(graft.full(4000, 2), 4, key=key),
        "normal": random.normal(1, 3, (2, 2000), key=key),
        "integers": random.integers(5, size=4000, key=key),
        "categorical": random.categorical(graft.log([1, 3]) + graft.zeros((4000, 1)), key=key),
        "permutation": random.permutation(50, key=key),
        "dropout": graft.nn.dropout(graft.ones(4000), 0.25, key=key),
    }


def assert_distributions(drawn):
    assert 2 <= drawn["uniform"].min() < 2.01 and 3.99 < drawn["uniform"].max() < 4
    assert (drawn["normal"].mean(), drawn["normal"].std()) == pytest.approx((1, 3), abs=0.2)
    assert set(drawn["integers"]) == set(range(5))
    assert drawn["categorical"].mean() == pytest.approx(0.75, abs=0.04)
    assert sorted(drawn["permutation"]) == list(range(50)) != list(drawn["permutation"])
    assert np.mean(drawn["dropout"] == 0) == pytest.approx(0.25, abs=0.04)
    assert drawn["dropout"].max() == pytest.approx(4 / 3)


def test_a_key_draws_what_tensorflow_does():
    traced, key = graft.function(draw), np.array([1, 2], np.int32)
    drawn = traced(key)
    assert_distributions(drawn)
    assert_close(Exported(traced.trace())(key), drawn)


def test_draws_without_a_key_are_fresh_until_seeded():
    traced = graft.function(lambda: draw(None))
    traced.seed(7)
    first, second = traced(), traced()
    assert_distributions(first)
    assert all((first[name] != second[name]).any() for name in first)
    traced.seed(7)
    assert_close(traced(), first, tolerance=0)
