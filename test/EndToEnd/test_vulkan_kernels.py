"""The schedules of Vulkan's kernels, at sizes that reach them and at their edges."""

import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

PROFILES = ["default", "minimal"]


@pytest.fixture
def target():
    return "vulkan"


def whole(*shape):
    """Floats whose sums are exact in any order."""
    return integers(-4, 5, *shape).astype(np.float32)


def count_dispatches(program, *arrays, **options):
    program.check(*arrays, **options)
    return program.module.statistics.dispatches


@pytest.mark.parametrize(
    "rows, depth, columns",
    [(1024, 24, 1024), (1030, 19, 1021), (4100, 16, 64), (2050, 9, 30), (8, 40, 100), (33, 8, 9)],
)
def test_products_in_tiles_of_each_size(build, rows, depth, columns):
    bias = whole(columns)
    program = build(lambda x, w: tf.nn.relu(x @ w + bias), spec(rows, depth), spec(depth, columns))
    assert count_dispatches(program, whole(rows, depth), whole(depth, columns), tolerance=0) == 1


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_operands_are_read_as_they_lie(build, transpose_a, transpose_b):
    x = whole(3, 44, 36) if transpose_a else whole(3, 36, 44)
    w = whole(1, 72, 44) if transpose_b else whole(1, 44, 72)
    program = build(
        lambda x, w: tf.matmul(x, w, transpose_a, transpose_b), spec(*x.shape), spec(*w.shape)
    )
    assert count_dispatches(program, x, w, tolerance=0) == 1


@pytest.mark.parametrize("profile", PROFILES)
def test_a_product_of_any_size(build, profile):
    program = build(tf.matmul, spec(None, None), spec(None, None), vulkan_profile=profile)
    thin, split = [(1, 300, 70), (70, 300, 3)], [(9, 1000, 10), (2, 70_001, 3)]
    for rows, depth, columns in [(0, 5, 9), (19, 0, 65), (19, 21, 65), (1100, 3, 1000), *thin]:
        program.check(whole(rows, depth), whole(depth, columns), tolerance=0)
    for rows, depth, columns in split:
        x, w = whole(rows, depth), whole(depth, columns)
        assert count_dispatches(program, x, w, tolerance=0) == 2


@pytest.mark.parametrize("depth", [21, 1003])
def test_an_infinity_stays_in_its_row(build, depth):
    program = build(tf.matmul, spec(20, depth), spec(depth, 20))
    x, w = whole(20, depth), np.abs(whole(depth, 20)) + 1
    x[19, :], w[-1, 19] = np.inf, np.nan
    program.check(x, w, tolerance=0)


@pytest.mark.parametrize("shape", [(2, 9, 8), (None, None, None)], ids=["static", "dynamic"])
def test_padding_is_never_stored(build, shape):
    first, dense, depthwise = normal(5, 5, 3, 20), normal(3, 2, 20, 24), normal(3, 3, 24, 1)

    def network(x):
        x = tf.nn.conv2d(x, first, 2, "SAME")
        x = tf.nn.relu(tf.nn.conv2d(x, dense, 1, "SAME", dilations=2))
        x = tf.nn.depthwise_conv2d(x, depthwise, [1, 1, 1, 1], "SAME") - 1000
        return tf.nn.max_pool2d(x, 3, 1, "SAME")

    program = build(network, spec(*shape, 3))
    for size in [shape] if shape[0] else [(1, 1, 1), (2, 33, 30)]:
        assert count_dispatches(program, normal(*size, 3)) == 4


def test_deep_and_grouped_convolutions(build):
    deep, grouped = whole(3, 3, 132, 20), whole(2, 2, 44, 30)
    program = build(
        lambda x: [tf.nn.conv2d(x, w, 1, "SAME") for w in (deep, grouped)], spec(1, 5, 4, 132)
    )
    assert count_dispatches(program, whole(1, 5, 4, 132), tolerance=0) == 3


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_narrow_operands_are_never_widened_in_memory(build, dtype, profile):
    dtype = dtype.as_numpy_dtype

    def multiply(x, w):
        return tf.cast(tf.cast(x, dtype) @ tf.cast(w, dtype), tf.float32)

    program = build(multiply, spec(40, 12), spec(12, 36), vulkan_profile=profile)
    program.check(whole(40, 12), whole(12, 36), tolerance=0)
    sizes = [row.split()[2] for row in program.module.report.splitlines() if " map " in row]
    assert sizes == [str(40 * 12 * 2), str(12 * 36 * 2), str(40 * 36 * 4)]


def reduce_each_way(x):
    reductions = (tf.reduce_sum, tf.reduce_max, tf.reduce_min)
    return [reduce(x, axis) for reduce in reductions for axis in (0, 1)] + [tf.reduce_sum(x)]


@pytest.mark.parametrize("profile", PROFILES)
def test_reductions_of_any_size(build, profile):
    program = build(reduce_each_way, spec(None, None), vulkan_profile=profile)
    for shape in [(0, 3), (1, 1), (70, 32), (33, 700), (3, 70_001), (70_001, 3)]:
        program.check(whole(*shape), tolerance=0)
    x = -np.abs(normal(300, 200))
    x[7, 9], x[100, 150], x[200, 3] = np.nan, -np.nan, -np.inf
    maxima = program.run(x)[2:6]
    for got, want in zip(maxima, [x.max(0), x.max(1), x.min(0), x.min(1)], strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(
    "dtype, profile",
    [(np.float64, "default"), (np.int32, "default"), (np.int8, "default"), (np.int64, "minimal")],
)
def test_teams_combine_any_type(build, dtype, profile):
    program = build(
        lambda x: [*reduce_each_way(x), tf.reduce_any(x > 3, 1), tf.reduce_all(x > -4, 0)],
        spec(40, 4100, dtype=dtype),
        vulkan_profile=profile,
    )
    x = integers(-4, 5, 40, 4100).astype(dtype)
    x[3], x[:, 5] = 0, 1
    program.check(x * dtype(1 if dtype != np.int64 else 2**33 + 1), tolerance=0)


def normalise(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-5)


@pytest.mark.parametrize("length", [7, 203, 1000, None])
def test_a_softmax_or_a_normalisation_is_one_kernel(build, length):
    program = build(lambda x: [tf.nn.softmax(x), normalise(x)], spec(None, length))
    for shape in [(1, length), (131, length)] if length else [(3, 1), (70, 20), (5, 3001)]:
        assert count_dispatches(program, normal(*shape)) == 2
    program.check(normal(0, length or 5))


def test_a_long_row_is_shared_among_workgroups(build):
    program = build(lambda x: [tf.nn.softmax(x), normalise(x)], spec(None, None))
    # Five reductions of two stages each, and the two results.
    assert count_dispatches(program, normal(2, 300_000), tolerance=1e-4) == 12


def test_subgroups_of_any_size(build, tmp_path):
    program = build(lambda x: tf.nn.softmax(normalise(x)), spec(5, 2000))
    (expected,) = program.check(normal(5, 2000))
    program.module.save(tmp_path / "softmax.graft")
    np.save(tmp_path / "x.npy", normal(5, 2000))
    script = (
        "import graft, numpy as np; np.save('y', graft.load('softmax.graft')(np.load('x.npy')))"
    )
    # A subgroup of lavapipe is a vector of this many bits.
    for bits in ("128", "512"):
        environment = os.environ | {
            "LP_NATIVE_VECTOR_WIDTH": bits,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
        np.testing.assert_allclose(np.load(tmp_path / "y.npy"), expected, rtol=1e-5)


@pytest.mark.parametrize("profile", PROFILES)
def test_quads_at_the_end_of_an_array(build, profile):
    def mix(x, small):
        return [x * 2 + 1, x > 0, small + 1, tf.cast(x, tf.int64), x[1:] - x[:-1]]

    program = build(mix, spec(None), spec(None, dtype=np.int8), vulkan_profile=profile)
    for count in (1, 2, 3, 4, 5, 1027):
        program.check(whole(count), whole(count).astype(np.int8), tolerance=0)


def test_quads_follow_views(build):
    def view(x, rows):
        return [
            x[:, 4:-4] + x[:, 8:],
            x[:, 1:-3] + x[:, :-4],
            x[:, ::-1] * x[:, :1],
            tf.concat([x[:, :8], -x, x[:, :6], x[:, :2]], 1),
            tf.pad(x, [[1, 0], [4, 8]]),
            tf.pad(x, [[0, 1], [3, 1]]),
            tf.tile(x, [1, 2]),
            tf.gather(x, rows) + 1,
        ]

    program = build(view, spec(None, 24), spec(None, dtype=np.int32))
    program.check(normal(9, 24), integers(0, 9, 13), tolerance=0)


def test_whole_quotients_survive_a_gpus_division(build):
    def divide(x, y):
        return [x // y, tf.math.ceil(x / y), tf.cast(x / y + 1, tf.int32), tf.round(x / y / 2)]

    program = build(divide, spec(None, None), spec(None))
    y = np.arange(1, 300, dtype=np.float32)
    x = np.arange(-40, 41, dtype=np.float32)[:, None] * y
    # The shader starts from this estimate on any device.
    assert (np.floor(x * (1 / y)) != x // y).any()
    for near in (x, np.nextafter(x + y * 41, 0), np.nextafter(x + y * 41, np.inf)):
        program.check(near, y, tolerance=0)

    edges = np.float32([0, -0.0, 3e-30, 3, -1e20, 3e38, np.inf, np.nan])
    x, y = np.meshgrid(edges, edges)
    floors = build(lambda x, y: x // y, spec(8, 8), spec(8, 8))
    np.testing.assert_array_equal(floors.run(x, y), floors.run_tensorflow(x, y))


def test_a_long_chain_of_steps_takes_many_submissions(build):
    """However few its operations, in one submission it would outlast a watchdog."""
    program = build(tf.math.cumprod, spec(None))
    program.check(np.resize(np.float32([2, -0.5]), 300_000), tolerance=0)
    assert program.module.statistics.submissions >= 4
