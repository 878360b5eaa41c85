import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

import graft


def test_slices_with_fed_bounds_and_strides(build):
    def cut(x, at):
        return x[at[0] : at[1], :: at[2]], x[::-1, at[0] :], x[at[0]]

    program = build(cut, spec(None, None), spec(3, dtype=np.int32))
    for at in [(0, 5, 1), (2, -1, 3), (4, 2, -1), (-2, 99, -7), (1, 3, 2**31 - 1)]:
        program.check(normal(6, 41), np.int32(at))
    program.check_fails(normal(6, 41), np.int32([6, 7, 1]), match="strided_slice")


@pytest.mark.parametrize("axis", [0, 1])
def test_concat_with_empty_parts(build, axis):
    program = build(lambda *parts: tf.concat(parts, axis) * 2, *[spec(None, None)] * 3)
    for lengths in [(3, 20, 5), (0, 1, 0), (17, 0, 17), (0, 0, 0)]:
        program.check(*(normal(*np.roll([length, 19], axis)) for length in lengths))
    program.check_fails(normal(2, 2), normal(3, 3), normal(2, 2), match="cannot concatenate")


def test_concat_of_more_inputs_than_a_shader_binds(build):
    program = build(lambda *parts: tf.concat(parts, 0), *[spec(None)] * 40)
    program.check(*(normal(length % 7, seed=length) for length in range(40)))


def test_a_sum_of_more_inputs_than_a_shader_binds(build):
    program = build(lambda *parts: tf.add_n(parts), *[spec(33)] * 40)
    program.check(*(normal(33, seed=seed) for seed in range(40)))


def test_padding(build):
    program = build(
        lambda x, amounts: tf.pad(tf.exp(x), amounts, constant_values=7),
        spec(None, None),
        spec(2, 2, dtype=np.int32),
    )
    for shape in [(3, 21), (0, 4), (2, 0), (1, 1)]:
        program.check(normal(*shape), np.int32([[1, 2], [18, 3]]))
    program.check_fails(normal(3, 3), np.int32([[1, 2], [-1, 3]]), match="Pad.*negative")


def test_transposes_and_reshapes_between_kernels(build):
    def shuffle(x):
        y = tf.transpose(tf.reshape(tf.exp(x), [-1, 4, 6]), [2, 0, 1])
        return tf.reshape(y + 1, [3, -1]) * 2, y

    program = build(shuffle, spec(None, 24))
    for rows in [0, 1, 35]:
        program.check(normal(rows, 24))


def test_a_fed_shape_is_checked(build):
    program = build(
        lambda x, shape: tf.reshape(x, shape) + tf.fill(shape, 1.0),
        spec(None),
        spec(2, dtype=np.int64),
    )
    program.check(normal(30), np.int64([5, 6]))
    program.check_fails(normal(30), np.int64([5, 7]), match="Reshape")


def test_a_fed_size_too_large_is_an_error(build):
    program = build(lambda shape: tf.fill(shape, 1.0), spec(2, dtype=np.int64))
    program.check(np.int64([5, 6]))
    with pytest.raises(graft.Error, match="too many elements"):
        program.run(np.int64([2**32, 2**32]))
    with pytest.raises(graft.Error, match=r"memory|too many elements"):
        program.run(np.int64([2**30, 2**30]))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("computed", [False, True], ids=["fed", "computed"])
def test_gather_checks_every_index(build, axis, computed):
    def first_rows(x, ids):
        return tf.gather(x, ids - 1 if computed else ids, axis=axis, name="pick")[:2]

    program = build(first_rows, spec(None, None), spec(None, dtype=np.int64))
    ids = integers(1, 20, 50, dtype=np.int64)
    program.check(normal(20, 20), ids)
    program.check(normal(20, 20), ids[:0])
    ids[-1] = 2**40 + computed
    program.check_fails(normal(20, 20), ids, match=rf"pick.*{2**40} is not in \[0, 20\)")
    program.check(normal(20, 20), ids[:-1])


def test_results_that_are_inputs_constants_or_each_other(build):
    def echo(x):
        doubled = x * 2
        return x, doubled, tf.reshape(doubled, [-1, 1]), tf.constant(normal(40)), tf.shape(x)

    program = build(echo, spec(None))
    for result in program.check(normal(20)):
        result[...] = 0
    program.check(normal(20))


def test_widened_integers_compare_with_constants(build):
    def apply(table, at):
        return tf.gather(table, at - 1), tf.range(tf.size(at, tf.int64)) < 2

    program = build(apply, spec(4), spec(None, dtype=np.int32))
    program.check(normal(4), np.int32([4, 1, 2, 3]))
    program.check_fails(normal(4), np.int32([0]), match="index -1")


def test_gather_by_computed_int32_indices(build):
    table = normal(10, 3)
    program = build(lambda x: tf.gather(table, tf.argmax(x, 1, tf.int32)), spec(None, 10))
    program.check(normal(30, 10))


def test_sizes_past_the_targets_indices_never_wrap(build, target):
    program = build(lambda n: tf.range(n)[-20:], spec(dtype=np.int64))
    program.check(np.int64(50))
    if target == "vulkan":
        with pytest.raises(graft.Error, match="too many elements"):
            program.run(np.int64(3 * 10**9))
    else:
        assert program.run(np.int64(3 * 10**9))[0][-1] == 3 * 10**9 - 1


def test_old_and_small_ops(build):
    def run(x, marks):
        ops = tf.raw_ops
        return (
            ops.Reverse(tensor=x, dims=marks),
            ops.DeepCopy(x=x) + ops.Empty(shape=tf.shape(x), dtype=tf.float32, init=True),
            ops.SparseMatMul(a=x, b=x, transpose_b=True),
            ops.ToBool(input=x),
        )

    program = build(run, spec(None, 5), spec(2, dtype=np.bool_))
    program.check(normal(4, 5), np.array([True, False]))
    program.check(normal(1, 5), np.array([False, True]))
