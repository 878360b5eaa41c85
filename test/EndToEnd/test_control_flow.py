import re

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec

import graft


def test_two_to_the_fifth_with_its_floats_in_kernels(build, frames, target):
    def power_of_two(x):
        return tf.while_loop(lambda n, p: n > 0, lambda n, p: (n - 1, p * 2), (x, 1.0))[1]

    program = build(power_of_two, spec(), frames=frames, max_host_elements=0)
    assert program.run(np.float32(5)) == [32]
    if target == "vulkan":
        # Each trip compares, subtracts and multiplies.
        assert program.module.statistics.dispatches >= 5 * 3
    assert program.run(np.float32(0)) == [1]


def test_a_variable_that_grows(build, frames):
    def collect(rows, lengths):
        return repeat(
            tf.shape(rows)[0],
            lambda i, done: [tf.concat([done, rows[i, : lengths[i]]], 0)],
            tf.zeros([0, 4]),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 4])),
        )

    program = build(collect, spec(None, None, 4), spec(None, dtype=np.int32), frames=frames)
    program.check(normal(30, 6, 4), integers(0, 7, 30))
    program.check(normal(0, 6, 4), integers(0, 7, 0))
    program.check_fails(normal(30, 6, 4), integers(0, 7, 29), match="while/strided_slice")


def test_a_counted_loop_waits_once_and_reuses_its_memory(build, frames, target):
    weights = normal(40, 40) / 8
    program = build(
        lambda x, n: repeat(n, lambda _, h: [tf.tanh(h @ weights + x)], x),
        spec(None, 40),
        COUNT,
        frames=frames,
    )
    program.check(normal(3, 40), np.int32(0))
    program.check(normal(3, 40), np.int32(4))
    program.check(normal(3, 40), np.int32(60), tolerance=1e-4)
    statistics = program.module.statistics
    assert statistics.system_allocations <= 1
    if target == "vulkan":
        assert statistics.host_waits == 1
        assert statistics.downloaded_bytes == 3 * 40 * 4


def test_a_condition_on_the_data(build, frames):
    def square_root(x):
        return tf.while_loop(
            lambda y: tf.reduce_any(tf.abs(y * y - x) > 1e-5 * x),
            lambda y: [0.5 * (y + x / y)],
            [tf.ones_like(x)],
            maximum_iterations=50,
        )

    program = build(square_root, spec(None), frames=frames)
    program.check(np.abs(normal(100)) * 1000)
    program.check(normal(0))


def test_variables_that_swap_alias_and_come_from_outside(build, frames):
    def shuffle(x, n):
        outside = x * 3
        state = repeat(n, lambda _, a, b, c, d: (b, a + c, a, outside), x, outside, x, x)
        return [*state, outside]

    program = build(shuffle, spec(None), COUNT, frames=frames)
    for count in range(5):
        program.check(normal(33), np.int32(count))


def test_branches_in_nested_loops(build, frames):
    def wander(x, n):
        def inner(j, y):
            return [tf.cond(tf.reduce_sum(y) > 0, lambda: y - 0.25, lambda: y)]

        def outer(i, y):
            (y,) = repeat(i, inner, y)
            return [tf.cond(tf.equal(i % 2, 0), lambda: y + x, lambda: x)]

        return repeat(n, outer, x)

    program = build(wander, spec(20), COUNT, frames=frames)
    for count in (0, 3, 5):
        program.check(np.abs(normal(20)), np.int32(count))


def test_an_untaken_branch_never_runs(build, frames):
    def guarded(x, i):
        return tf.cond(i < tf.shape(x)[0], lambda: x[i] * 2, lambda: tf.reduce_sum(x, 0)[1:])

    program = build(guarded, spec(None, None), COUNT, frames=frames)
    program.check(normal(3, 20), np.int32(2))
    program.check(normal(3, 20), np.int32(3))


def test_small_state_beside_large(build, frames):
    features = normal(100, 8)

    def descend(q, n):
        def step(i, q, p):
            force = tf.matmul(features, tf.sigmoid(features @ q) - 0.5, transpose_a=True)
            p -= tf.cond(i > 0, lambda: 0.01, lambda: 0.005) * force
            return q + 0.01 * p, p

        return repeat(n, step, q, q)

    build(descend, spec(8, 1), COUNT, frames=frames).check(normal(8, 1), np.int32(50))


def test_a_size_that_changes_by_broadcasting(build, frames):
    program = build(
        lambda x, y, n: repeat(n, lambda _, z: [z + y], x),
        spec(None),
        spec(None),
        COUNT,
        frames=frames,
    )
    for count in (0, 2):
        program.check(normal(1), normal(20), np.int32(count))


def test_an_assertion_in_a_loop(build, frames):
    def step(i, x):
        with tf.control_dependencies(
            [tf.Assert(tf.reduce_max(x) < 100, ["too large"], name="cap")]
        ):
            return [x * 2]

    program = build(lambda x, n: repeat(n, step, x), spec(None), COUNT, frames=frames)
    program.check_fails(np.ones(20, np.float32), np.int32(9), match="cap.*too large")
    program.check(np.ones(20, np.float32), np.int32(5))


def test_a_case_takes_its_last_branch_out_of_range(build, frames):
    def choose(x, i):
        return tf.switch_case(
            i,
            [lambda: x + 1, lambda: x[1:], lambda: x[i:] * 2, lambda: tf.tile(x, [2]), lambda: -x],
        )

    program = build(choose, spec(None), COUNT, frames=frames)
    for index in range(-1, 6):
        program.check(normal(20), np.int32(index))


def test_a_case_that_grappler_has_lowered(build):
    def choose(x, i):
        def step(trip, y):
            return [tf.switch_case(trip + i, [lambda: y + x, lambda: y * 2, lambda: 3 - y])]

        return repeat(3, step, x)

    program = build(choose, spec(None), COUNT, lowered=True)
    assert "_SwitchN" in program.op_types
    for index in (-2, 0, 1):
        program.check(normal(20), np.int32(index))


def test_an_assertion_shows_its_data(build):
    def checked(x, n):
        data = ["{} x =", x, "n =", n, n > 1, tf.cast(x[:2], tf.float16), tf.cast(-n, tf.uint8)]
        with tf.control_dependencies([tf.Assert(n < 3, data, summarize=4, name="cap")]):
            return x * 2

    program = build(checked, spec(None), COUNT)
    x = np.arange(20, dtype=np.float32) / 4
    program.check(x, np.int32(2))
    said = "assertion failed: { } x = [0 0.25 0.5 0.75...] n = 3 True [0 0.25] 253"
    program.check_fails(x, np.int32(3), match="cap.*" + re.escape(said))
    program.check_fails(x[1:2], np.int32(3), match=re.escape("x = [0.25] n"))


def test_a_rank_that_changes_by_a_known_count(build, frames):
    anything = (tf.TensorShape([]), tf.TensorShape(None))

    def reshaped(x):
        def step(i, y):
            return [tf.concat([tf.expand_dims(y, i), tf.expand_dims(-y, i)], i)]

        (grown,) = repeat(3, step, x, shape_invariants=anything)
        (shrunk,) = tf.while_loop(
            lambda y: tf.rank(y) > 1,
            lambda y: [tf.reduce_max(y, 1)],
            [grown],
            shape_invariants=[tf.TensorShape(None)],
        )
        return grown, shrunk

    build(reshaped, spec(None, None), frames=frames).check(normal(5, 7))


def test_a_rank_that_depends_on_an_input_is_refused(build, frames):
    def grow(x, n):
        anything = (tf.TensorShape([]), tf.TensorShape(None))
        return repeat(n, lambda _, y: [y[None]], x, shape_invariants=anything)

    variable = "'while/Merge_1'" if frames else "3"
    with pytest.raises(graft.Error, match=f"variable {variable} of loop 'while'.*input values"):
        build(grow, spec(None), COUNT, frames=frames)


def test_a_permutation_that_a_loop_computes(build):
    def rotate(x, axes, n):
        return tf.transpose(x, repeat(n, lambda _, p: [tf.roll(p, 1, 0)], axes)[0])

    program = build(rotate, spec(None, None, 4), spec(3, dtype=np.int32), COUNT)
    for count in range(3):
        program.check(normal(2, 3, 4), np.int32([0, 2, 1]), np.int32(count))
    program.check_fails(normal(2, 3, 4), np.int32([0, 1, 1]), np.int32(1), match="lacks axis 2")


def test_a_broken_invariant_fails_the_call(target, tmp_path):
    path = tmp_path / "loop.mlir"
    path.write_text("""
        func.func @main(%x: tensor<3xf32>, %y: tensor<?xf32>, %more: tensor<i1>) -> tensor<3xf32> {
          %never = tg.constant dense<false> : tensor<i1>
          %r:3 = tg.while (%unused = %y : tensor<?xf32>, %p = %more : tensor<i1>,
                           %v = %x : tensor<3xf32>) {
            tg.condition %p : tensor<i1>
          } do {
            tg.yield %unused, %never, %y : tensor<?xf32>, tensor<i1>, tensor<?xf32>
          }
          return %r#2 : tensor<3xf32>
        }""")
    module = graft.compile(path, target=target)
    assert module([1, 2, 3], [4, 5, 6], True).tolist() == [4, 5, 6]
    assert module([1, 2, 3], [4, 5], False).tolist() == [1, 2, 3]
    with pytest.raises(graft.Error, match=r"variable 2 .* shape \[2\], .* invariant \[3\]"):
        module([1, 2, 3], [4, 5], True)


def test_each_level_of_nesting_adds_to_inference_rather_than_doubling_it(build):
    def nest(depth, x, n):
        if depth == 0:
            return tf.concat([x, -x], 0)
        growing = (tf.TensorShape([]), tf.TensorShape([None]))
        start = tf.reshape(x[:20], [20])
        return repeat(n, lambda _, y: [nest(depth - 1, y, n)], start, shape_invariants=growing)[0]

    program = build(lambda x, n: nest(24, x, n), spec(20), COUNT, frames=True)
    program.check(normal(20), np.int32(1))


def test_printing_is_dropped_and_formatted_data_is_shown(build):
    def step(i, x):
        check = tf.Assert(i < 2, [tf.strings.format("trip {} of many", i)])
        with tf.control_dependencies([check, tf.print(x, output_stream="file:///dev/null")]):
            return [x * 2]

    with pytest.warns(UserWarning, match="PrintV2.*prints nothing"):
        program = build(lambda x, n: repeat(n, step, x), spec(None), COUNT)
    program.check(normal(20), np.int32(2))
    program.check_fails(normal(20), np.int32(3), match="trip 2 of many")


def test_a_variable_that_nothing_needs_may_be_anything(build):
    def step(i, log, y):
        return tf.strings.join([log, tf.as_string(i)]), y * 2

    program = build(lambda x, n: repeat(n, step, tf.constant(""), x)[1], spec(None), COUNT)
    program.check(normal(20), np.int32(3))


def test_a_program_long_enough_to_be_cut_into_parts(build):
    def chain(x, at):
        for step in range(130):
            x = tf.gather(x + tf.tanh(x @ normal(8, 8, seed=step)) / 50, (at + step) // 200)
        return x

    def run(x, at, n):
        return chain(repeat(n, lambda _, y: [chain(y, at)], x)[0], at)

    program = build(run, spec(3, 8), spec(3, dtype=np.int32), COUNT)
    x = normal(3, 8)
    program.check(x, np.int32([400, 0, 200]), np.int32(2), tolerance=1e-3)
    program.check_fails(x, np.int32([500, 0, 0]), np.int32(1), match="GatherV2_100.*index 3")
