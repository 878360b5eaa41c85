"""Measures the most float32 arithmetic that this machine can do."""

import ctypes
import functools
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


@functools.cache
def build_loop() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "peak.so"
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["clang-22", *flags, source, "-o", library], check=True)
        loop = ctypes.CDLL(str(library))
    loop.multiply_and_add.restype = ctypes.c_long
    return loop


def measure_core(_: int) -> float:
    loop, sink = build_loop(), (ctypes.c_float * 1024)()
    start = time.perf_counter()
    operations: int = loop.multiply_and_add(ctypes.c_long(10**7), ctypes.c_float(0.5), sink)
    return operations / (time.perf_counter() - start) / 1e9


def measure_peak(threads: int, rounds: int = 5) -> float:
    """GFLOP/s with all of `threads` busy at once: the median of the rounds."""
    build_loop()
    with ThreadPoolExecutor(threads) as pool:
        return statistics.median(sum(pool.map(measure_core, range(threads))) for _ in range(rounds))
