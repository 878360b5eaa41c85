import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

ops = tf.raw_ops
count = spec(dtype=np.int32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int64, np.uint8])
def test_top_k_breaks_ties_by_position(build, dtype):
    program = build(tf.math.top_k, spec(None, None, dtype=dtype), count)
    x = integers(-100, 100, 3, 500).astype(dtype)
    for k in [0, 1, 2, 37, 499]:
        program.check(x, np.int32(k))
    program.check(x[:0], np.int32(3))
    program.check_fails(x, np.int32(501), match="TopKV2.*top 501 of 500")


def test_sorting(build):
    def order(x):
        return (
            tf.sort(x, 0),
            tf.argsort(x, direction="DESCENDING"),
            [ops.NthElement(input=x, n=2, reverse=reverse) for reverse in (False, True)],
        )

    x = normal(40, 5)
    x[:2, 0] = np.inf, -np.inf
    build(order, spec(None, 5)).check(x)


def test_nan_is_greatest_and_zeros_are_equal(build):
    program = build(lambda x: tf.math.top_k(-x, 4).indices, spec(None))
    (best,) = program.run(np.float32([0.0, np.nan, -0.0, -np.inf, 1]))
    assert best.tolist() == [1, 3, 0, 2]


@pytest.mark.parametrize("dtype", [np.float32, np.uint16])
def test_search_sorted(build, dtype):
    program = build(
        lambda table, keys: [tf.searchsorted(table, keys, side) for side in ("left", "right")],
        *[spec(None, None, dtype=dtype)] * 2,
    )
    keys = (integers(-1, 12, 2, 30) * 5000).astype(dtype)
    if dtype == np.float32:
        keys[0, 0] = np.nan
    for length in [21, 1, 0]:
        program.check(np.sort(integers(0, 11, 2, length) * 5000).astype(dtype), keys)


def test_where(build):
    program = build(lambda x: (tf.where(x), tf.boolean_mask(x, x > 0)), spec(None, 3, None))
    for shape in [(4, 3, 50), (0, 3, 2), (2, 3, 0)]:
        program.check(integers(-1, 2, *shape).astype(np.float32))
    program.check(np.float32([[[np.nan], [-0.0], [0]]]))


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.int8])
def test_unique_and_difference(build, dtype):
    def distinct(x, y):
        return tf.unique_with_counts(x), ops.ListDiff(x=x, y=y), x + x

    program = build(distinct, *[spec(None, dtype=dtype)] * 2)
    for length in [1000, 1, 0]:
        program.check(integers(-99, 99, length).astype(dtype), integers(0, 99, 40).astype(dtype))
    if dtype == np.float32:
        program.check(np.float32([np.nan, 0, -0.0, np.nan, 1]), np.float32([1]))


def test_set_operations(build):
    def combine(a, b):
        return [
            ops.DenseToDenseSetOperation(set1=a, set2=b, set_operation=operation)
            for operation in ["a-b", "b-a", "intersection", "union"]
        ]

    program = build(combine, *[spec(2, None, None, dtype=np.int8)] * 2)
    for sets, m, n in [(3, 6, 4), (2, 0, 3), (0, 2, 2)]:
        program.check(*(integers(-4, 4, 2, sets, size, dtype=np.int8) for size in (m, n)))
    program.check_fails(
        np.int8([[[1]]] * 2), np.int8([[[1], [2]]] * 2), match="DenseToDenseSetOperation"
    )


def test_weighted_loss_checks_its_weights_with_sets(build):
    def loss(x, weights):
        return tf.compat.v1.losses.mean_squared_error(x, x * x, weights)

    program = build(loss, spec(None, None), spec(None, None), frames=True)
    program.check(normal(3, 4), normal(3, 1))
    program.check_fails(normal(3, 4), normal(3, 2), match="weights can not be broadcast")


def test_unique_along_an_axis(build):
    program = build(
        lambda x: ops.UniqueWithCountsV2(x=x, axis=[1], out_idx=tf.int64),
        spec(2, None, 2, dtype=np.int32),
    )
    program.check(integers(0, 2, 2, 60, 2))


def boxes_and_scores(*shape):
    corners = np.random.default_rng(shape).random((*shape, 4), np.float32) * 1.2 - 0.1
    return corners, np.round(normal(*shape), 1)


def test_non_max_suppression(build):
    def suppress(boxes, scores, limit, overlap):
        given = {"boxes": boxes, "scores": scores, "max_output_size": limit}
        first = ops.NonMaxSuppression(**given, iou_threshold=0.3)
        given["iou_threshold"] = overlap
        second = ops.NonMaxSuppressionV2(**given)
        given["score_threshold"] = -0.5
        return (
            first,
            second,
            ops.NonMaxSuppressionV4(**given, pad_to_max_output_size=True),
            [ops.NonMaxSuppressionV5(**given, soft_nms_sigma=sigma) for sigma in (0.0, 0.5)],
        )

    program = build(suppress, spec(None, 4), spec(None), count, spec())
    for boxes, limit in [(200, 30), (200, 500), (5, 0), (0, 4)]:
        program.check(*boxes_and_scores(boxes), np.int32(limit), np.float32(0.4))
    program.check_fails(
        *boxes_and_scores(3), np.int32(1), np.float32(2), match="NonMaxSuppression.*iou_threshold"
    )


@pytest.mark.parametrize("shared", [False, True])
def test_combined_non_max_suppression(build, shared):
    def suppress(boxes, scores):
        return tf.image.combined_non_max_suppression(
            boxes, scores, 6, 20, 0.3, 0.2, pad_per_class=shared, clip_boxes=shared
        )

    program = build(suppress, spec(2, None, None, 4), spec(2, None, 3))
    for length in [40, 2]:
        boxes, _ = boxes_and_scores(2, length, 1 if shared else 3)
        program.check(boxes, normal(2, length, 3))
