import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

import graft

raw = tf.raw_ops
SHAPE, SEED = spec(2, dtype=np.int32), spec(2, dtype=np.int32)
SEEDS = {"seed": -7, "seed2": 11}


def ints(*values):
    return np.int32(values)


def test_stateless_uniform_numbers_are_tensorflows(build):
    def function(shape, seed):
        draw = tf.random.stateless_uniform
        floats = [draw(shape, seed, dtype=each) for each in ("half", "bfloat16", "float", "double")]
        bounded = [draw(shape, seed, -(2**31), 2**30, each) for each in (tf.int32, tf.int64)]
        full = [draw(shape, seed, None, None, each) for each in (tf.int32, tf.uint64)]
        return floats, bounded, full, tf.random.split(seed, 3), tf.random.fold_in(seed, 5)

    program = build(function, SHAPE, SEED)
    for shape in (7, 9), (1, 1), (0, 3):
        program.check(ints(*shape), ints(-1, 2), tolerance=0)
    program.check_fails(ints(-1, -2), ints(1, 2), match="stateless_random.*size -1 is negative")


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float16, 1e-3), (np.float32, 1e-6), (np.float64, 1e-14)]
)
def test_stateless_normal_numbers_are_tensorflows(build, dtype, tolerance):
    draws = tf.random.stateless_normal, tf.random.stateless_truncated_normal
    program = build(lambda shape, seed: [f(shape, seed, dtype=dtype) for f in draws], SHAPE, SEED)
    for shape in (33, 101), (1, 1), (0, 3):
        program.check(ints(*shape), ints(3, 4), tolerance=tolerance)


def test_the_first_versions_take_the_seed_itself(build):
    def function(seed, low):
        common = {"shape": [5, 7], "seed": seed}
        return (
            raw.StatelessRandomUniform(**common),
            raw.StatelessRandomNormal(**common),
            raw.StatelessTruncatedNormal(**common),
            raw.StatelessRandomUniformFullInt(**common),
            raw.StatelessRandomUniformInt(**common, minval=low, maxval=10, name="dice"),
            raw.StatelessRandomGetKeyCounterAlg(seed=seed),
            raw.StatelessRandomGetAlg(),
        )

    program = build(function, spec(2, dtype=np.int64), spec(dtype=np.int32))
    seed = np.int64([2**40 + 1, -(2**50)])
    program.check(seed, np.int32(3))
    program.check_fails(seed, np.int32(10), match="dice.*they are 10 and 10")


def test_the_counter_carries_and_the_algorithm_is_checked(build):
    def function(key, counter, alg):
        return raw.StatelessRandomUniformV2(shape=[40], key=key, counter=counter, alg=alg)

    words = spec(1, dtype=np.uint64), spec(None, dtype=np.uint64)
    program = build(function, *words, spec(dtype=np.int32))
    key, counter = np.uint64([2**63 + 5]), np.uint64([2**64 - 3, 2**32 - 1])
    program.check(key, counter, np.int32(3), tolerance=0)
    program.check_fails(key, counter, np.int32(2), match="algorithm 2 is not supported")
    program.check_fails(key, counter[:1], np.int32(1), match="needs 2 elements but has 1")


def test_seeded_ops_follow_tensorflow_from_call_to_call(build):
    def function(shape):
        floats = [raw.RandomUniform, raw.RandomStandardNormal, raw.TruncatedNormal]
        return (
            [op(shape=shape, dtype=tf.float32, **SEEDS) for op in floats],
            raw.RandomUniformInt(shape=shape, minval=-3, maxval=100, **SEEDS),
        )

    program = build(function, SHAPE)
    first = program.check(ints(3, 7))
    for shape in (0, 1), (3, 7), (5, 1):
        program.check(ints(*shape))
    program.module.seed(123)
    np.testing.assert_array_equal(program.run(ints(3, 7)), first)


@pytest.mark.parametrize("frames", [False, True])
def test_every_draw_is_fresh_until_the_module_is_seeded(build, tmp_path, frames):
    def function(trips):
        def step(trip, drawn):
            pair = [tf.random.uniform([20], dtype=tf.float64) for _ in range(2)]
            return trip + 1, tf.concat([drawn, *pair], 0)

        invariants = tf.TensorShape([]), tf.TensorShape([None])
        start = 0, tf.zeros([0], tf.float64)
        return tf.while_loop(lambda trip, _: trip < trips, step, start, invariants)[1]

    program = build(function, spec(dtype=np.int32), frames=frames)
    module = program.module
    module.save(tmp_path / "random.graft")
    other = graft.load(tmp_path / "random.graft")
    drawn = np.concatenate([*program.run(50), module(50), other(50)])
    assert len(np.unique(drawn)) == 6000
    assert abs(drawn.mean() - 0.5) < 0.03

    module.seed(2**64 - 1)
    other.seed(2**64 - 1)
    repeatable = module(4)
    np.testing.assert_array_equal(np.concatenate([other(1), other(3)]), repeatable)
    other.seed(0)
    assert not np.isin(other(4), repeatable).any()
    with pytest.raises(graft.Error, match="seed must be in"):
        module.seed(-1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_categorical_draws_are_tensorflows(build, dtype):
    def function(logits, count):
        return (
            tf.random.stateless_categorical(logits, count, [1, 2], tf.int32),
            raw.Multinomial(logits=logits, num_samples=count, name="classes", **SEEDS),
        )

    program = build(function, spec(None, None, dtype=dtype), spec(dtype=np.int32))
    logits = normal(3, 6, dtype=dtype) + 1000
    logits[1, :3] = -np.inf, np.nan, np.inf
    for rows, count in (3, 5), (0, 2), (2, 0), (1, 30):
        program.check(logits[:rows], np.int32(count))
    program.check_fails(logits, np.int32(-1), match="must not be negative but is -1")
    program.check_fails(logits[:, :0], np.int32(1), match="no classes")


def test_shuffles_are_tensorflows(build):
    def function(rows):
        stateless = tf.random.experimental.stateless_shuffle(rows, [1, 2])
        return stateless, raw.RandomShuffle(value=rows, **SEEDS)

    program = build(function, spec(None, 2))
    for count in 5, 0, 1, 2, 6, 1000:
        program.check(normal(count, 2), tolerance=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gamma_and_poisson_numbers_are_tensorflows(build, dtype):
    def function(parameters):
        shape = [20, tf.size(parameters)]
        return (
            tf.random.stateless_gamma(shape, [1, 2], parameters, dtype=dtype),
            raw.RandomGamma(shape=[4, 5], alpha=parameters, **SEEDS),
            tf.random.stateless_poisson(shape, [1, 2], parameters),
            raw.RandomPoissonV2(shape=[20], rate=parameters, dtype=dtype, **SEEDS),
        )

    program = build(function, spec(None, dtype=dtype))
    parameters = np.array([0.05, 0.5, 1, 1.1, 9.9, 10, 45.5], dtype)
    for count in 7, 0, 3:
        program.check(parameters[:count], tolerance=1e-6)


def test_a_generator_goes_on_from_its_saved_state(target, tmp_path):
    model = tf.Module()
    # The counter is about to carry.
    model.generator = tf.random.Generator.from_state([-3000, 5, 7], "philox")

    @tf.function(input_signature=[spec(dtype=np.int32)])
    def draw(count):
        older = {"resource": model.generator.state.handle, "algorithm": 1, "shape": [count]}
        total = tf.zeros([3])
        for _ in tf.range(count):
            total += model.generator.normal([3])
        model.generator.skip(2)
        drawn = [
            total,
            model.generator.uniform([count], 0, 100, tf.int64),
            raw.StatefulUniform(**older),
            raw.StatefulStandardNormalV2(**older),
            raw.StatefulTruncatedNormal(**older),
            raw.StatefulUniformInt(**older, minval=-5, maxval=5),
            raw.StatefulUniformFullInt(**older) % 1000,
        ]
        return tf.concat([tf.cast(each, tf.float32) for each in drawn], 0)

    tf.saved_model.save(model, tmp_path, draw)
    module = graft.compile(tmp_path, target=target)
    for count in 5, 0, 20:
        np.testing.assert_allclose(module(count), draw(count), atol=1e-5)
