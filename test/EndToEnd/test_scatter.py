import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

ops = tf.raw_ops
ids = spec(None, dtype=np.int32)


def test_scatters_by_coordinates(build):
    def scatter(x, at, rows):
        kinds = "Update", "Add", "Sub", "Min", "Max"
        return [
            getattr(ops, f"TensorScatter{kind}")(tensor=x, indices=at, updates=rows)
            for kind in kinds
        ], tf.scatter_nd(at, rows, tf.shape(x))

    program = build(scatter, spec(None, 5, None), spec(None, 2, dtype=np.int32), spec(None, None))
    for count, width in [(40, 1), (9, 700), (0, 3)]:
        program.check(normal(5, 5, width), integers(0, 5, count, 2), normal(count, width))
    program.check_fails(
        normal(5, 5, 2), np.int32([[0, 5]]), normal(1, 2), match=r"Scatter.*index 5 is not in"
    )
    program.check_fails(normal(5, 5, 2), np.int32([[0, 1]]), normal(1, 3), match="Scatter.*size 2")
    program.check_fails(normal(5, 5, 0), np.int32([[0, 1]]), normal(1, 0), match="no elements")


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int64, np.float16, np.float64])
def test_scatters_in_each_type(build, dtype):
    program = build(
        lambda x, at, new: (tf.tensor_scatter_nd_update(x, at, new), tf.scatter_nd(at, new, [50])),
        spec(50, dtype=dtype),
        spec(None, 1, dtype=np.int32),
        spec(None, dtype=dtype),
    )
    old, new = integers(0, 2, 50).astype(dtype), integers(0, 3, 70).astype(dtype)
    program.check(old, integers(0, 50, 70, 1), new)
    program.check_fails(old, np.int32([[-1]]), new[:1], match="Scatter.*index -1 is not in")


def test_a_scatter_leaves_an_input_that_is_needed_later(build):
    def scatter(x, at):
        y = tf.exp(x)
        return tf.tensor_scatter_nd_add(y, at, y), y, tf.tensor_scatter_nd_update(x, at, y)

    x = normal(100)
    build(scatter, spec(None), spec(None, 1, dtype=np.int32)).check(x, integers(0, 100, 100, 1))
    np.testing.assert_array_equal(x, normal(100))


def test_bad_indices_may_be_ignored(build):
    def scatter(x, at):
        policy = {"bad_indices_policy": "IGNORE"}
        rows = ops.GatherNd(params=x, indices=at, **policy)
        return rows, ops.TensorScatterAdd(tensor=x, indices=at, updates=rows + 1, **policy)

    program = build(scatter, spec(4, 3, 20), spec(None, 2, dtype=np.int32))
    program.check(normal(4, 3, 20), np.int32([[0, 3], [1, 1], [-1, 0], [4, 0], [3, 2]]))


def test_updates_of_rows_and_slices(build):
    def update(x, at, row):
        def assign(**arguments):
            return ops.TensorStridedSliceUpdate(input=x, value=row, **arguments)

        return (
            # TensorFlow really does overwrite this operand.
            ops.InplaceSub(x=x * 2, i=at[:1] - 9, v=row[None]),
            assign(begin=at[:1], end=at[:1] + 1, strides=[1], shrink_axis_mask=1),
            assign(begin=[at[1], 0], end=[0, 0], strides=[-2, 1], end_mask=3),
        )

    program = build(update, spec(None, 20), spec(2, dtype=np.int32), spec(20))
    program.check(normal(7, 20), np.int32([2, 5]), normal(20))
    program.check(normal(7, 20), np.int32([-1, 99]), normal(20))
    program.check_fails(normal(7, 20), np.int32([7, 0]), normal(20), match="index 7 is not in")


def test_an_update_in_place_of_no_rows_does_nothing(build):
    program = build(lambda x, v: ops.InplaceAdd(x=x * 2, i=[3], v=v), spec(None, 2), spec(1, 2))
    program.check(normal(0, 2), normal(1, 2))


def test_partition_and_stitch(build):
    def shuffle(x, owners):
        parts = tf.dynamic_partition(x, owners, 3)
        places = tf.dynamic_partition(tf.range(tf.size(owners)), owners, 3)
        order = tf.math.invert_permutation(tf.concat(places, 0))
        return parts, tf.dynamic_stitch(places, [part * 2 for part in parts]), order

    program = build(shuffle, spec(None, 3), ids)
    for count in [50, 1, 0]:
        program.check(normal(count, 3), integers(0, 3, count))
    program.check_fails(normal(1, 3), np.int32([3]), match="Partition.*partition 3 is not in")


def test_only_a_permutation_is_inverted(build):
    program = build(tf.math.invert_permutation, ids)
    program.check(np.int32([2, 0, 1]))
    program.check_fails(np.int32([2, 0, 0]), match="InvertPermutation.*not a permutation")


def test_bins(build):
    def count(values, weights):
        return [
            ops.Bincount(arr=values, size=7, weights=weights),
            *(
                ops.DenseBincount(input=values, size=7, weights=weights, binary_output=binary)
                for binary in (False, True)
            ),
        ]

    program = build(count, spec(None, None, dtype=np.int32), spec(None, None))
    program.check(integers(0, 9, 3, 20), normal(3, 20))
    program.check(integers(0, 9, 3, 20), normal(0, 0))
    program.check_fails(np.int32([[-2]]), normal(1, 1), match="Bincount.*negative value -2")


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_sorted_segments(build, dtype):
    def reduce(x, segments):
        kinds = "Sum", "Mean", "Prod", "Min", "Max"
        return [getattr(ops, f"Segment{kind}")(data=x, segment_ids=segments) for kind in kinds]

    program = build(reduce, spec(None, 2, dtype=dtype), ids)
    x = (normal(6, 2) * 9).astype(dtype)
    program.check(x, np.int32([1, 1, 1, 4, 5, 5]))
    program.check(x[:0], np.int32([]))
    program.check_fails(x, np.int32([0, 2, 1, 3, 3, 3]), match="Segment.*nor decrease")


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_unsorted_segments(build, dtype):
    def reduce(x, segments):
        return [
            getattr(ops, f"UnsortedSegment{kind}")(data=x, segment_ids=segments, num_segments=30)
            for kind in ("Sum", "Prod", "Min", "Max")
        ]

    program = build(reduce, spec(None, 4, 3, dtype=dtype), spec(None, 4, dtype=np.int64))
    x = integers(1, 250, 9, 4, 3).astype(dtype)
    program.check(x, integers(-1, 30, 9, 4, dtype=np.int64))
    program.check_fails(x, np.full((9, 4), 30), match="UnsortedSegment.*id 30 is not in")


@pytest.mark.parametrize("kind", ["sum", "mean", "sqrt_n"])
def test_sparse_segments_and_their_gradients(build, kind):
    def bags(table, rows, segments):
        reduce = getattr(tf.sparse, f"segment_{kind}")
        y = reduce(table, rows, segments)
        z = reduce(table, rows, segments, num_segments=8, sparse_gradient=True)
        (sparse,) = tf.gradients(z * z, table)
        return y, z, tf.gradients(y * y, table), sparse.values, sparse.indices

    program = build(bags, spec(None, 5), ids, ids)
    program.check(normal(9, 5), np.int32([8, 0, 0, 3, 8]), np.int32([0, 0, 2, 2, 5]))


def test_a_sparse_segment_checks_the_indices_of_empty_rows(build):
    program = build(tf.sparse.segment_sum, spec(None, None), ids, ids)
    program.check(normal(2, 0), np.int32([1]), np.int32([0]))
    program.check_fails(normal(2, 0), np.int32([2]), np.int32([0]), match=r"2 is not in \[0, 2")


def test_running_totals(build):
    def totals(x):
        return [
            scan(x, axis, exclusive=exclusive, reverse=reverse)
            for scan, axis in [(tf.cumsum, 0), (tf.math.cumprod, -1)]
            for exclusive, reverse in [(False, False), (True, True)]
        ]

    program = build(totals, spec(None, None))
    for shape in [(3, 300), (1, 1), (0, 4), (4, 0)]:
        program.check(normal(*shape) * 0.1 + 1)


def test_a_scan_and_a_scatter_longer_than_a_shader_may_loop(build):
    program = build(lambda x: (tf.cumsum(x), tf.math.unsorted_segment_sum(x, x, 9)), ids)
    program.check(integers(0, 9, 100_000))


def test_a_narrow_scan_accumulates_in_float32(build):
    (totals,) = build(tf.cumsum, spec(None, dtype=np.float16)).run(np.ones(4096, np.float16))
    assert totals[-1] == 4096


def test_tiny_scans_and_scatters_are_scalars(build):
    def fill(x, sizes):
        shape = tf.tensor_scatter_nd_update(tf.cumsum(sizes), [[1]], [2])
        return tf.broadcast_to(x, shape)

    program = build(fill, spec(), spec(3, dtype=np.int32))
    program.check(normal(), np.int32([2, 3, 4]))
    assert program.kernels == 1


def test_running_totals_of_logarithms(build):
    def totals(x):
        return [
            tf.math.cumulative_logsumexp(x, 1),
            tf.math.cumulative_logsumexp(x, 1, exclusive=True, reverse=True)[:, :-1],
        ]

    x = normal(3, 37)
    x[0, :3], x[1, -1] = -np.inf, 500
    build(totals, spec(None, None)).check(x)


def test_histograms_and_unravelling(build):
    def count(x):
        counts = tf.histogram_fixed_width(x, [-1.0, 1.5], 7)
        return counts, tf.unravel_index(counts, [4, 5, 6])

    program = build(count, spec(None))
    program.check(normal(200))
    program.check_fails(np.zeros(120, np.float32), match="UnravelIndex.*index 120")

    program = build(lambda i: tf.unravel_index(i, [4, 5]), spec(None, dtype=np.int32))
    program.check_fails(np.int32([]), match="UnravelIndex.*no indices")
