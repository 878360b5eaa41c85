"""Measures the time and memory that graft-compile takes, and checks the models' results."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from graphs import APPLICATIONS, TARGETS, Target, build_application, freeze
from processes import TOOLS, measure

import graft


def compile_graph(graph: Path, target: Target) -> tuple[float, float]:
    """The module goes beside the graph."""
    return measure("graft-compile", graph, f"--target={target}", "-o", graph.with_suffix(".graft"))


def count_kernels(graph: Path, target: Target) -> tuple[int, int]:
    """How many kernels there are, and how many distinct ones are compiled."""

    def emit(stage: str) -> str:
        flags = [f"--target={target}", f"--emit={stage}", "-o", "-"]
        return subprocess.check_output([TOOLS / "graft-compile", graph, *flags], text=True)

    report = graft.compile(graph, target=target, report=True).report or ""
    if target == "cpu":
        distinct = re.findall(r"^define .*@(kernel\d+)", emit("llvm"), re.MULTILINE)
    else:
        distinct = re.findall(r"^; (shader\d+)", emit("spirv"), re.MULTILINE)
    return int(re.findall(r"kernels: (\d+)", report)[0]), len(set(distinct))


def measure_applications(graph: Path) -> None:
    print("| Model | Target | Seconds | Peak MB | Weights MB | Kernels | Compiled | Error |")
    print("|---|---|---|---|---|---|---|---|")
    for name in APPLICATIONS:
        model, images = build_application(name, 224)
        freeze(model, [tf.TensorSpec(images.shape)], graph)
        expected = model(images).numpy()
        weights = model.count_params() * 4 / 1e6
        for target in TARGETS:
            seconds, peak = compile_graph(graph, target)
            logits = graft.load(graph.with_suffix(".graft"))(images)
            error = np.abs(logits - expected).max() / np.abs(expected).max()
            kernels, distinct = count_kernels(graph, target)
            print(
                f"| {name} | {target} | {seconds:.1f} | {peak:.0f} | {weights:.0f} "
                f"| {kernels} | {distinct} | {error:.0e} |"
            )


def chain(nodes: int) -> Callable[[Any], Any]:
    """Elementwise ops and products in turn, with constants of their own."""

    def run(x: Any) -> Any:
        random = np.random.default_rng(0)
        for _ in range(nodes // 5):
            weights = random.standard_normal((32, 32), np.float32)
            x = tf.tanh(x @ weights + random.standard_normal(32, np.float32))
        return x

    return run


def measure_chains(graph: Path) -> None:
    print("\n| Target | 2,000 nodes | 20,000 nodes | Ratio |\n|---|---|---|---|")
    for target in TARGETS:
        seconds = []
        for nodes in (2_000, 20_000):
            path = graph.with_stem(f"chain{nodes}")
            if not path.exists():
                traced = tf.function(chain(nodes)).get_concrete_function(tf.TensorSpec([None, 32]))
                path.write_bytes(traced.graph.as_graph_def().SerializeToString())
            seconds.append(min(compile_graph(path, target)[0] for _ in range(3)))
        short, long = seconds
        print(f"| {target} | {short:.2f} s | {long:.2f} s | {long / short:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure_applications(Path(folder, "model.pb"))
        measure_chains(Path(folder, "model.pb"))
