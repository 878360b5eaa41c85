"""The gradients that TensorFlow writes for loops and branches, which keep values in lists."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, Program, normal, repeat, spec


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


def test_complex_elements(build):
    def rotate(x):
        turned = tf.scan(lambda a, b: a * b, tf.exp(tf.complex(0.0, x)))
        return tf.math.real(turned) + tf.math.imag(turned) / 2

    build(with_gradient(rotate), spec(None, 20)).check(normal(4, 20), tolerance=1e-4)


def test_a_trip_does_not_cost_the_length_of_a_list(tmp_path, frames):
    smooth = with_gradient(lambda x: tf.scan(lambda a, b: tf.tanh(a + b), x))
    program = Program(smooth, [spec(None)], tmp_path, frames=frames)

    def count_allocations(trips):
        program.run(normal(trips))
        return program.module.statistics.allocations

    program.check(normal(50), tolerance=1e-4)
    # Each is a scalar that a list keeps. To copy or make a list would take two more.
    per_trip = (count_allocations(2_000) - count_allocations(1_000)) // 1_000
    assert per_trip <= (5 if frames else 4)


def test_ctc_loss(build):
    def loss(logits):
        labels = tf.constant([[1, 2, 2], [3, 1, 0]])
        return tf.nn.ctc_loss(labels, logits, [3, 2], [7, 6], blank_index=0)

    build(with_gradient(loss), spec(7, 2, 5)).check(normal(7, 2, 5), tolerance=1e-4)


def test_a_gather_in_a_branch(build, frames):
    def look_up(table, n):
        def step(i, y):
            return [tf.cond(i % 2 > 0, lambda: y * tf.gather(table, i), lambda: y / 2)]

        return repeat(n, step, tf.ones(20))[0]

    build(with_gradient(look_up), spec(5, 20), COUNT, frames=frames).check(
        normal(5, 20), np.int32(4)
    )


@pytest.mark.parametrize("declared", [(0, 0), (None, None)])
def test_a_variable_that_starts_with_another_shape_than_the_body_gives(build, declared):
    def summarize(x, start, n):
        def step(_, y, summary):
            return y * tf.cos(y), tf.reshape(tf.reduce_sum(summary) + tf.reduce_sum(y), [1, 1])

        invariants = tuple(map(tf.TensorShape, [[], [20], [None, None]]))
        y, summary = repeat(n, step, x, start, shape_invariants=invariants)
        return summary, tf.gradients(y, x)

    program = build(summarize, spec(20), spec(*declared), COUNT)
    for count in (0, 3):
        program.check(normal(20), normal(0, 0), np.int32(count))


@pytest.mark.parametrize("row", [(), (2,)])
def test_jacobian_of_a_scan(build, row):
    def jacobian(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.scan(lambda a, b: tf.sin(a) * b, x)
        return tape.jacobian(y, x)

    build(jacobian, spec(20, *[None for _ in row])).check(normal(20, *row))
