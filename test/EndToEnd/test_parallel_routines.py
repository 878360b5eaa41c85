"""Scans, sorts, scatters and Where on Vulkan, at the sizes where their passes meet."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec

import graft

ids = spec(None, dtype=np.int32)


@pytest.fixture
def target():
    return "vulkan"


def assert_stayed_on_device(program, most_dispatches, waits=1):
    statistics = program.module.statistics
    assert "cpu" not in program.module.report
    assert statistics.host_waits <= waits
    assert 0 < statistics.dispatches <= most_dispatches


def test_scans_of_any_length(build):
    program = build(lambda x: tf.cumsum(x, 1), spec(None, None, None, dtype=np.int32))
    lengths = [0, 1, 32, 33, 40, 41, 1024, 1025, 1033, 2049, 131_072, 131_073]
    shapes = [(2, length, 3 if length < 9999 else 1) for length in lengths]
    for shape in [*shapes, (0, 99, 2), (2, 99, 0), (2, 33, 1 << 14), (1, 1_000_000, 1)]:
        program.check(integers(-(2**31), 2**31, *shape))
    assert_stayed_on_device(program, 5)


def test_a_scan_that_needs_every_level(build):
    x = integers(-128, 128, 2**24 + 1100, dtype=np.int8)
    build(tf.cumsum, spec(None, dtype=np.int8)).check(x)


@pytest.mark.parametrize("length", [None, 1100])
def test_exclusive_and_reverse_scans(build, length):
    def totals(x, y):
        return (
            tf.cumsum(x, exclusive=True),
            tf.cumsum(x, reverse=True),
            tf.math.cumprod(y, exclusive=True, reverse=True),
        )

    program = build(totals, spec(length, 2), spec(length, dtype=np.int64))
    x, y = normal(1100, 2), 2 * integers(-9, 9, 1100, dtype=np.int64) + 1
    x[[500, 700], 1] = np.inf, np.nan
    program.check(x, y)


def test_running_sums_never_fall_and_zeros_change_nothing(build):
    x = np.maximum(normal(300_000), 0)
    (totals,) = build(tf.cumsum, spec(None)).run(x)
    assert (np.diff(totals) >= 0).all()
    assert (np.diff(totals)[x[1:] == 0] == 0).all()
    np.testing.assert_allclose(totals, np.cumsum(x, dtype=np.float64), rtol=2e-6)


def test_products_of_floats_overflow_only_where_tensorflows_do(build):
    def products(x, chosen):
        return tf.math.cumprod(x), tf.math.unsorted_segment_prod(x, chosen, 1)

    x = np.float32([0] + [1e10] * 199)
    for result in build(products, spec(None), ids).check(x, np.zeros(200, np.int32)):
        assert not result.any()


def test_static_shapes_with_no_elements(build):
    def routines(x, y, chosen):
        return (
            [tf.cumsum(x, 1), tf.cumsum(y, 0), tf.cumsum(y, 1), tf.where(y > 0)],
            [*tf.math.top_k(x, 3), *tf.math.top_k(y, 0), *tf.math.top_k(chosen, 0)],
            [tf.math.unsorted_segment_sum(z, chosen, n) for z, n in [(y, 9), (chosen, 99)]],
        )

    program = build(routines, spec(0, 200), spec(None, 0), spec(200, dtype=np.int32))
    program.check(normal(0, 200), normal(200, 0), integers(0, 9, 200))


def assert_top_k(program, x, k):
    """For k = n TensorFlow's order of ties is loose, so NumPy's stable sort judges the indices."""
    values, indices = program.run(x, np.int32(k))
    np.testing.assert_array_equal(values, program.run_tensorflow(x, np.int32(k))[0])
    backwards = np.argsort(x[:, ::-1], axis=1, kind="stable")[:, ::-1]
    np.testing.assert_array_equal(indices, (x.shape[1] - 1 - backwards)[:, :k])


def test_top_k_of_any_length(build):
    program = build(tf.math.top_k, spec(None, None), COUNT)
    for length in [0, 1, 2, 127, 128, 129, 256, 257, 1024, 1025, 4100]:
        x = integers(-60, 60, 2, length).astype(np.float32)
        for k in {0, 1, 5, 32, 33, 64, 65, 300, length - 1, length} & {*range(length + 1)}:
            assert_top_k(program, x, k)
    assert_top_k(program, normal(1, 70_000), 70_000)
    assert_stayed_on_device(program, 12)


@pytest.mark.parametrize("shape", [(1, 7), (3, 100), (4, 8000)])
def test_top_k_of_a_static_shape(build, shape):
    program = build(lambda x: tf.math.top_k(tf.floor(x), 4), spec(*shape), max_host_elements=0)
    program.check(normal(*shape) * 3)
    assert_stayed_on_device(program, 9)


def test_a_tiny_top_k_is_scalars(build):
    program = build(lambda x, y: y * tf.math.top_k(x, 3).values[2], spec(5), spec(None))
    program.check(normal(5), normal(9))
    assert program.kernels == 1


def test_a_beam_does_not_wait_within_its_loop(build):
    def search(logits, steps):
        def step(_, scores):
            return [tf.math.top_k(tf.reshape(scores[:, None] + logits, [-1]), 4).values]

        return repeat(steps, step, logits[:, 0])

    program = build(search, spec(4, 500), COUNT)
    program.check(normal(4, 500), np.int32(5))
    assert_stayed_on_device(program, 50)


@pytest.mark.parametrize("profile", ["default", "minimal"])
def test_order_of_special_values_in_each_type(build, profile):
    reals = [np.float16, tf.bfloat16.as_numpy_dtype, np.float32, np.float64]
    whole = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
    program = build(
        lambda *rows: [tf.math.top_k(row, 200).indices for row in rows],
        *(spec(None, dtype=dtype) for dtype in reals + whole),
        vulkan_profile=profile,
    )
    # Values that tie share a rank.
    ladder = [-np.inf, -2, -1, -0.0, 0.0, 1, 2, np.inf, np.nan, -np.nan]
    ranks = np.array([0, 1, 2, 3, 3, 4, 5, 6, 7, 7])
    drawn = integers(0, len(ladder), 200)
    rows = [np.array(ladder).astype(dtype)[drawn] for dtype in reals]
    for dtype in whole:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        middle = (low + high + 1) // 2
        steps = [low, low + 1, middle - 2, middle - 1, middle, middle + 1, high - 1, high]
        rows.append(np.array(steps, dtype)[ranks[drawn]])
    for indices in program.run(*rows):
        np.testing.assert_array_equal(indices, np.argsort(-ranks[drawn], kind="stable"))


def test_segment_sums_of_any_skew(build):
    program = build(tf.math.unsorted_segment_sum, spec(None, None, dtype=np.int32), ids, COUNT)
    for count in [0, 1, 32, 33, 64, 129, 1024, 2100]:
        for segments, width in [(1, 1), (3, 2), (500, 3), (4, 0)]:
            chosen = integers(-1 if segments > 1 else 0, segments, count)
            program.check(integers(-999, 999, count, width), chosen, np.int32(segments))
    program.check(integers(-999, 999, 70_000, 1), integers(0, 50, 70_000) // 49, np.int32(2))
    # The host reads the greatest id, and whether it is in range.
    assert_stayed_on_device(program, 16, waits=3)


def test_short_segments_are_summed_in_order(build):
    program = build(lambda x, chosen: tf.math.unsorted_segment_sum(x, chosen, 300), spec(3000), ids)
    x, chosen = normal(3000) * 10 ** normal(3000, seed=1), integers(0, 300, 3000)
    assert np.bincount(chosen).max() < 32
    program.check(x, chosen, tolerance=0)


@pytest.mark.parametrize(
    ("dtype", "profile"), [(np.float32, "default"), (np.int8, "minimal"), (np.int64, "minimal")]
)
def test_many_updates_of_each_kind(build, dtype, profile):
    def scatter(x, chosen, updates):
        kinds = [tf.tensor_scatter_nd_update, tf.tensor_scatter_nd_min, tf.tensor_scatter_nd_add]
        return [kind(x, chosen[:, None], updates) for kind in kinds], tf.cumsum(updates)

    rows = spec(None, 3, dtype=dtype)
    program = build(scatter, rows, ids, rows, vulkan_profile=profile)
    x, updates = (integers(-99, 99, count, 3).astype(dtype) for count in (9, 700))
    program.check(x, integers(0, 8, 700), updates)
    assert_stayed_on_device(program, 30)
    with pytest.raises(graft.Error, match=r"index 9 is not in \[0, 9\)"):
        program.run(x, integers(0, 10, 700), updates)


@pytest.mark.parametrize("profile", ["default", "minimal"])
def test_where_reads_back_only_its_count(build, profile):
    program = build(lambda x: tf.where(x > 1), spec(None), vulkan_profile=profile)
    for x in [normal(0), normal(1), normal(9) + 9, normal(1025) - 9, normal(1025), normal(140_000)]:
        (positions,) = program.check(x)
    assert_stayed_on_device(program, 8, waits=2)
    assert program.module.statistics.downloaded_bytes <= positions.nbytes + 8
