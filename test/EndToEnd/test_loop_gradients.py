"""The gradients that TensorFlow writes for loops and branches, which keep values in lists."""

import numpy as np
import tensorflow as tf
from oracle import COUNT, normal, repeat, spec


def with_gradient(function):
    def both(x, *others):
        loss = tf.reduce_sum(tf.sin(function(x, *others)))
        return loss, tf.convert_to_tensor(tf.gradients(loss, x)[0])

    return both


def test_nested_maps(build, frames):
    def weigh(x):
        return tf.map_fn(lambda row: tf.scan(lambda a, b: tf.tanh(a * b + row[0]), row), x)

    build(with_gradient(weigh), spec(None, None, 18), frames=frames).check(normal(3, 4, 18))


def test_an_element_read_many_times_in_a_branch(build, frames):
    def revisit(x, ids):
        rows = tf.TensorArray(tf.float32, tf.shape(x)[0], clear_after_read=False).unstack(x)

        def step(i, total):
            return [tf.cond(ids[i] < 0, lambda: total / 2, lambda: total * rows.read(ids[i]))]

        return repeat(tf.size(ids), step, x[0])[0] + tf.reduce_sum(rows.gather([1, 0]), 0)

    program = build(
        with_gradient(revisit), spec(None, 20), spec(None, dtype=np.int32), frames=frames
    )
    program.check(normal(4, 20), np.int32([1, 1, -1, 2, 1]))
    program.check(normal(4, 20), np.int32([]))


def test_split_and_concat(build, frames):
    def ragged(x, lengths):
        def new():
            return tf.TensorArray(tf.float32, tf.size(lengths), infer_shape=False)

        pieces = new().split(x, lengths)
        (out,) = repeat(
            tf.size(lengths), lambda i, out: [out.write(i, tf.nn.softmax(pieces.read(i)))], new()
        )
        return out.concat() * x

    program = build(with_gradient(ragged), spec(None), spec(None, dtype=np.int32), frames=frames)
    program.check(normal(30), np.int32([4, 20, 6]))


def test_branches_that_keep_values_of_different_ranks(build, frames):
    def either(x, n):
        def matrices():
            return repeat(n, lambda _, y: [tf.tanh(y @ x) * y], x)[0]

        def vectors():
            return x * repeat(n, lambda _, y: [tf.cos(y) * y], x[0])[0]

        return repeat(2, lambda i, y: [y * tf.cond(i < n, matrices, vectors)], x)[0]

    program = build(with_gradient(either), spec(None, None), COUNT, frames=frames)
    for count in (0, 1, 2):
        program.check(normal(6, 6), np.int32(count), tolerance=1e-4)


def test_a_case(build):
    def choose(x, i):
        return tf.switch_case(
            i, [lambda: tf.exp(x) * x, lambda: x * tf.reduce_sum(x * x), lambda: x[::-1] / 2]
        )

    program = build(with_gradient(choose), spec(None), COUNT)
    for index in range(3):
        program.check(normal(20) / 4, np.int32(index))


def test_second_derivatives_of_nested_loops(build):
    def penalty(x, n):
        def outer(i, y):
            return [repeat(i + 1, lambda _, z: [tf.tanh(z) * x], y)[0] + x]

        return with_gradient(lambda x: repeat(n, outer, x)[0])(x)[1]

    program = build(with_gradient(penalty), spec(None), COUNT)
    program.check(normal(20), np.int32(2), tolerance=1e-4)
