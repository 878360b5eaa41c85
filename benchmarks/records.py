"""Times graft.records beside tf.data on the same files and cores, and measures its memory.

The arguments name some data sets, or `memory`. By default it runs all.
"""

import functools
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from processes import measure

import graft
from graft import records

BATCH_SIZE = 256
SHARDS = 4
MEGABYTES = 100
DISTINCT_EXAMPLES = 2_000
ROUNDS = 3
LEAST_SPEED_UP = 3
#: The most that memory may grow, as a share, from the small file to the large one.
MOST_GROWTH = 0.2

Random = np.random.Generator


@dataclass(frozen=True)
class DataSet:
    draw: Callable[[Random], Mapping[str, Any]]
    features: Mapping[str, records.Fixed | records.Sparse]
    compression: str = ""


def draw_click(random: Random) -> Mapping[str, Any]:
    counts = {f"count_{index}": random.exponential() for index in range(13)}
    ids = {f"category_{index}": random.integers(2 ** (index + 4)) for index in range(26)}
    return {"label": random.integers(2), **counts, **ids}


def draw_tokens(random: Random) -> Mapping[str, Any]:
    tokens = random.zipf(1.2, random.integers(10, 250)) % 32_000
    return {"label": random.integers(2), "tokens": tokens}


def draw_vector(random: Random) -> Mapping[str, Any]:
    return {"label": random.integers(1000), "x": random.random(256)}


def draw_text(random: Random) -> Mapping[str, Any]:
    query, title = (random.bytes(int(random.integers(5, most))).hex() for most in (15, 60))
    return {"label": random.integers(5), "query": query, "title": title}


LABEL = {"label": records.Fixed("int64")}
CLICK = (
    LABEL
    | {f"count_{index}": records.Fixed("float32") for index in range(13)}
    | {f"category_{index}": records.Fixed("int64") for index in range(26)}
)
TEXT = LABEL | {"query": records.Fixed("bytes"), "title": records.Fixed("bytes")}
DATA_SETS = {
    "clicks": DataSet(draw_click, CLICK),
    "clicks_gzip": DataSet(draw_click, CLICK, "GZIP"),
    "tokens": DataSet(draw_tokens, {**LABEL, "tokens": records.Sparse("int64")}),
    "vectors": DataSet(draw_vector, {**LABEL, "x": records.Fixed("float32", (256,))}),
    "text": DataSet(draw_text, TEXT),
}


def write_files(data: DataSet, folder: Path, shards: int, megabytes: int) -> list[str]:
    """The size is that of all the records, before any compression."""
    random = np.random.default_rng(0)
    examples = [records.encode_example(data.draw(random)) for _ in range(DISTINCT_EXAMPLES)]
    count = int(megabytes * 1e6 / shards / statistics.mean(map(len, examples)))
    files = [str(folder / f"data-{index}") for index in range(shards)]
    for file in files:
        with records.Writer(file, "gzip" if data.compression else "none") as writer:
            for index in random.integers(len(examples), size=count).tolist():
                writer.write(examples[index])
    return files


def make_dataset(data: DataSet, files: list[str], threads: int, readers: int) -> Any:
    import tensorflow as tf

    def describe(feature: records.Fixed | records.Sparse) -> Any:
        dtype = tf.string if feature.dtype == "bytes" else tf.as_dtype(feature.dtype)
        if isinstance(feature, records.Sparse):
            return tf.io.VarLenFeature(dtype)
        return tf.io.FixedLenFeature(feature.shape, dtype)

    features = {name: describe(feature) for name, feature in data.features.items()}
    options = tf.data.Options()
    options.threading.private_threadpool_size = threads
    return (
        tf.data.TFRecordDataset(files, data.compression, 1 << 20, readers if readers > 1 else None)
        .batch(BATCH_SIZE)
        .map(functools.partial(tf.io.parse_example, features=features), threads)
        .prefetch(tf.data.AUTOTUNE)
        .with_options(options)
    )


def count_equal_records(ours: Iterable[records.Batch], theirs: Any) -> int:
    count = 0
    for batch, expected in zip(ours, theirs, strict=True):
        for name, value in batch.items():
            parts = value._fields if isinstance(value, records.SparseArray) else [""]
            for part in parts:
                pair = (getattr(each, part, each) for each in (value, expected[name]))
                if not np.array_equal(*pair):
                    sys.exit(f"'{name}' differs from TensorFlow's")
        count += batch.size
    return count


def time_pass(start: Callable[[], Iterable[object]]) -> float:
    began = time.perf_counter()
    for _ in start():
        pass
    return time.perf_counter() - began


def compare(data: DataSet, files: list[str], threads: int) -> tuple[float, float]:
    """The records a second of Graft and of tf.data, with the better number of readers for each."""
    ours, theirs = [], []
    for readers in sorted({1, threads}):
        read = functools.partial(records.read_batches, files, data.features, BATCH_SIZE)
        ours.append(functools.partial(read, threads=threads, readers=readers))
        theirs.append(make_dataset(data, files, threads, readers).__iter__)
    count = count_equal_records(ours[0](), theirs[0]())
    rounds = [list(map(time_pass, [*ours, *theirs])) for _ in range(ROUNDS)]
    rates = count / np.median(rounds, axis=0)
    return rates[: len(ours)].max(), rates[len(ours) :].max()


def confine(cores: list[int]) -> None:
    """Comes before TensorFlow's import, which sizes its pools by the cores."""
    os.sched_setaffinity(0, cores)


def report_speed(names: list[str], folder: Path) -> list[str]:
    cores, spawn = sorted(os.sched_getaffinity(0)), multiprocessing.get_context("spawn")
    workers = {
        threads: ProcessPoolExecutor(1, spawn, confine, (cores[:threads],))
        for threads in sorted({1, min(len(cores), 2), min(len(cores), 8)})
    }
    misses = []
    print("| Data set | Threads | Graft | `tf.data` | Speed-up |\n|---|---|---|---|---|")
    for name in names:
        files = write_files(DATA_SETS[name], folder, SHARDS, MEGABYTES)
        for threads, worker in workers.items():
            ours, theirs = worker.submit(compare, DATA_SETS[name], files, threads).result()
            rates = f"{ours / 1e3:,.0f} | {theirs / 1e3:,.0f} | {ours / theirs:.1f}"
            print(f"| `{name}` | {threads} | {rates} |", flush=True)
            if ours < LEAST_SPEED_UP * theirs:
                misses.append(f"{name} on {threads} threads")
    return misses


READ_IN_PYTHON = """
import sys
from graft import records
features = {"x": records.Fixed("float32", (256,))}
for batch in records.read_batches(sys.argv[1], features, 256, shuffle=int(sys.argv[2])):
    pass
"""


def report_memory(folder: Path) -> list[str]:
    graph = graft.Graph()
    x = graph.create_op("Placeholder", [], {"dtype": "float32", "shape": (None, 256)}, "x")
    graph.create_op("Tanh", x.outputs)
    graft.compile(graph).save(module := folder / "tanh.graft")

    file, python = folder / "data-0", [sys.executable, "-c", READ_IN_PYTHON]
    programs: dict[str, list[str | Path]] = {
        "`graft-run --records`, to a `.npy` file": [
            *("graft-run", module, f"--records={file}", f"--output={folder / 'y.npy'}")
        ],
        "Python's `read_batches`": [*python, file, "0"],
        "The same with `shuffle=10_000`": [*python, file, "10000"],
    }
    peaks = []
    for megabytes in (100, 1000):
        write_files(DATA_SETS["vectors"], folder, 1, megabytes)
        peaks.append([measure(*command)[1] for command in programs.values()])
    print("\n| Peak MB | 100 MB file | 1 GB file |\n|---|---|---|")
    misses = []
    for name, small, large in zip(programs, *peaks, strict=True):
        print(f"| {name} | {small:.1f} | {large:.1f} |")
        if large > (1 + MOST_GROWTH) * small:
            misses.append(f"the memory of {name}")
    return misses


def main() -> None:
    known = [*DATA_SETS, "memory"]
    chosen = sys.argv[1:] or known
    if not set(chosen) <= set(known):
        sys.exit(f"choose from {', '.join(known)}")
    misses = []
    with tempfile.TemporaryDirectory() as folder:
        if names := [name for name in chosen if name in DATA_SETS]:
            print("Thousands of records a second\n")
            misses += report_speed(names, Path(folder))
        if "memory" in chosen:
            misses += report_memory(Path(folder))
    if misses:
        sys.exit(f"missed the target: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
