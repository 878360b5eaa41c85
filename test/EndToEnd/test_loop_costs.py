"""A trip costs only its arithmetic. These count buffers and kernels, never time."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

COUNT = spec(dtype=np.int32)


def repeat(n, step, *state, shapes=None):
    invariants = shapes and tuple(map(tf.TensorShape, [[], *shapes]))
    return tf.while_loop(
        lambda i, *_: i < n, lambda i, *rest: (i + 1, *step(i, *rest)), (0, *state), invariants
    )[1:]


def count_allocations(program, *arrays, trips):
    program.check(*arrays, np.int32(trips), tolerance=1e-4)
    return program.module.statistics.allocations


@pytest.mark.parametrize("frames", [False, True])
@pytest.mark.parametrize("conditional", [False, True])
def test_an_update_is_in_place(build, frames, conditional):
    def step(i, x):
        def update():
            return tf.tensor_scatter_nd_update(x, [[i % 500]], [tf.cast(i, tf.float32)])

        return [tf.cond(i % 3 > 0, update, lambda: x) if conditional else update()]

    program = build(lambda x, n: repeat(n, step, x), spec(None), COUNT, frames=frames)
    few, many = (count_allocations(program, normal(500), trips=trips) for trips in (10, 700))
    assert few == many


def test_the_old_value_is_read_before_an_update(build):
    def step(i, x, total):
        updated = tf.tensor_scatter_nd_add(x, [[i % 9]], total[None])
        return updated, tf.tanh(x[i % 9] - updated[(i + 1) % 9])

    program = build(lambda x, n: repeat(n, step, x, x[0]), spec(9, 4000), COUNT)
    few, many = (count_allocations(program, normal(9, 4000), trips=trips) for trips in (5, 15))
    # A trip makes two rows, the old one and the total, and no copy of the rest.
    assert many - few == 2 * 10


@pytest.mark.parametrize("frames", [False, True])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_growing_tensor_is_appended_to(build, frames, axis):
    def grow(x, n):
        shape = [None if position == axis else size for position, size in enumerate(x.shape)]
        return repeat(n, lambda _, y: [tf.concat([y, x], axis)], x, shapes=[shape])

    program = build(grow, spec(2, 3, 4), COUNT, frames=frames)
    counts = [count_allocations(program, normal(2, 3, 4), trips=trips) for trips in (0, 50, 500)]
    # Capacity grows by a fifth or so at a time.
    assert counts[2] - counts[1] < 20


def test_a_tensor_that_is_read_while_it_grows(build):
    def step(_, y, before):
        last = y[:, -1:]
        longer = tf.concat([y, tf.tanh(last + 1), last], 1)
        return tf.concat([longer, longer[:, :1]], 1), y

    def decode(x, n):
        return repeat(n, step, x, x, shapes=[[None, None, 20]] * 2)

    program = build(decode, spec(None, None, 20), COUNT)
    for batch, trips in [(3, 0), (3, 40), (1, 9), (0, 3)]:
        program.check(normal(batch, 2, 20), np.int32(trips))


def test_invariant_work_is_done_once_and_only_if_a_trip_is(build, target):
    def solve(a, b, x, n):
        return repeat(n, lambda _, y: [tf.tanh(y @ tf.exp(a @ b))], x, shapes=[[None, None]])

    program = build(solve, *[spec(None, None)] * 3, COUNT)
    a, x = normal(30, 30) / 30, normal(4, 30)
    program.check(a, a, x, np.int32(3))
    per_trip = [line for line in program.module.report.splitlines() if "per trip" in line]
    if target == "cpu":
        assert len(per_trip) == 1, per_trip
    else:
        # The report lists every variant of a product, of which one runs.
        assert program.dispatches == 1 + 3
    program.check(a, normal(2, 2), x, np.int32(0))
    program.check_fails(a, normal(2, 2), x, np.int32(1), match="(?i)matmul.*cannot multiply")


def test_memory_does_not_depend_on_the_trips(build):
    def iterate(x, n):
        return repeat(n, lambda _, y: [tf.nn.softmax(y @ tf.transpose(x) @ x)], x)

    counts = []
    for trips in (10, 1000):
        program = build(iterate, spec(None, 64), COUNT)
        program.run(normal(48, 64), np.int32(trips))
        counts.append(program.module.statistics.system_allocations)
    assert counts[1] <= counts[0] + 2  # a long run on a device fills a second batch
