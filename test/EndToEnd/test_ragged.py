import numpy as np
import tensorflow as tf
from oracle import normal, spec

splits = spec(None, dtype=np.int64)
OUTER, INNER = np.int64([0, 2, 2, 5]), np.int64([0, 1, 4, 4, 6, 9])


def parts(*tensors):
    return [(x.flat_values, x.nested_row_splits) for x in tensors]


def test_ranges(build):
    def ranges(limits, step):
        return parts(tf.ragged.range(limits), tf.ragged.range(3.0, tf.cast(limits, "float"), step))

    program = build(ranges, spec(None, dtype=np.int32), spec())
    for step in [0.75, -2]:
        program.check(np.int32([5, 0, -2, 3, 9]), np.float32(step))
    program.check_fails(np.int32([1]), np.float32(0), match="RaggedRange.*delta is 0")


def test_gathering_and_converting(build):
    def convert(values, outer, inner, rows):
        x = tf.RaggedTensor.from_nested_row_splits(values, [outer, inner], validate=False)
        by_ids = tf.RaggedTensor.from_value_rowids(values, x.values.value_rowids(), 7)
        sparse = x.to_sparse()
        return (
            parts(tf.gather(x, rows), tf.gather(x, rows[0])),
            x.to_tensor(),
            x.to_tensor([7.0, 8.0], shape=[4, None, 2, 2]),
            by_ids.to_tensor(-1.0),
            (sparse.indices, sparse.values, sparse.dense_shape),
            tf.reduce_mean(x.values, 1)[:2],
        )

    program = build(convert, spec(None, 2), splits, splits, spec(2, None, dtype=np.int32))
    program.check(normal(9, 2), OUTER, INNER, np.int32([[2, 2, 0], [1, 0, 2]]))
    program.check_fails(
        normal(9, 2), OUTER, INNER, np.int32([[3], [0]]), match="RaggedGather.*index 3"
    )
