"""TensorArray in both of its forms, and the ops beneath it."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec

import graft

INDICES = spec(None, dtype=np.int32)
raw = tf.raw_ops


def growing(dtype=tf.float32, **options):
    return tf.TensorArray(dtype, 0, dynamic_size=True, **options)


def test_map_scan_and_fold(build, frames):
    def sweep(x):
        rows = tf.map_fn(lambda row: tf.map_fn(tf.sin, row) * tf.reduce_sum(row), x)
        running = tf.scan(lambda total, row: 0.5 * total + row, rows, reverse=True)
        return running, tf.foldr(tf.maximum, running)

    program = build(sweep, spec(None, None), frames=frames)
    program.check(normal(5, 20))
    program.check(normal(1, 1))


def test_elements_of_differing_shapes(build, frames):
    def ragged(x, lengths):
        pieces = tf.TensorArray(tf.float32, tf.size(lengths), infer_shape=False).split(x, lengths)
        (doubled,) = repeat(
            pieces.size(),
            lambda i, out: [out.write(i, tf.tile(pieces.read(i), [i, 1]) + 1)],
            growing(infer_shape=False),
        )
        return doubled.concat(), doubled.size()

    program = build(ragged, spec(None, 5), INDICES, frames=frames)
    program.check(normal(9, 5), np.int32([2, 0, 4, 3]))
    program.check_fails(normal(9, 5), np.int32([2, 0, 4]), match="Split.*add up to 9")
    program.check_fails(normal(9, 5), np.int32([10, 1]), match="Split.*add up to 9")


def test_scatter_and_gather_leave_zeros(build, frames):
    def shuffle(x, to, back):
        array = tf.TensorArray(tf.float32, 8, element_shape=[20], clear_after_read=False)
        array = array.scatter(to, x * 2)
        return array.gather(back), array.stack(), array.read(7)

    program = build(shuffle, spec(None, 20), INDICES, INDICES, frames=frames)
    program.check(normal(3, 20), np.int32([5, 0, 2]), np.int32([2, 2, 1, 5]))
    program.check(normal(0, 20), np.int32([]), np.int32([]))
    program.check_fails(normal(1, 20), np.int32([0]), np.int32([8]), match="Gather.*element 8")
    program.check_fails(normal(1, 20), np.int32([-1]), np.int32([0]), match="Scatter.*element -1")
    program.check_fails(normal(2, 20), np.int32([0]), np.int32([0]), match="Scatter.*1 indices")


def test_indices_out_of_range(build, frames):
    def move(x, source, destination):
        row = tf.TensorArray(tf.float32, tf.shape(x)[0]).unstack(x).read(source)
        return tf.TensorArray(tf.float32, 2).write(destination, row + 1).stack()

    program = build(move, spec(None, 20), COUNT, COUNT, frames=frames)
    program.check(normal(3, 20), np.int32(2), np.int32(1))
    for source in (-1, 3):
        program.check_fails(normal(3, 20), np.int32(source), np.int32(0), match="Read")
    for destination in (-1, 2):
        program.check_fails(normal(3, 20), np.int32(0), np.int32(destination), match="Write")


def test_a_stack_needs_one_full_shape(build, frames):
    def prefixes(x, n, step):
        return repeat(n, lambda i, out: [out.write(i, x[: 20 + i * step] * 2)], growing())[
            0
        ].stack()

    program = build(prefixes, spec(None), COUNT, COUNT, frames=frames)
    program.check(normal(30), np.int32(3), np.int32(0))
    program.check_fails(normal(30), np.int32(3), np.int32(1), match=r"\[2[01]\].*\[2[01]\]")
    program.check_fails(normal(30), np.int32(0), np.int32(0), match="element_shape")


def test_tensorflow_1_reads_and_writes_once(build):
    def twice(x, written, read):
        array = tf.TensorArray(tf.float32, 3).write(0, x * 2).write(written, x)
        first = array.read(0)
        with tf.control_dependencies([first]):
            return first + array.read(read)

    program = build(twice, spec(None), COUNT, COUNT, frames=True)
    program.check(normal(20), np.int32(1), np.int32(2))
    program.check_fails(normal(20), np.int32(0), np.int32(1), match="already been written")
    program.check_fails(normal(20), np.int32(1), np.int32(0), match="clear_after_read")


def test_reads_before_the_write_that_gives_their_rank(build, frames):
    def history(x, n):
        def step(i, past):
            (total,) = repeat(
                i, lambda j, t: [t + tf.reshape(past.read(j), tf.shape(t))], tf.ones_like(x)
            )
            last = tf.cond(i > 0, lambda: past.read(i - 1), lambda: x)
            return [past.write(i, tf.tanh(total * last))]

        return repeat(n, step, growing(clear_after_read=False, infer_shape=False))[0].stack()

    build(history, spec(None), COUNT, frames=frames).check(normal(20), np.int32(4))


def test_a_later_write_changes_what_a_read_gives(build, frames):
    def double(x, n):
        def step(i, array):
            return [array.write(i + 1, tf.concat([array.read(i)] * 2, 0) + 1)]

        start = growing(clear_after_read=False, infer_shape=False).write(0, x)
        return repeat(n, step, start)[0].concat()

    build(double, spec(3), COUNT, frames=frames).check(normal(3), np.int32(4))


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.complex64])
def test_narrow_and_complex_elements(build, dtype):
    def gaps(x):
        def step(i, out):
            return [out.write(2 * i, tf.reverse(rows.read(i), [0]))]

        rows = tf.TensorArray(dtype, 0, dynamic_size=True).unstack(x)
        (out,) = repeat(tf.shape(x)[0], step, growing(dtype, element_shape=[19]))
        return out.stack(), out.concat()

    values = integers(0, 3, 3, 19) * (1 + 2j if dtype is np.complex64 else 1)
    build(gaps, spec(None, 19, dtype=dtype)).check(values.astype(dtype))


def test_an_update_leaves_the_old_list_as_it_was(build):
    def fork(x, n):
        old = tf.TensorArray(tf.float32, 0, dynamic_size=True).unstack(x)
        (new,) = repeat(n, lambda i, array: [array.write(i, array.read(i) + old.read(0))], old)
        return new.write(0, x[1]).stack(), new.stack(), old.stack()

    build(fork, spec(None, 20), COUNT).check(normal(4, 20), np.int32(3))


def test_push_pop_and_resize(build):
    def juggle(x, pushes, length):
        def pop(handle, dtype=tf.float32):
            return raw.TensorListPopBack(input_handle=handle, element_shape=-1, element_dtype=dtype)

        def push(i, handle):
            return [raw.TensorListPushBack(input_handle=handle, tensor=x * tf.cast(i, x.dtype))]

        def empty(shape, dtype):
            return raw.EmptyTensorList(element_shape=shape, max_num_elements=4, element_dtype=dtype)

        (inner,) = repeat(pushes, push, empty(tf.shape(x), tf.float32))
        outer = raw.TensorListPushBack(input_handle=empty(-1, tf.variant), tensor=inner)
        rest, last = pop(pop(outer, tf.variant)[1])
        rest = raw.TensorListResize(input_handle=rest, size=length)
        return (
            last,
            raw.TensorListStack(input_handle=rest, element_shape=-1, element_dtype=tf.float32),
            raw.TensorListElementShape(input_handle=rest, shape_type=tf.int32),
        )

    program = build(juggle, spec(None), COUNT, COUNT)
    program.check(normal(20), np.int32(4), np.int32(2))
    program.check(normal(20), np.int32(2), np.int32(3))
    program.check_fails(normal(20), np.int32(5), np.int32(2), match="PushBack.*at most 4")
    program.check_fails(normal(20), np.int32(0), np.int32(2), match="PopBack.*empty")
    program.check_fails(normal(20), np.int32(1), np.int32(-1), match="Resize.*-1")


def test_an_optional(build):
    def maybe(x, n):
        optional = tf.cond(
            n > 0,
            lambda: tf.experimental.Optional.from_value(x * 2),
            lambda: tf.experimental.Optional.empty(spec(None)),
        )
        return tf.cond(optional.has_value() | (n < 0), optional.get_value, lambda: x)

    program = build(maybe, spec(None), COUNT)
    program.check(normal(20), np.int32(1))
    program.check(normal(20), np.int32(0))
    program.check_fails(normal(20), np.int32(-1), match="OptionalGetValue")


def test_an_optional_read_in_an_unrelated_branch(build):
    def cross(x, made, read):
        def wrap(number):
            return lambda: tf.experimental.Optional.from_value(tf.constant(number))

        optional = tf.cond(made > 0, wrap([1, 2]), wrap([3]))
        return tf.tile(
            x, [tf.reduce_sum(tf.cond(read > 0, optional.get_value, lambda: tf.constant([4])))]
        )

    program = build(cross, spec(None), COUNT, COUNT)
    for made in (0, 1):
        program.check(normal(20), np.int32(made), np.int32(1))


def test_lists_that_a_trip_makes_are_freed(build, frames):
    def descend(x, n):
        def step(_, y):
            rows = tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: row * row, lambda: -row), y)
            return [y - 0.001 * tf.gradients(rows, y)[0]]

        return repeat(n, step, x)

    program = build(descend, spec(2, 20), COUNT, frames=frames)
    program.check(normal(2, 20), np.int32(3))
    program.run(normal(2, 20), np.int32(60))
    # Vulkan's second batch takes staging memory.
    assert program.module.statistics.system_allocations <= 1


def test_a_trip_neither_copies_the_list_nor_waits(build, frames, target):
    def keep_even(x, n):
        def step(i, array):
            return [tf.cond(i % 2 > 0, lambda: array, lambda: array.write(i // 2, x * 2))]

        return repeat(n, step, growing())[0].stack()

    program = build(keep_even, spec(20), COUNT, frames=frames)
    program.check(normal(20), np.int32(200))
    program.check(normal(20), np.int32(200))
    statistics = program.module.statistics
    assert statistics.allocations < 120
    assert statistics.system_allocations <= 1
    if target == "vulkan":
        assert statistics.host_waits == 1


def test_lists_that_cannot_be_compiled(build):
    def mixed(x):
        array = tf.TensorArray(tf.float32, 2, infer_shape=False)
        return array.write(0, x).write(1, x[None]).read(0, name="read")

    with pytest.raises(graft.Error, match=r"read.*differ in rank"):
        build(mixed, spec(3))
    with pytest.raises(graft.Error, match="a list cannot be an output"):
        build(lambda x: raw.TensorListFromTensor(tensor=x, element_shape=-1), spec(3))
