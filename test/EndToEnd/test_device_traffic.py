"""What passes between the host and a device. These count, and never time."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import COUNT, integers, normal, repeat, spec, v1
from workloads import WORKLOADS


@pytest.fixture
def target():
    return "vulkan"


def run_workload(build, name):
    function, specs, [arrays] = WORKLOADS[name][1]()
    program = build(function, *specs)
    [result] = program.check(*arrays, tolerance=1e-3)
    return program, arrays[0], result


def test_lstm_batch_waits_once_and_moves_only_its_input_and_output(build):
    program, xs, result = run_workload(build, "lstm_batch")
    counts = program.module.statistics
    assert (counts.host_waits, counts.queue_waits, counts.host_kernels) == (1, 0, 0)
    assert (counts.uploaded_bytes, counts.downloaded_bytes) == (xs.nbytes, result.nbytes)


def test_conjugate_gradient_reads_back_one_word_a_trip(build, monkeypatch):
    loops, while_loop = [], tf.while_loop

    def count_trips(condition, step, state):
        trips, *state = while_loop(
            lambda _, *s: condition(*s), lambda i, *s: (i + 1, *step(*s)), (0, *state)
        )
        loops.append(trips)
        return state

    monkeypatch.setattr(tf, "while_loop", count_trips)
    function, specs, [[b]] = WORKLOADS["conjugate_gradient"][1]()
    program = build(lambda b: (function(b), loops[0]), *specs)
    x, trips = program.run(b)
    np.testing.assert_allclose(x, program.run_tensorflow(b)[0], atol=1e-3)
    counts = program.module.statistics
    assert trips > 50
    # The condition is tested once more than the body runs, and then comes the result.
    assert counts.host_waits <= trips + 2
    assert counts.downloaded_bytes <= x.nbytes + 4 * (trips + 1)
    assert (counts.uploaded_bytes, counts.host_kernels) == (b.nbytes, 0)
    assert counts.reused_submissions > 0.8 * trips


def test_a_long_counted_loop_waits_once_and_is_recorded_once(build):
    program = build(lambda x, n: repeat(n, lambda _, y: [tf.sin(y) + x], x), spec(None), COUNT)
    for _ in range(2):
        program.check(normal(100), np.int32(2000), tolerance=1e-3)
    counts = program.module.statistics
    assert counts.host_waits == 1
    assert 1 < counts.submissions == counts.reused_submissions < 10


def test_a_kernel_on_the_host_is_counted(build):
    program = build(lambda x: tf.linalg.det(tf.tanh(x)), spec(6, 6))
    program.check(normal(6, 6), tolerance=1e-4)
    assert program.module.statistics.host_kernels > 0


@pytest.mark.filterwarnings("ignore:.*starts from its initializer")
def test_variables_stay_on_the_device(build):
    start = normal(1000)
    program = build(lambda x: tf.reduce_max(v1.Variable(start).assign_add(x + 0 * start)), spec())
    for count in range(1, 4):
        assert program.run(np.float32(2))[0] == pytest.approx(start.max() + 2 * count)
        counts = program.module.statistics
        assert counts.uploaded_bytes + counts.downloaded_bytes <= 8


@pytest.mark.parametrize("length", [2, 500])
@pytest.mark.parametrize(
    "use",
    [
        lambda x: tf.fill([x[1]], 1.5),
        lambda x: tf.cond(x[0] > 3, lambda: x * 2, lambda: x + 1),
        lambda x: tf.linalg.det(tf.cast(tf.reshape(tf.tile(x, [2])[:4], [2, 2]), tf.float32) + 1),
        lambda x: tf.TensorArray(tf.int32, 9).scatter(x[:1], x[:1]).stack(),
        lambda x: tf.TensorArray(tf.int32, tf.size(x)).unstack(x).read(1),
        lambda x: x,
    ],
    ids=["size", "branch", "routine", "indices", "list", "result"],
)
def test_the_host_can_use_a_kept_input(build, use, length):
    source = build(lambda x: x + 1, spec(None, dtype=np.int32))
    program = build(lambda x: (use(x), -x), spec(None, dtype=np.int32))
    x = integers(1, 7, length)
    results = program.run(source.module.keep_on_device(x))
    for got, want in zip(results, program.run_tensorflow(x + 1), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-4)
