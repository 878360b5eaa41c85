"""graft.grad and its kin: through loops, within them, on their own results, and exported."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import normal
from traced import assert_close

import graft
from graft.testing import compute_gradient


def repeat(count, step, *state):
    return graft.while_loop(
        lambda i, *_: i < count, lambda i, *s: (i + 1, *step(i, *s)), (0, *state)
    )[1:]


def tangled(x, w):
    """Nested loops, of which one ends by its values, with a branch, a list and growth."""

    def shrink(y):
        return graft.cond(y[0] > y[1], lambda: graft.sin(y * w) / 2, lambda: y * w / 3)

    def step(i, history, kept, scale):
        y = graft.while_loop(lambda y: abs(y).max() > 0.2, shrink, history.mean(0) + x[i % 2])
        history = graft.concatenate([history, (y * scale * (history * y).sum(0))[None]])
        return history, kept.append(y * y), graft.cos(scale * y[0])

    history, kept, scale = repeat(4, step, x[:1], graft.TensorArray(x.dtype), w[0])
    return (history * history).sum() + kept.stack().sum() * scale


X, W = np.array([[1.3, -0.4], [0.5, 2.1]]), np.array([0.9, 1.2])


def assert_agree(analytic, numeric):
    assert all(np.any(each) for each in numeric)
    np.testing.assert_allclose(np.hstack(analytic), np.hstack(numeric), 1e-6, 1e-8)


@pytest.mark.parametrize("memory", ["linear", "sqrt"])
def test_through_loops(memory, target):
    assert_agree(*compute_gradient(tangled, [X, W], memory=memory, target=target))


def test_a_loops_gradient_has_a_gradient():
    specs = [graft.TensorSpec(x.shape, x.dtype) for x in (X, W)]
    assert_agree(*compute_gradient(graft.grad(tangled, (0, 1), input_signature=specs), [X, W]))


def test_higher_derivatives_of_a_power():
    def power(x, n):
        return repeat(n, lambda _, y: [y * x], x)[0]

    third = graft.grad(graft.grad(graft.grad(power, memory="sqrt")))
    assert [third(2.0, n) for n in (0, 2, 4)] == [0, 6, 5 * 4 * 3 * 2**2]


def test_a_second_derivative_where_the_first_is_zero():
    assert graft.grad(graft.grad(lambda x: (graft.sqrt(x) - 2) ** 2))(4.0) == 1 / 8


@pytest.mark.parametrize("memory", ["linear", "sqrt"])
def test_an_exported_gradient_runs_in_tensorflow(memory):
    both = graft.value_and_grad(tangled, (0, 1), memory=memory)
    trace = both.trace(X, W)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(trace.graph.as_graph_def(), name="")
        got = session.run([y.name for y in trace.outputs], {"x:0": X, "w:0": W})
    assert_close(got, both(X, W), 1e-10)


def test_within_a_loop_and_through_it(target):
    def descend(rate, x):
        slope = graft.grad(lambda y: (y * y).sum() / 2)
        return repeat(3, lambda _, y: [y - rate * slope(y)], x)[0].sum()

    x = normal(40)
    value, slope = graft.value_and_grad(descend, target=target)(0.5, x)
    np.testing.assert_allclose([value, slope], [x.sum() / 8, -3 * x.sum() / 4], 1e-5)


def test_only_the_chosen_tensor_counts():
    @graft.function
    def slopes(x, unused):
        first, second, constant = x * 2, x * 2, graft.asarray(3.0)
        y = first * second**2 * constant
        closure = graft.grad(lambda z: z * x)(x)
        return graft.gradients(y, {"first": first, "c": constant, "x": x, "u": unused}), closure

    got, closure = slopes(1.0, [1.0, 2.0])
    assert_close(got, {"first": 12.0, "c": 8.0, "x": 72.0, "u": np.zeros(2)})
    assert closure == 1


def test_weights_and_auxiliary_results():
    @graft.function
    def slopes(x):
        weighted = graft.gradients([x * x, x[0]], x, grad_ys=[x, 10])[0]
        return weighted, graft.grad(lambda z: ((z * z).sum(), z + 1), has_aux=True)(x)

    assert_close(
        slopes([1.0, 2.0]), (np.array([12.0, 8]), (np.array([2.0, 4]), np.array([2.0, 3])))
    )


def test_a_variable_trains_within_a_loop():
    w = graft.Variable([8.0, -4.0], shape=[None])

    @graft.function
    def train(steps):
        def step(_):
            w.assign_sub(graft.gradients((w * w).sum() / 4, w)[0])
            return []

        repeat(steps, step)

    train(2)
    assert w.numpy().tolist() == [2, -1]
    assert train.module.variables and graft.grad(lambda v: (v * v).sum())(w).tolist() == [4, -2]


def test_no_gradient_passes_through_an_assignment():
    v = graft.Variable(2.0)

    @graft.function
    def slopes(x):
        before = v * x
        v.assign(x * v)
        return graft.gradients(before + v * v, [x, v])

    assert slopes(3.0) == [2, 3 + 2 * 6]


def test_a_gradient_sees_the_random_numbers_of_its_forward_pass():
    def noisy(x):
        return repeat(5, lambda _, y: [y * graft.random.uniform()], x)[0]

    with pytest.warns(UserWarning, match="cannot run twice"):
        value, slope = graft.value_and_grad(noisy, memory="sqrt")(1.0)
    np.testing.assert_allclose(slope, value, 1e-6)


def test_the_memory_of_sqrt_grows_as_the_root():
    def count_buffers(memory, trips):
        slope = graft.grad(
            lambda x: repeat(trips, lambda _, y: [graft.tanh(y + x)], x)[0].sum(), memory=memory
        )
        return slope(normal(20_000)), slope.module.statistics.system_allocations

    (wanted, many), (got, few) = (count_buffers(memory, 800) for memory in ("linear", "sqrt"))
    np.testing.assert_allclose(got, wanted, 1e-5)
    assert few < many / 4


def outside_the_loop(x):
    double = x * 2
    return repeat(1, lambda _, y: graft.gradients(y * double, x), x)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: graft.grad(lambda n: n * 1.5)(2), TypeError, "the input 'n:0' is int32"),
        (lambda: graft.grad(graft.sin)([1.0]), ValueError, "real scalar, but 'Sin:0' is"),
        (lambda: graft.grad(lambda x: x > 0)(1.0), TypeError, "the output 'Greater:0' is bool"),
        (lambda: graft.grad(lambda x: (x, x))(1.0), TypeError, "has_aux"),
        (lambda: graft.grad(graft.sin, 1)(1.0), TypeError, "argnums is 1"),
        (lambda: graft.grad(graft.sin, memory="log"), ValueError, "'linear' or 'sqrt'"),
        (lambda: graft.function(outside_the_loop)(1.0), ValueError, "outside this loop"),
        (
            lambda: graft.grad(lambda x: graft.unique(x).sum())([1.0]),
            graft.Error,
            r"test_grad.py:\d+: node 'Unique.*has no derivative",
        ),
        (lambda: compute_gradient(graft.sin, [1.0], delta=0), ValueError, "positive"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_compute_gradient_notices_a_wrong_derivative():
    (analytic,), (numeric,) = compute_gradient(lambda x: x * graft.stop_gradient(x), [[1.0, 300.0]])
    assert analytic.tolist() == [[1, 0], [0, 300]]
    np.testing.assert_allclose(numeric, [[2, 0], [0, 600]], 1e-4)


def test_repeated_indices_add_up_the_same_each_time(target):
    slope = graft.grad(lambda x, ids, weights: (x[ids] * weights).sum(), target=target)
    # A short run is summed in order. Vulkan sums a long one by blocks.
    for count in (30, 3000) if target == "cpu" else (30,):
        ids, weights = np.arange(count, dtype=np.int32) % 2, normal(count)
        wanted = [np.cumsum(weights[first::2])[-1] for first in (0, 1)]
        assert slope(normal(2), ids, weights).tolist() == wanted

    ids, weights = np.arange(3000, dtype=np.int32) % 2, normal(3000)
    assert len({slope(normal(2), ids, weights).tobytes() for _ in range(10)}) == 1
    whole = np.round(100 * weights)
    assert slope(normal(2), ids, whole).tolist() == [whole[0::2].sum(), whole[1::2].sum()]
