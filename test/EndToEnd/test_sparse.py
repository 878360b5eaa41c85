import numpy as np
import tensorflow as tf
from oracle import integers, normal, spec

ops = tf.raw_ops
triple = spec(None, 2, dtype=np.int64), spec(None), spec(2, dtype=np.int64)


def sparse(rows, columns, seed=0):
    dense = normal(rows, columns, seed=seed)
    coordinates = np.argwhere(dense > 0.8)
    return coordinates, normal(len(coordinates), seed=seed), np.int64([rows, columns])


def parts(*tensors):
    return [(x.indices, x.values, x.dense_shape) for x in tensors]


def test_with_dense_tensors(build):
    def mix(at, values, shape, dense):
        x = tf.SparseTensor(at, values, shape)
        return (
            tf.sparse.to_dense(x, 7.0),
            tf.sparse.add(x, dense),
            tf.sparse.sparse_dense_matmul(x, dense, adjoint_a=True),
            tf.sparse.sparse_dense_matmul(x, dense, adjoint_b=True),
            parts(x * dense[0], x / dense[:, :1]),
        )

    program = build(mix, *triple, spec(None, None))
    for shape in [(9, 30), (1, 1)]:
        program.check(*sparse(*shape), normal(*shape))
    values, shape = np.float32([1, 2]), np.int64([2, 2])
    program.check_fails(np.int64([[0, 0], [1, 2]]), values, shape, normal(2, 2), match="index 2")
    program.check_fails(
        np.int64([[1, 0], [0, 1]]), values, shape, normal(2, 2), match="SparseToDense.*out of order"
    )


def test_reductions(build):
    def reduce(*fields):
        x = tf.SparseTensor(*fields)
        return (
            tf.sparse.reduce_sum(x, 0),
            tf.sparse.reduce_sum(x, [0, 1]),
            tf.sparse.reduce_max(x, -1, keepdims=True),
            parts(
                tf.sparse.reduce_sum(x, 0, output_is_sparse=True),
                tf.sparse.reduce_max(x, 1, keepdims=True, output_is_sparse=True),
                tf.sparse.softmax(x),
            ),
        )

    build(reduce, *triple).check(*sparse(12, 7))


def test_pairs(build):
    def combine(*fields):
        x, y = tf.SparseTensor(*fields[:3]), tf.SparseTensor(*fields[3:])
        total = tf.sparse.add(x, y, threshold=0.7)
        part = tf.sparse.slice(total, [2, 3], [7, 9])
        return tf.gradients(part.values**2, [x.values, y.values]), parts(
            total,
            tf.sparse.maximum(x, y),
            tf.sparse.minimum(x, y),
            tf.sparse.concat(1, [x, y, x]),
        )

    program = build(combine, *triple, *triple)
    program.check(*sparse(12, 17), *sparse(12, 17, seed=1))
    program.check_fails(*sparse(12, 17), *sparse(13, 17), match="Sparse.*12 and 13 differ")


def test_rearranging(build):
    def rearrange(*fields):
        x = tf.SparseTensor(*fields)
        filled, empty = tf.sparse.fill_empty_rows(x, 9.0)
        return (
            empty,
            tf.gradients(filled.values**2, x.values),
            parts(
                filled,
                tf.sparse.transpose(x),
                tf.sparse.reshape(x, [2, -1, 5]),
                tf.sparse.slice(x, [3, 1], [99, 3]),
                *tf.sparse.split(x, num_split=3, axis=0),
            ),
        )

    build(rearrange, *triple).check(*sparse(20, 4))


def test_embedding_lookup(build):
    def look_up(at, weights, shape, words, table):
        return tf.nn.safe_embedding_lookup_sparse(
            table, tf.SparseTensor(at, words, shape), tf.SparseTensor(at, weights, shape)
        )

    program = build(look_up, *triple, spec(None, dtype=np.int64), spec(10, 6))
    at, weights, shape = sparse(15, 6)
    program.check(at, weights, shape, integers(-1, 10, len(at), dtype=np.int64), normal(10, 6))
