"""Shows how the time and the memory of a loop grow with its trips."""

import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from graphs import TARGETS, Target, freeze
from processes import measure

import graft

WIDTH = 32
SPECS = [tf.TensorSpec([4, WIDTH]), tf.TensorSpec([], tf.int32)]
X = np.linspace(-1, 1, 4 * WIDTH, dtype=np.float32).reshape(4, WIDTH)

Loop = Callable[[Any, Any], Any]


def repeat(n: Any, step: Loop, state: Any, shape: list[int | None] | None = None) -> Any:
    invariants = shape and (tf.TensorShape([]), tf.TensorShape(shape))
    return tf.while_loop(
        lambda i, _: i < n, lambda i, y: (i + 1, step(i, y)), (0, state), invariants
    )[1]


def growing_rows(x: Any, n: Any) -> Any:
    return repeat(n, lambda _, y: tf.concat([y, tf.tanh(y[-1:] + 1)], 0), x, [None, WIDTH])


def growing_columns(x: Any, n: Any) -> Any:
    return repeat(n, lambda _, y: tf.concat([y, tf.tanh(y[:, -1:] + 1)], 1), x, [4, None])


def tensor_array(x: Any, n: Any) -> Any:
    rows = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[WIDTH])
    return repeat(n, lambda i, y: y.write(i, x[0] * tf.cast(i, tf.float32)), rows).stack()


def one_element_update(x: Any, n: Any) -> Any:
    def step(i: Any, y: Any) -> Any:
        return tf.tensor_scatter_nd_update(y, [[i + 1]], [y[i] * 0.5 + 1])

    return repeat(n, step, tf.fill([n + 1], x[0, 0]))


def scan_gradient(x: Any, n: Any) -> Any:
    terms = tf.fill([n], x[0, 0])
    with tf.GradientTape() as tape:
        tape.watch(terms)
        sums = tf.scan(lambda total, term: tf.tanh(total + term), terms)
    return tape.gradient(sums, terms)


def fixed_shapes(x: Any, n: Any) -> Any:
    return repeat(n, lambda _, y: tf.tanh(y @ tf.transpose(x) @ x + 1), x)


def compile_loop(loop: Loop, folder: Path, target: Target) -> graft.Module:
    ports = freeze(loop, SPECS, folder / "loop.pb")
    return graft.compile(
        folder / "loop.pb", inputs=ports["inputs"], outputs=ports["outputs"], target=target
    )


def time_call(module: graft.Module, trips: int) -> float:
    return min(timeit.repeat(lambda: module(X, np.int32(trips)), number=1, repeat=7))


def measure_times(folder: Path) -> None:
    print("| Loop | Target | Trips | ms | ms for 10 times the trips | Ratio |")
    print("|---|---|---|---|---|---|")
    for loop in (growing_rows, growing_columns, tensor_array, one_element_update, scan_gradient):
        for target, trips in zip(TARGETS, [10_000, 1_000], strict=True):
            module = compile_loop(loop, folder, target)
            np.testing.assert_allclose(module(X, np.int32(9)), loop(X, 9), atol=1e-5)
            few, many = (time_call(module, count) * 1e3 for count in (trips, 10 * trips))
            print(
                f"| `{loop.__name__}` | {target} | {trips:,} | {few:.3g} | {many:.3g} "
                f"| {many / few:.1f} |"
            )


def measure_memory(folder: Path) -> None:
    compile_loop(fixed_shapes, folder, "cpu").save(folder / "loop.graft")
    np.save(folder / "x.npy", X)
    print("\n| Trips of `fixed_shapes` | Peak MB of `graft-run` |\n|---|---|")
    for trips in (1_000, 1_000_000):
        inputs = [f"--input={folder / 'x.npy'}", f"--input={trips}"]
        _, peak = measure(
            "graft-run", folder / "loop.graft", *inputs, f"--output={folder / 'y.npy'}"
        )
        print(f"| {trips:,} | {peak:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure_times(Path(scratch))
        measure_memory(Path(scratch))
