"""How well Graft uses a CPU: its share of the peak, threads, dynamic sizes, memory and start-up.

The two sides of each ratio take turns, and the ratio is the median of the rounds'.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from compare import freeze
from engines import convert_to_onnx
from peak import measure_peak
from processes import TOOLS, measure
from turns import agrees

import graft

THREADS = len(os.sched_getaffinity(0))
ROUNDS = 25

#: Each of these runs the model in argv[1] on the array in argv[2].
RUNNERS = {
    "graft": "import graft; run = graft.load(sys.argv[1])",
    "ort": "import onnxruntime; session = onnxruntime.InferenceSession(sys.argv[1]);"
    "run = lambda x: session.run(None, {session.get_inputs()[0].name: x})",
}


class Model:
    """A workload, frozen and compiled into a folder of its own."""

    def __init__(self, name: str, parent: Path, *, dynamic: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.inputs, self.outputs, cases = freeze(name, self.folder, dynamic=dynamic)
        self.feed, (expected,) = cases[0]
        self.path = self.folder / "model.graft"
        module = graft.compile(self.folder / "graph.pb", inputs=self.inputs, outputs=self.outputs)
        if not agrees(np.asarray(module(*self.feed)), expected):
            sys.exit(f"{name} differs from TensorFlow")
        module.save(self.path)

    def timer(self, threads: int = THREADS) -> Callable[[], float]:
        """A function that gives the median seconds of a call."""
        module = graft.load(self.path.read_bytes(), threads=threads)

        def time_calls() -> float:
            times = []
            for _ in range(7):
                start = time.perf_counter()
                module(*self.feed)
                times.append(time.perf_counter() - start)
            return statistics.median(times)

        return time_calls


def compare(first: Callable[[], float], second: Callable[[], float]) -> float:
    return statistics.median(first() / second() for _ in range(ROUNDS))


def report_peak(folder: Path) -> None:
    seconds = Model("matmul_1024", folder).timer()
    share = compare(lambda: 2 * 1024**3 / seconds() / 1e9, lambda: measure_peak(THREADS, rounds=1))
    print(f"matmul_1024: {share:.0%} of a peak of {measure_peak(THREADS):.0f} GFLOP/s")


def report_memory(model: Model) -> None:
    graph = tf.compat.v1.GraphDef.FromString((model.folder / "graph.pb").read_bytes())
    paths = {"graft": model.path, "ort": model.folder / "model.onnx"}
    paths["ort"].write_bytes(convert_to_onnx(graph, model.inputs, model.outputs))
    np.save(model.folder / "x.npy", model.feed[0])
    for engine, load in RUNNERS.items():
        script = f"import sys, numpy; {load}\nfor _ in range(5): run(numpy.load(sys.argv[2]))"
        _, peak = measure(sys.executable, "-c", script, paths[engine], model.folder / "x.npy")
        print(f"resnet50: a Python process with {engine} peaks at {peak:.0f} MB")


def report_start(folder: Path) -> None:
    path = Model("small_state_ode", folder).path

    def run() -> float:
        start = time.perf_counter()
        command = [str(TOOLS / "graft-run"), str(path), "--input=[1,0]", "--input=10"]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    seconds = statistics.median(run() for _ in range(21))
    print(f"graft-run starts and answers in {1e3 * seconds:.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report_peak(folder)
        report_start(folder)
        for workload in ("mlp", "mobilenet_v2", "transformer_encoder", "resnet50"):
            static, dynamic = Model(workload, folder), Model(workload, folder, dynamic=True)
            loss = compare(dynamic.timer(), static.timer()) - 1
            print(f"{workload}: dynamic sizes cost {loss:+.0%}", flush=True)
        gain = compare(static.timer(threads=1), static.timer(threads=2))
        print(f"resnet50: two threads are {gain:.2f} times as fast as one")
        report_memory(static)


if __name__ == "__main__":
    main()
