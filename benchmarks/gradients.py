"""Shows what a gradient costs beside the forward pass, and the memory that a loop's takes."""

import functools
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from processes import measure

import graft
from graft import nn

Workload = tuple[Callable[..., Any], list[Any], list[Any]]

RANDOM = np.random.default_rng(0)
ROUNDS = 60


def draw(*shape: int) -> Any:
    """Weights that keep their inputs' scale."""
    return (RANDOM.standard_normal(shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)


def make_batch(*shape: int) -> list[Any]:
    labels = RANDOM.integers(0, 10, shape[0], np.int32)
    return [RANDOM.standard_normal(shape, np.float32), labels]


def mlp() -> Workload:
    """784-512-512-10, batch 128"""

    def loss(weights: Any, x: Any, labels: Any) -> Any:
        for w, b in weights[:-1]:
            x = nn.relu(x @ w + b)
        return nn.cross_entropy(x @ weights[-1][0] + weights[-1][1], labels).mean()

    sizes = [(784, 512), (512, 512), (512, 10)]
    return loss, [(draw(m, n), draw(n) / 10) for m, n in sizes], make_batch(128, 784)


def convolutional() -> Workload:
    """Two 3x3 convolutions with pooling, 32 images of 32x32x3"""

    def loss(weights: Any, x: Any, labels: Any) -> Any:
        for w, b in weights[:-1]:
            x = nn.max_pool(nn.relu(nn.conv(x, w, padding="SAME") + b), 2)
        logits = x.reshape(-1, 8 * 8 * 64) @ weights[-1][0] + weights[-1][1]
        return nn.cross_entropy(logits, labels).mean()

    shapes = [(3, 3, 3, 32), (3, 3, 32, 64), (8 * 8 * 64, 10)]
    weights = [(draw(*shape), draw(shape[-1]) / 10) for shape in shapes]
    return loss, weights, make_batch(32, 32, 32, 3)


def lstm() -> Workload:
    """128 units, 100 steps, batch 32"""

    def loss(weights: Any, x: Any, labels: Any) -> Any:
        w, b, head = weights

        def step(t: Any, h: Any, c: Any) -> Any:
            i, f, g, o = graft.split(graft.concatenate([x[:, t], h], 1) @ w + b, 4, 1)
            c = nn.sigmoid(f) * c + nn.sigmoid(i) * graft.tanh(g)
            return t + 1, nn.sigmoid(o) * graft.tanh(c), c

        batch, steps, _ = graft.shape(x)
        start = graft.zeros((batch, 128))
        h = graft.while_loop(lambda t, *_: t < steps, step, (0, start, start))[1]
        return nn.cross_entropy(h @ head, labels).mean()

    return loss, [draw(192, 512), draw(512) / 10, draw(128, 10)], make_batch(32, 100, 64)


def scalars() -> Workload:
    """A ring of 30 nonlinear springs, 10,000 steps"""

    def energy(start: Any, steps: Any) -> Any:
        def step(t: Any, q: Any, p: Any) -> Any:
            stretches = [right - left for left, right in zip(q, [*q[1:], q[0]], strict=True)]
            pulls = [d + d * d * d for d in stretches]
            p = [p[i] + 0.001 * (pulls[i] - pulls[i - 1]) for i in range(30)]
            return t + 1, [q[i] + 0.001 * p[i] for i in range(30)], p

        state = list(start[0][:30]), list(start[0][30:])
        q = graft.while_loop(lambda t, *_: t < steps, step, (0, *state))[1]
        return sum(each * each for each in q)

    return energy, [draw(60) / 10], [np.array(10_000, np.int32)]


def map_arrays(function: Callable[[Any], Any], weights: Any) -> Any:
    if isinstance(weights, np.ndarray):
        return function(weights)
    return type(weights)(map_arrays(function, each) for each in weights)


def check(both: Callable[..., Any], weights: Any, data: list[Any]) -> None:
    """Asserts that a small step against the gradient lowers the loss by as much as it should."""
    value, slopes = both(weights, *data)
    flat: list[Any] = []
    map_arrays(flat.append, slopes)
    rate = 1e-3 * value / sum(np.sum(each * each) for each in flat)
    moved = map_arrays(lambda w: w - rate * flat.pop(0), weights)
    np.testing.assert_allclose(both(moved, *data)[0] - value, -1e-3 * value, rtol=0.1)


def time_in_turns(*calls: Callable[[], Any]) -> list[float]:
    times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(ROUNDS)]
    return list(np.min(times, 0) * 1e3)


def measure_time(workload: Callable[[], Workload]) -> None:
    loss, weights, data = workload()
    # Only the batch's size is left until run time.
    signature = [map_arrays(lambda w: graft.TensorSpec(w.shape, w.dtype), weights)]
    signature += [graft.TensorSpec((None, *x.shape[1:])[: x.ndim], x.dtype) for x in data]
    forward = graft.function(loss, input_signature=signature)
    both = graft.value_and_grad(forward)
    check(both, weights, data)
    forward(weights, *data)
    arrays: list[Any] = []
    map_arrays(arrays.append, [weights, data])
    modules = forward.module, both.module
    alone, together = time_in_turns(lambda: modules[0](*arrays), lambda: modules[1](*arrays))
    print(
        f"| `{workload.__name__}` | {workload.__doc__} | {alone:.3g} | {together:.3g} "
        f"| {together / alone:.1f} |"
    )


def measure_memory(folder: Path) -> None:
    def settle(x: Any, trips: Any) -> Any:
        state = graft.while_loop(
            lambda t, _: t < trips, lambda t, y: (t + 1, graft.tanh(y + x)), (0, x)
        )
        return state[1].sum()

    x = draw(1000)
    np.save(folder / "x.npy", x)
    print("\n| Trips over 1,000 floats | `--grad-memory` | Peak MB of `graft-run` | ms |")
    print("|---|---|---|---|")
    for memory in ("linear", "sqrt"):
        module = graft.grad(settle, memory=memory).trace(x, 1).compile()
        module.save(folder / "loop.graft")
        for trips in (1_000, 100_000):
            inputs = [f"--input={folder / 'x.npy'}", f"--input={trips}"]
            _, peak = measure(
                "graft-run", folder / "loop.graft", *inputs, f"--output={folder / 'y.npy'}"
            )
            timer = timeit.Timer(functools.partial(module, x, np.int32(trips)))
            print(f"| {trips:,} | {memory} | {peak:.1f} | {min(timer.repeat(3, 1)) * 1e3:.3g} |")


if __name__ == "__main__":
    names = sys.argv[1:]
    print("| Workload | | Forward, ms | Value and gradient, ms | Ratio |\n|---|---|---|---|---|")
    for each in (mlp, convolutional, lstm, scalars):
        if not names or each.__name__ in names:
            measure_time(each)
    if not names:
        with tempfile.TemporaryDirectory() as scratch:
            measure_memory(Path(scratch))
